"""From a manifest's rows to the videos that they name."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from stbench.core.wording import some
from stbench.datasets.manifest import Manifest, Row
from stbench.errors import StbenchError
from stbench.video import open_reader
from stbench.video.listing import VIDEO_SUFFIXES, find_clips
from stbench.video.reader import Seconds
from stbench.video.reading import USUAL_FPS

OVERSHOOT = 0.5  # seconds; annotations often run a little past the last frame


class _Finder:
    """Looks beside the manifest then in `root`, then in the working folder."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in dict.fromkeys(
            p for folder in self._folders for p in find_clips(folder, False)[0]
        ):
            for name in {path.name, path.stem}:
                found[normalize("NFC", name).casefold()].append(path)
        return found

    def __call__(self, name: str, label: str) -> Path | None:
        written = PureWindowsPath(name)
        names = [name, normalize("NFC", name), normalize("NFD", name)]
        if written.anchor:  # it may be a path on another computer
            names += ["/".join(written.parts[start:]) for start in range(1, len(written.parts))]
        endings = ("",) if name.lower().endswith(VIDEO_SUFFIXES) else ("", *VIDEO_SUFFIXES)
        paths: Iterable[Path] = (
            f / f"{n}{ending}" for ending in endings for n in names for f in self._folders
        )
        paths = chain(paths, [Path(name).absolute()])  # as `stbench timeline` prints them
        if (path := next(filter(os.path.exists, paths), None)) or len(written.parts) > 1:
            return path
        namesakes = self._by_name.get(normalize("NFC", name).casefold(), [])
        namesakes = [path for path in namesakes if path.parent.name == label] or namesakes
        return namesakes[0] if len(namesakes) == 1 else None


def locate(
    manifest: Manifest, root: Path, allow_partial: bool
) -> tuple[list[tuple[Row, Path]], list[str]]:
    """Each row with its video, and the rows whose video is missing."""
    find, located, missing = cache(_Finder([manifest.path.parent, root])), [], []
    for row in _in_usual_spelling(manifest):
        path = find(row.path, row.label)
        if path is None and row.span:  # Kinetics' downloaders cut the clips, and name them so
            path = find(f"{row.path}_{row.span[0]:06.0f}_{row.span[1]:06.0f}", row.label)
            row = replace(row, path=path.stem, span=None) if path else row
        if path is None:
            missing.append(f"{row.path} ({row.line})")
        else:
            located.append((row, path))
    if missing and not (allow_partial and located):
        raise StbenchError(
            f"{manifest.path} lists {len(missing):,} clips that are missing from "
            f"{manifest.path.parent}: {some(missing)}. Correct the paths, point dataset.root at "
            "the videos, or set dataset.allow_partial=true to run on the others"
        )
    manifest.notes += [f"Partial dataset: {some(missing)} missing."] if missing else []
    located = _in_each_files_own_time(manifest, located)
    if manifest.is_unit_unsure:
        _check_seconds(manifest, located)
    return located, missing


def _in_usual_spelling(manifest: Manifest) -> list[Row]:
    labels = _usual_spellings(row.label for row in manifest.rows)
    groups = _usual_spellings(row.group for row in manifest.rows if row.group)
    if merged := sorted(f"{name} as {usual}" for name, usual in labels.items() if name != usual):
        manifest.notes.append(f"Labels read in their usual spelling: {some(merged)}.")
    return [
        replace(r, label=labels[r.label], group=r.group and groups[r.group]) for r in manifest.rows
    ]


def _usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the commonest of those that differ only in case, width or a last dot."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    return {
        name: usual.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        for name, _ in counts.most_common()
    }


def _duration(path: Path) -> float:
    return open_reader(path).duration(USUAL_FPS)


def _check_seconds(manifest: Manifest, located: list[tuple[Row, Path]]) -> None:
    """Plain numbers are seconds if the videos are long enough for that."""
    duration = cache(_duration)
    for row, path in located:
        if row.span and row.span[1] > duration(path) + 1:
            raise manifest.error(
                row.line,
                f"the header gives no unit, and {row.span[1]:g} seconds is past the end of "
                f"{row.path}, at {duration(path):.1f}. If the times count frames, call the columns "
                "start_frame and end_frame, or set dataset.unit=frames",
            )
    manifest.notes.append("The header gives no unit, so times were read as seconds.")


def _in_each_files_own_time(
    manifest: Manifest, located: list[tuple[Row, Path]]
) -> list[tuple[Row, Path]]:
    """BORIS plays an observation's files in turn, on one clock."""
    played: dict[tuple[str, float], dict[Path, Row]] = defaultdict(dict)
    for row, path in sorted(located, key=lambda pair: pair[0].span or (0, 0)):
        if row.observation and isinstance(row.span, Seconds):
            played[row.observation].setdefault(path, row)
    starts = {}
    for observation, firsts in played.items():
        name, total = observation
        if not total and len(firsts) == 1:
            continue
        lengths = list(map(_duration, firsts))
        if total and total < min(lengths) + 1:  # each row has its own file's length
            continue
        clock = 0.0
        for (path, row), length in zip(firsts.items(), lengths, strict=True):
            starts[observation, path] = clock
            if (row.span or (0,))[0] < clock - OVERSHOOT or total > sum(lengths) + len(lengths):
                raise manifest.error(
                    row.line,
                    f"the observation {name} spans several files, and those that have events do "
                    "not add up to it. Export an observation for each file",
                )
            clock += length
    return [
        (replace(row, span=Seconds(*(max(t - shift, 0) for t in row.span))), path)
        if row.span and row.observation and (shift := starts.get((row.observation, path)))
        else (row, path)
        for row, path in located
    ]
