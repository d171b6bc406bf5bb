"""Reading points and descriptors that any program wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from operator import itemgetter
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import xxhash
from numpy.typing import NDArray

from stbench.core.parts import UNKEYED
from stbench.core.text import find_table, read_text
from stbench.errors import StbenchError
from stbench.exchange.writing import FORMAT_VERSION, STIP_COLUMNS

_PLACE = np.dtype([("t", "f8"), ("y", "f8"), ("x", "f8")])


@dataclass(frozen=True)
class Section:
    """One video's features: a whole file, or a run of bytes in a STIP file."""

    path: Path = field(metadata=UNKEYED)
    name: str
    digest: str
    columns: tuple[str, ...] = ()  # in a STIP file, those ahead of the descriptor
    start: int = 0
    stop: int = 0
    first_line: int = 1

    def read(self) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Points, with the fields t, y and x; and their vectors."""
        read_file = _FILE_READERS.get(self.path.suffix.lower())
        places, vectors = read_file(self.path) if read_file else _read_stip(self)
        if not (np.isfinite(places).all() and np.isfinite(vectors).all()):
            raise StbenchError(f"{self.path}: the features of {self.name} hold NaN or infinity")
        return np.ascontiguousarray(places, float).view(_PLACE)[:, 0], vectors.astype(np.float32)


def find_sections(source: Path) -> list[Section]:
    """The videos in one file, or in all the files under a folder."""
    if not source.exists():
        raise StbenchError(f"features={source} does not exist")
    files = [source]
    if source.is_dir():
        files = [path for path in sorted(source.rglob("[!.]*")) if path.is_file()]
        files = [path for path in files if path.suffix.lower() in (".npz", ".csv", ".txt", ".stip")]
    sections: list[Section] = []
    for path in files:
        if not path.stat().st_size:
            raise StbenchError(f"{path} is empty; a video with no points still needs the header")
        if path.suffix.lower() in _FILE_READERS:
            sections.append(Section(path, path.stem, xxhash.xxh3_128_hexdigest(path.read_bytes())))
        else:
            sections += _stip_sections(path)
    return sections


def _stip_sections(path: Path) -> Iterator[Section]:
    """A header line names the columns; any other line after # names the video of the next rows."""
    columns: tuple[str, ...] = STIP_COLUMNS
    name, is_named, has_rows, is_first = path.stem, False, False, True
    digest, start, at, first_line = xxhash.xxh3_128(), 0, 0, 1
    with path.open(encoding="latin-1", newline="") as file:  # a character a byte, for the offsets
        for number, text in enumerate(file, 1):
            raw = text.encode("latin-1")
            line = raw[:4096].decode("utf-8-sig", "replace").strip()
            if not line.startswith("#"):
                has_rows, at = has_rows or bool(line), at + len(raw)
                digest.update(raw)
                continue
            words = line[1:].lower().split()
            is_header = {"t", "y", "x"} <= set(words)
            if has_rows or (is_named and not is_header):
                yield Section(path, name, digest.hexdigest(), columns, start, at, first_line)
                is_named = is_first = False
            if is_header:
                columns = tuple(takewhile(lambda word: not word.startswith("dscr"), words))
            else:
                name, is_named = line[1:].strip(), True
            at += len(raw)
            digest, start, first_line, has_rows = xxhash.xxh3_128(), at, number + 1, False
    if has_rows or is_named or is_first:
        yield Section(path, name, digest.hexdigest(), columns, start, at, first_line)


def _numbers(path: Path, line: int, cells: list[str]) -> NDArray[np.float32]:
    try:  # the cells are parted already, so a comma is a decimal mark
        return np.array("\0".join(cells).replace(",", ".").split("\0"), np.float32)
    except ValueError as error:
        raise StbenchError(f"{path}, line {line}: {error}") from error


def _read_stip(section: Section) -> tuple[NDArray[Any], NDArray[Any]]:
    with section.path.open("rb") as file:
        file.seek(section.start)
        lines = file.read(section.stop - section.start).decode("utf-8-sig", "replace").splitlines()
    rows, leading = list[NDArray[Any]](), len(section.columns)
    for number, cells in enumerate(map(str.split, lines), section.first_line):
        if not cells:
            continue
        if len(cells) <= leading or (rows and len(cells) != len(rows[0])):
            expected = len(rows[0]) if rows else f"{leading} and a descriptor"
            raise StbenchError(
                f"{section.path}, line {number}: {len(cells)} values, not {expected}"
            )
        rows.append(_numbers(section.path, number, cells))
    table = np.array(rows) if rows else np.empty((0, leading))
    return table[:, [section.columns.index(name) for name in "tyx"]], table[:, leading:]


def _read_csv(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    header, records = find_table(path, read_text(path), ("t", "y", "x", "d0"))
    size = sum(bool(re.fullmatch(r"d\d+", name)) for name in header)
    names = ["t", "y", "x", *(f"d{i}" for i in range(size))]
    places = {name: column for column, name in enumerate(header)}
    if absent := [name for name in names if name not in places]:
        raise StbenchError(f"{path} has no column {absent[0]}")
    pick, rows = itemgetter(*(places[name] for name in names)), []
    for line, cells in records:
        if not any(cells):
            continue
        if len(cells) != len(header):
            raise StbenchError(f"{path}, line {line}: {len(cells)} cells, not {len(header)}")
        rows.append(_numbers(path, line, list(pick(cells))))
    table = np.array(rows).reshape(-1, len(names))
    return table[:, :3], table[:, 3:]


def _read_npz(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    try:
        with np.load(path, allow_pickle=False) as file:
            if file.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
                raise ValueError("its format version is newer than this stbench")
            points, vectors = file["points"], file["descriptors"].astype(np.float32)
        places = np.stack([points[n] for n in "tyx"], 1) if points.dtype.names else points[:, :3]
        if vectors.ndim != 2 or places.shape != (len(vectors), 3):
            raise ValueError("`points` and `descriptors` must have a row for each point")
    except (OSError, ValueError, KeyError, IndexError, TypeError, EOFError, BadZipFile) as error:
        raise StbenchError(f"cannot read the features in {path}: {error}") from error
    return places, vectors


_FILE_READERS = {".npz": _read_npz, ".csv": _read_csv}
