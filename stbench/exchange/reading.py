"""Reading points and descriptors that any program wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import xxhash
from numpy.typing import NDArray

from stbench.errors import StbenchError
from stbench.exchange.writing import CSV_COLUMNS, FORMAT_VERSION, STIP_COLUMNS

_PLACE = np.dtype([("t", "f8"), ("y", "f8"), ("x", "f8")])
_SEPARATORS = re.compile(r'[\s,;"]+')
_DESCRIPTOR_COLUMN = re.compile(r"dscr.*|d\d+")


@dataclass(frozen=True)
class Section:
    """One video's features: a whole file, or a run of bytes in a STIP file."""

    path: Path
    name: str
    digest: str
    columns: tuple[str, ...] = ()  # those ahead of the descriptor
    start: int = 0
    stop: int = 0
    first_line: int = 1

    def read(self) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Points, with the fields t, y and x; and their vectors."""
        places, vectors = _read_text(self) if self.columns else _read_npz(self.path)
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
        if path.suffix.lower() == ".npz":
            sections.append(Section(path, path.stem, xxhash.xxh3_128_hexdigest(path.read_bytes())))
        else:
            sections += _text_sections(path)
    return sections


def _words(line: str) -> list[str]:
    return [word for word in _SEPARATORS.split(line) if word]


def _text_sections(path: Path) -> Iterator[Section]:
    """A header line names the columns; any other line after # names the video of the next rows."""
    columns: tuple[str, ...] = CSV_COLUMNS if path.suffix.lower() == ".csv" else STIP_COLUMNS
    name, is_named, has_rows = path.stem, False, False
    digest, start, at, first_line, count = xxhash.xxh3_128(), 0, 0, 1, 0
    header = columns
    with path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            line = raw[:4096].decode("utf-8-sig", "replace").strip()
            if line.startswith("#") or line.lstrip('"')[:1].isalpha():
                words = _words(line.lstrip("#").lower())
                is_header = {"t", "y", "x"} <= set(words)
                if is_header or line.startswith("#"):
                    if has_rows or (is_named and not is_header):
                        yield Section(
                            path, name, digest.hexdigest(), columns, start, at, first_line
                        )
                        is_named, count = False, count + 1
                    if is_header:
                        ends = (i for i, w in enumerate(words) if _DESCRIPTOR_COLUMN.fullmatch(w))
                        header = tuple(words[: next(ends, len(words))])
                    else:
                        name, is_named = line.lstrip("#").strip(), True
                    at += len(raw)
                    columns, has_rows = header, False
                    digest, start, first_line = xxhash.xxh3_128(), at, number + 1
                    continue
            has_rows = has_rows or bool(line.strip(",; \t"))
            digest.update(raw)
            at += len(raw)
    if has_rows or is_named or not count:
        yield Section(path, name, digest.hexdigest(), columns, start, at, first_line)


def _read_text(section: Section) -> tuple[NDArray[Any], NDArray[Any]]:
    with section.path.open("rb") as file:
        file.seek(section.start)
        lines = file.read(section.stop - section.start).decode("utf-8-sig", "replace").split("\n")
    rows, leading = list[NDArray[Any]](), len(section.columns)
    for number, line in enumerate(lines, section.first_line):
        # Where semicolons or blanks part the values, a comma can only be a decimal mark.
        has_decimal_commas = ";" in line or "\t" in line or section.path.suffix.lower() != ".csv"
        words = line.replace(",", "." if has_decimal_commas else " ")
        try:
            row = np.array(words.replace(";", " ").replace('"', " ").split(), np.float32)
        except ValueError as error:
            raise StbenchError(f"{section.path}, line {number}: {error}") from error
        if len(row) and (len(row) <= leading or (rows and len(row) != len(rows[0]))):
            expected = len(rows[0]) if rows else f"{leading} and a descriptor"
            raise StbenchError(f"{section.path}, line {number}: {len(row)} values, not {expected}")
        rows += [row] if len(row) else []
    table = np.array(rows) if rows else np.empty((0, leading))
    return table[:, [section.columns.index(name) for name in "tyx"]], table[:, leading:]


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
