"""A user's own clips: a folder for each class, or a manifest."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from stbench.core.checks import check_flag, check_integer
from stbench.core.wording import some
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.manifest import Row, read_manifest
from stbench.datasets.protocols import checked, leave_one_group_out, split, stratified
from stbench.errors import StbenchError
from stbench.video.listing import contents, is_image, is_video, walk


def folder(root: str, manifest: str | None, folds: int, seed: int, allow_partial: bool) -> Dataset:
    """The manifest's split; else leave one group out; else stratified folds."""
    check_integer("dataset.folds", folds, 2)
    check_integer("seed", seed, 0)
    check_flag("dataset.allow_partial", allow_partial)
    path = Path(os.path.abspath(os.path.expanduser(str(root if manifest is None else manifest))))
    rows, missing = list[Row](), list[str]()
    if manifest is None:
        clips, notes = _from_class_folders(path)
    else:
        clips, rows, missing = _from_manifest(path, allow_partial)
        notes = [f"Partial dataset: {some(missing)} missing."] if missing else []
        merged = {
            f"{row.label} as {clip.labels[0]}"
            for row, clip in zip(rows, clips, strict=True)
            if row.label != clip.labels[0]
        }
        notes += [f"Labels read in their usual spelling: {some(sorted(merged))}."] if merged else []

    if rows and rows[0].is_test is not None:
        protocol, dealt = "the manifest's split", split([row.is_test for row in rows])
    elif rows and rows[0].group is not None:
        protocol, dealt = "leave one group out", leave_one_group_out(clips)
    else:
        dealt = stratified(clips, folds, seed)
        protocol = f"stratified {len(dealt)}-fold"
    dataset = Dataset(
        "folder",
        protocol,
        tuple(clips),
        dealt,
        partial=bool(missing),
        notes=tuple(notes),
        folder_name=(path if manifest is None else path.parent).name,
        missing=tuple(missing),
    )
    return checked(dataset)


def _from_class_folders(root: Path) -> tuple[list[Clip], list[str]]:
    advice = "point dataset.root at a folder with a folder for each class, or set dataset.manifest"
    if not root.is_dir():
        raise StbenchError(f"there is no folder {root}; {advice}")
    class_folders, loose = contents(root)
    clips, unused = [], [file for file in loose if is_video(file)]
    for top in class_folders:
        paths = []
        for place, files in walk(top):
            videos = [file for file in files if is_video(file)]
            is_frames = place != top and not videos and any(map(is_image, files))
            paths += [place] if is_frames else videos
            unused += [f for f in files if not (is_image(f) if is_frames else is_video(f))]
        names = [path.relative_to(root).as_posix() for path in paths]
        clips += [Clip(name, root / name, (top.name,), name) for name in names]
        unused += [] if paths else [top]
    if not clips:
        raise StbenchError(f"{root} has no clips in class folders; {advice}")
    _check_distinct(root, clips)
    left_out = some([path.relative_to(root).as_posix() for path in unused])
    return clips, [f"Not taken as clips of any class: {left_out}."] if unused else []


def _from_manifest(path: Path, allow_partial: bool) -> tuple[list[Clip], list[Row], list[str]]:
    listed = read_manifest(path)
    labels = _usual_spellings(row.label for row in listed)
    groups = _usual_spellings(row.group for row in listed if row.group)
    clips, rows, missing, base = [], [], [], path.parent
    sides: dict[str, Row] = {}
    for row in listed:
        if not os.path.exists(file := base / row.path):
            missing.append(f"{row.path} (line {row.line})")
            continue
        group = groups[row.group] if row.group else row.path
        if (other := sides.setdefault(group, row)).is_test != row.is_test:
            raise StbenchError(
                f"{path}, lines {other.line} and {row.line}: {group} is in both train and test, "
                "which would flatter the result; keep it on one side"
            )
        clips.append(Clip(row.path, file, (labels[row.label],), group))
        rows.append(row)
    if missing and not (allow_partial and clips):
        raise StbenchError(
            f"{path} lists {len(missing):,} clips that are missing from {base}: {some(missing)}. "
            "Correct the paths, or set dataset.allow_partial=true to run on the others"
        )
    _check_distinct(path, clips)
    return clips, rows, missing


def _usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the commonest of those that differ from it only in letter case or width."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    return {
        name: usual.setdefault(normalize("NFKC", name).casefold(), name)
        for name, _ in counts.most_common()
    }


def _check_distinct(where: Path, clips: list[Clip]) -> None:
    """A file that is listed twice, under any names, could be both learned from and tested."""
    names = defaultdict(list)
    for clip in clips:
        with suppress(OSError):  # a broken link is reported as an unreadable clip
            status = clip.path.stat()
            names[status.st_dev, status.st_ino or clip.name].append(clip.name)
    for same in names.values():
        if len(same) > 1:
            raise StbenchError(f"{where} has the same file twice, as {some(same)}; keep one")
