"""Reading annotation files."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from stbench.errors import StbenchError

TITLE_LINES = 50


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StbenchError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise StbenchError(f"cannot read {path}: it is not UTF-8 text; save it as such") from error


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped and numbered."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip():
            yield number, line


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise StbenchError(f"{path}, line {reader.line_num}: {error}; check the quotes") from error


def find_table(
    path: Path, text: str, columns: Sequence[str]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The first row that has these columns, in lower case; and the numbered rows below it."""
    for delimiter in ",;\t|":
        records = _records(path, text, delimiter)
        for _, cells in islice(records, TITLE_LINES):
            header = [cell.lower() for cell in cells]
            if set(columns) <= set(header):
                return header, records
    named = f"{', '.join(columns[:-1])} and {columns[-1]}"
    raise StbenchError(f"{path} needs a header row with the columns {named}")


def bad_line(path: Path, number: int, line: str, expected: str) -> StbenchError:
    return StbenchError(f"{path}, line {number}: expected {expected}, not {line[:120]!r}")


def frame_range(text: str) -> tuple[int, int] | None:
    """`first-last`, which count from one and include the end, as a clip's `frames`."""
    ends = [end.strip() for end in text.split("-")]
    if len(ends) != 2 or not all(end.isdecimal() and len(end) < 10 for end in ends):
        return None
    first, last = map(int, ends)
    return (first - 1, last) if 1 <= first <= last else None
