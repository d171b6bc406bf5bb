"""Hollywood Human Actions (Laptev, Marszalek, Schmid and Rozenfeld 2008)."""

import re
from pathlib import Path

from stbench.core.text import bad_line, frame_range, lines
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.protocols import split
from stbench.datasets.standard import Tree

CLASSES = (
    *("AnswerPhone", "GetOutCar", "HandShake", "HugPerson"),
    *("Kiss", "SitDown", "SitUp", "StandUp"),
)
HOW_TO_GET = (
    "Get hollywood.tar.gz from https://www.di.ens.fr/~laptev/download.html and run "
    "`stbench data download hollywood --archive hollywood.tar.gz`"
)
_SAMPLES = {"train_clean.txt": 219, "test_clean.txt": 211}
_LINE = re.compile(r'"([^"]+)"\s*\(([^)]*)\)((?:\s*<[^<>]*>)+)')


def hollywood(root: str, allow_partial: bool) -> Dataset:
    tree = Tree("hollywood", root, HOW_TO_GET)
    clips, tested, missing = list[Clip](), [], []
    names = set[str]()
    for annotations, count in _SAMPLES.items():
        samples = read_annotations(tree.require(annotations))
        if len(samples) < count:
            missing.append(f"{count - len(samples)} of the {count} lines of {annotations}")
        for file, frames, labels in samples:
            if (path := tree.find(file)) is None:
                missing.append(file)
                continue
            name = f"{file}:{frames[0] + 1}-{frames[1]}"
            while name in names:  # a range may be listed again, with other labels
                name += "+"
            names.add(name)
            film = re.sub(r"[\s_-]+\d+$", "", Path(file).stem)  # "Film, The - 01234.avi"
            clips.append(Clip(name, path, labels, film, frames))
            tested.append(annotations.startswith("test"))
    protocol = "the clean training and test sets"
    dataset = Dataset("hollywood", protocol, tuple(clips), split(tested), multilabel=True)
    return tree.finish(dataset, list(dict.fromkeys(missing)), allow_partial)


def read_annotations(path: Path) -> list[tuple[str, tuple[int, int], tuple[str, ...]]]:
    """Each sample's file name, frames and labels."""
    samples, known = [], {name.lower(): name for name in CLASSES}
    for number, line in lines(path):
        match = _LINE.fullmatch(line)
        if match is None or (frames := frame_range(match[2])) is None:
            raise bad_line(path, number, line, '`"name.avi" (first-last) <Label>`')
        labels = {label.strip().lower() for label in re.findall("<(.*?)>", match[3])}
        if not labels <= known.keys():
            raise bad_line(path, number, line, f"labels among {', '.join(CLASSES)}")
        samples.append((match[1], frames, tuple(known[label] for label in sorted(labels))))
    return samples
