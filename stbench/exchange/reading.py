"""Reading points and descriptors that any program wrote."""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from operator import itemgetter
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from stbench.core.checks import check_spread
from stbench.core.parts import UNKEYED
from stbench.core.text import decimal, doubtful_marks, read_text, text_table
from stbench.errors import StbenchError
from stbench.exchange.writing import FORMAT_VERSION, STIP_COLUMNS

_PLACE = np.dtype([("t", "f8"), ("y", "f8"), ("x", "f8")])
_SUFFIXES = (".npz", ".csv", ".txt", ".stip", ".features", ".gz")
# Those of Wang's dense trajectories, whose files have no header.
_TRAJECTORY_COLUMNS = tuple("t x y var-x var-y length scale x-pos y-pos t-pos".split())

Table = NDArray[np.float32]


@dataclass(frozen=True)
class Section:
    """One video's features: a whole file, or a run of bytes in a text file."""

    path: Path = field(metadata=UNKEYED)
    name: str
    digest: str
    columns: tuple[str, ...] = ()  # those that a text file's header puts before the descriptor
    start: int = 0
    stop: int = 0
    first_line: int = 1

    def read(self) -> tuple[NDArray[Any], Table]:
        """Points, with the fields t, y and x; and their vectors."""
        read_file = _FILE_READERS.get(self.path.suffix.lower())
        with np.errstate(over="ignore"):
            places, vectors = read_file(self.path) if read_file else _read_rows(self)
        if not (np.isfinite(places).all() and np.isfinite(vectors).all()):
            raise StbenchError(f"{self.path}: the features of {self.name} hold NaN or infinity")
        try:
            check_spread(vectors) if len(vectors) else None
        except StbenchError as error:
            raise StbenchError(f"{self.path}: {error}") from error
        return np.ascontiguousarray(places, float).view(_PLACE)[:, 0], vectors.astype(np.float32)


def plain_name(path: Path) -> str:
    """The file's name without the endings of feature files."""
    return (
        re.sub(r"(\.(npz|csv|txt|stip|features))?(\.gz)?$", "", path.name, flags=re.I) or path.stem
    )


def find_sections(source: Path, videos: Collection[str] = ()) -> list[Section]:
    """The videos in one file, or in all the files under a folder.

    `videos` has the file names and stems that are expected. They tell a name from a remark.
    """
    if not source.exists():
        raise StbenchError(f"features={source} does not exist")
    files = [source]
    if source.is_dir():
        files = [path for path in sorted(source.rglob("[!.]*")) if path.is_file()]
        files = [path for path in files if path.suffix.lower() in _SUFFIXES]
    sections, shapes = list[Section](), set(map(_shape_of, videos))
    for path in files:
        if not path.stat().st_size:
            raise StbenchError(f"{path} is empty; a video with no points still needs a line with #")
        if path.suffix.lower() in _FILE_READERS:
            sections.append(Section(path, path.stem, xxhash.xxh3_128_hexdigest(path.read_bytes())))
        else:
            sections += _text_sections(path, videos, shapes)
    return sections


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise StbenchError(f"cannot read the features in {path}: {error}") from error


def _shape_of(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name))


def _video_named(comment: str, path: Path, videos: Collection[str], shapes: set[str]) -> str | None:
    if match := re.match(r'source:\s*"([^"]+)"', comment):  # as STIP 1.0 has it
        return match[1]
    if (name := PureWindowsPath(comment).name) in videos:
        return comment
    if plain_name(path) in videos or comment.startswith("STIP-format"):
        return None
    # A file may also hold videos that the dataset lacks.
    return comment if _shape_of(name) in shapes or re.fullmatch(r"\S*[\d_./]\S*", comment) else None


def _text_sections(path: Path, videos: Collection[str], shapes: set[str]) -> Iterator[Section]:
    """A line after # names the columns, names the video of the next rows, or is a remark."""
    columns: tuple[str, ...] = ()
    name, is_named, has_rows, is_first = plain_name(path), False, False, True
    digest, start, at, first_line = xxhash.xxh3_128(), 0, 0, 1
    with _opened(path) as file, io.TextIOWrapper(file, "latin-1", newline="") as lines:
        for number, text in enumerate(lines, 1):
            raw = text.encode("latin-1")  # a character a byte, for the offsets
            line, at = raw[:4096].decode("utf-8-sig", "replace").strip(), at + len(raw)
            if not line.startswith("#"):
                has_rows = has_rows or bool(line)
                digest.update(raw)
                continue
            words = line[1:].lower().split()
            is_header = {"t", "y", "x"} <= set(words)
            named = None if is_header else _video_named(line[1:].strip(), path, videos, shapes)
            if not named and (has_rows or not is_header):
                continue
            if named and (has_rows or is_named):
                yield Section(path, name, digest.hexdigest(), columns, start, at, first_line)
                is_first = False
            if named:
                name, is_named = named, True
            else:
                columns = tuple(takewhile(lambda word: not word.startswith("dscr"), words))
            digest, start, first_line, has_rows = xxhash.xxh3_128(), at, number + 1, False
    if has_rows or is_named or is_first:
        yield Section(path, name, digest.hexdigest(), columns, start, at, first_line)


