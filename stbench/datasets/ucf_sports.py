"""UCF Sports (Rodriguez, Ahmed and Shah 2008), in nine or ten classes."""

from dataclasses import replace
from pathlib import Path

from stbench.core.checks import check_choice, check_flag
from stbench.datasets.clips import Clip, Dataset, Fold
from stbench.datasets.protocols import leave_one_group_out, split
from stbench.datasets.standard import Tree
from stbench.errors import StbenchError
from stbench.video.listing import is_image, is_video

# A folder's class of ten, its number of clips, and how many of the first test in the 103/47 split.
FOLDERS = {
    "Diving-Side": ("Diving", 14, 4),
    "Golf-Swing-Back": ("Golf", 5, 5),
    "Golf-Swing-Front": ("Golf", 8, 1),
    "Golf-Swing-Side": ("Golf", 5, 0),
    "Kicking-Front": ("Kicking", 10, 6),
    "Kicking-Side": ("Kicking", 10, 0),
    "Lifting": ("Lifting", 6, 2),
    "Riding-Horse": ("Riding", 12, 4),
    "Run-Side": ("Running", 13, 4),
    "SkateBoarding-Front": ("SkateBoarding", 12, 4),
    "Swing-Bench": ("Swing-Bench", 20, 6),
    "Swing-SideAngle": ("Swing-Side", 13, 4),
    "Walk-Front": ("Walking", 22, 7),
}


def ucf_sports(
    root: str, classes: int, protocol: str, flips: bool, allow_partial: bool, leak: bool = False
) -> Dataset:
    """With `leak`, a test clip's own flipped copy trains, which the 2012 paper's wording allows."""
    check_flag("dataset.leak", leak)
    if leak and not (flips and protocol == "leave_one_out"):
        raise StbenchError(
            "dataset.leak needs dataset.flips=true and dataset.protocol=leave_one_out"
        )
    check_choice("dataset.classes", classes, (9, 10))
    check_choice("dataset.protocol", protocol, ("leave_one_out", "split"))
    check_flag("dataset.flips", flips)
    tree = Tree("ucf_sports", root, "Run `stbench data download ucf_sports`")
    found: dict[str, Path] = {}
    for folder, files in tree.folders.items():
        # Frames come first: some of the AVI files are cut short, and some clips have none.
        path = folder if any(map(is_image, files)) else next(filter(is_video, files), None)
        if path is not None:
            found.setdefault(f"{folder.parent.name}/{folder.name}".lower(), path)

    clips, tested, missing = [], [], []
    for kind, (label, count, test_count) in FOLDERS.items():
        if classes == 9 and label.startswith("Swing"):
            label = "Swing"
        for number in range(1, count + 1):
            name = f"{kind}/{number:03}"
            if name.lower() in found:
                clips.append(Clip(name, found[name.lower()], (label,), name))
                tested.append(protocol == "split" and number <= test_count)
            else:
                missing.append(name)
    if flips:
        copies = [replace(c, flipped=True) for c, t in zip(clips, tested, strict=True) if not t]
        clips += copies
        tested += [False] * len(copies)
    if protocol == "split":
        words, folds = "the 103/47 split", split(tested)
    else:
        words, folds = "leave one clip out", leave_one_group_out(clips)
    words += ", with flipped copies in training" if flips else ""
    if leak:
        words += ", the test clip's own included"
        folds = tuple(
            Fold(f.test, tuple(i for i in range(len(clips)) if i not in f.test)) for f in folds
        )
    dataset = Dataset(f"ucf_sports{classes}", words, tuple(clips), folds, leaking=leak)
    return tree.finish(dataset, missing, allow_partial)
