"""A user's own clips: a folder for each class, or a manifest."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stbench.core.checks import check_flag
from stbench.core.wording import some
from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.columns import side_of
from stbench.datasets.grouping import Grouping
from stbench.datasets.listed import locate
from stbench.datasets.manifest import Row, read_manifest
from stbench.errors import StbenchError
from stbench.video.listing import contents, find_clips, is_video
from stbench.video.reader import Seconds


def folder(
    root: str,
    manifest: str | None,
    folds: int,
    seed: int,
    allow_partial: bool,
    grouping: str = "names",
    columns: Mapping[str, str | None] | None = None,
    unit: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    check_flag("dataset.allow_partial", allow_partial)
    group, place, missing = Grouping(grouping, folds, seed), absolute(root), list[str]()
    if manifest is None:
        located, notes = _from_class_folders(place)
    else:
        listed = read_manifest(absolute(manifest), columns or {}, unit, sheet)
        located, missing = locate(listed, place, allow_partial)
        place, notes = listed.path, listed.notes
    clips = tuple(
        Clip(_name(row, manifest), path, (row.label,), "", row.span) for row, path in located
    )
    check_distinct(place, clips)
    dataset = Dataset(
        "folder",
        "",
        clips,
        (),
        partial=bool(missing),
        notes=tuple(notes),
        folder_name=place.name if manifest is None else f"{place.parent.name}/{place.name}",
        missing=tuple(missing),
    )
    rows = [row for row, _ in located]
    if len({row.path for row in rows}) < len({path for _, path in located}):  # bare names repeat
        rows = [replace(row, path=f"{path.parent.name}/{path.name}") for row, path in located]
        clips = tuple(replace(c, name=_name(r, manifest)) for c, r in zip(clips, rows, strict=True))
    if len(dataset.classes) < 2:
        raise StbenchError(f"{place} has fewer than two classes; add clips of another")
    return group(replace(dataset, clips=clips), rows, place)


def absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(str(path))))


def _name(row: Row, manifest: str | None) -> str:
    if row.span is None:
        return row.line if manifest is None else row.path
    return f"{row.path}:{row.span[0]:.9g}-{row.span[1]:.9g}{'s' * isinstance(row.span, Seconds)}"


def _from_class_folders(root: Path) -> tuple[list[tuple[Row, Path]], list[str]]:
    """A row's `line` is its path from the root, and its `path` is that without the split."""
    advice = "point dataset.root at a folder with a folder for each class, or set dataset.manifest"
    if not root.is_dir():
        raise StbenchError(f"there is no folder {root}; {advice}")
    tops, loose = contents(root)
    unused, located = list(filter(is_video, loose)), []
    for place, label, side in _class_folders(tops, unused):
        paths, others = find_clips(place, itself=False)
        for path in paths:
            row = Row(
                path.relative_to(root).as_posix(),
                f"{label}/{path.relative_to(place).as_posix()}",
                label,
                side=side,
            )
            located.append((row, path))
        unused += others if paths else [place]
    if not located:
        raise StbenchError(f"{root} has no clips in class folders; {advice}")
    left_out = some([path.relative_to(root).as_posix() for path in unused])
    return located, [f"Not taken as clips of any class: {left_out}."] if unused else []


def _class_folders(tops: list[Path], unused: list[Path]) -> list[tuple[Path, str, str | None]]:
    """Each with its label and side, for the layouts CLASS, SIDE/CLASS and CLASS/SIDE."""
    inner = {top: contents(top) for top in tops}
    sides = {top: side for top in tops if (side := side_of(top.name))}
    is_labelled = [top for top in sides if inner[top][0]]
    # A class may be called train too, but then it stands among others.
    if is_labelled and (len(sides) > 1 or len(tops) == 1):
        unused += [top for top in tops if top not in is_labelled]
        unused += [file for top in is_labelled for file in inner[top][1] if is_video(file)]
        return [(place, place.name, sides[top]) for top in is_labelled for place in inner[top][0]]
    places = [place for top in tops for place in inner[top][0]]
    if places and all(side_of(place.name) for place in places):
        unused += [file for top in tops for file in inner[top][1] if is_video(file)]
        return [(place, place.parent.name, side_of(place.name)) for place in places]
    return [(top, top.name, None) for top in tops]


def check_distinct(where: Path, clips: Sequence[Clip]) -> None:
    """A clip that is listed twice, under any names, could be both learned from and tested."""
    names = defaultdict(list)
    for clip in clips:
        with suppress(OSError):  # a broken link is reported as an unreadable clip
            status = clip.path.stat()
            names[status.st_dev, status.st_ino or clip.name, clip.span].append(clip.name)
    for (*_, span), same in names.items():
        if len(same) > 1:
            what = "part of a video" if span else "file"
            raise StbenchError(f"{where} has the same {what} twice, as {some(same)}; keep one")