def _numbers(path: Path, line: int, cells: list[str], doubtful: str = "") -> NDArray[np.float64]:
    if "." not in doubtful:
        with suppress(ValueError):
            return np.array(cells, float)
    try:
        return np.array([decimal(cell, doubtful) for cell in cells], float)
    except ValueError as error:
        raise StbenchError(f"{path}, line {line}: {error}") from error


def _read_rows(section: Section) -> tuple[NDArray[Any], NDArray[Any]]:
    with _opened(section.path) as file:
        file.seek(section.start)
        lines = file.read(section.stop - section.start).decode("utf-8-sig", "replace").splitlines()
    rows, leading = list[NDArray[Any]](), len(section.columns or _TRAJECTORY_COLUMNS)
    for number, cells in enumerate(map(str.split, lines), section.first_line):
        if not cells or cells[0].startswith("#"):
            continue
        if len(cells) <= leading or (rows and len(cells) != len(rows[0])):
            expected = len(rows[0]) if rows else f"{leading} and a descriptor"
            raise StbenchError(
                f"{section.path}, line {number}: {len(cells)} values, not {expected}"
            )
        rows.append(_numbers(section.path, number, cells))
    if not rows:
        return np.empty((0, 3)), np.empty((0, 0))
    table = np.array(rows)
    columns = section.columns or _guessed_columns(section.path, table)
    places = table[:, [columns.index(name) for name in "tyx"]]
    if {"t-norm", "y-norm", "x-norm"} <= set(columns):
        places -= _first_number(places, table[:, [columns.index(f"{name}-norm") for name in "tyx"]])
    return places, table[:, len(columns) :]


def _guessed_columns(path: Path, table: NDArray[Any]) -> tuple[str, ...]:
    """Each layout has three columns that are shares of the video's size."""
    for columns, shares in ((STIP_COLUMNS, table[:, 1:4]), (_TRAJECTORY_COLUMNS, table[:, 7:10])):
        if shares.min() >= 0 and shares.max() <= 1:
            return columns
    raise StbenchError(
        f"{path} has neither STIP's columns nor those of dense trajectories; name its columns in "
        "a first line such as `# t y x dscr`"
    )


def _first_number(places: NDArray[Any], shares: NDArray[Any]) -> int:
    """0 or 1: counted from the right one, a place over its share is the video's size, so whole."""
    sizes = [(places - first)[shares > 0] / shares[shares > 0] for first in (0, 1)]
    return int(np.argmax([np.isclose(own, own.round(), 1e-5).sum() for own in sizes]))


def _read_csv(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    text = read_text(path)
    table = text_table(path, text, lambda row: {"t", "y", "x", "d0"} <= {*map(str.lower, row)})
    if table is None:
        raise StbenchError(f"{path} needs a header row with the columns t, y, x and d0")
    places = {name.lower(): column for column, name in enumerate(table.header)}
    size = sum(bool(re.fullmatch(r"d\d+", name)) for name in places)
    names = ["t", "y", "x", *(f"d{i}" for i in range(size))]
    if absent := [name for name in names if name not in places]:
        raise StbenchError(f"{path} has no column {absent[0]}")
    pick, rows = itemgetter(*(places[name] for name in names)), []
    doubtful = doubtful_marks(text, table.delimiter)
    for line, cells in table.records:
        if not any(cells):
            continue
        if len(cells) != len(table.header):
            raise StbenchError(f"{path}, line {line}: {len(cells)} cells, not {len(table.header)}")
        rows.append(_numbers(path, line, list(pick(cells)), doubtful))
    values = np.array(rows).reshape(-1, len(names))
    return values[:, :3], values[:, 3:]


def _read_npz(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        with np.load(path, allow_pickle=False) as file:
            if file.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
                raise ValueError("its format version is newer than this stbench")
            points, vectors = file["points"], file["descriptors"]
        places = np.stack([points[n] for n in "tyx"], 1) if points.dtype.names else points[:, :3]
        if vectors.ndim != 2 or places.shape != (len(vectors), 3):
            raise ValueError("`points` and `descriptors` must have a row for each point")
        if not {places.dtype.kind, vectors.dtype.kind} <= set("biuf"):
            raise ValueError("`points` and `descriptors` must hold real numbers")
    except Exception as error:  # damaged bytes fail in a dozen ways inside zipfile and numpy
        raise StbenchError(f"cannot read the features in {path}: {error}") from error
    return places, vectors


_FILE_READERS = {".npz": _read_npz, ".csv": _read_csv}
