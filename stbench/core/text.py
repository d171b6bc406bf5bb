"""Reading users' text files and tables."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from charset_normalizer import from_bytes

from stbench.errors import StbenchError

TITLE_LINES = 50
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

Records = Iterator[tuple[int, list[str]]]
"""Rows of cells, each with its line number."""


class Table(NamedTuple):
    header: list[str]
    records: Records
    delimiter: str = ""
    sheet: str = ""


def read_text(path: Path) -> str:
    try:
        found = from_bytes(path.read_bytes(), threshold=1.0, cp_isolation=_ENCODINGS)
    except OSError as error:
        raise StbenchError(f"cannot read {path}: {error.strerror}") from error
    if not found:
        raise StbenchError(f"cannot read {path}: it is not text; save it as UTF-8")
    # Its own ranking, made for prose, reads some UTF-8 tables as Windows-1252.
    return re.sub("\r\n?", "\n", str(min(found, key=lambda m: _ENCODINGS.index(m.encoding))))


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped and numbered."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip():
            yield number, line


def records(path: Path, text: str, delimiter: str) -> Records:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise StbenchError(f"{path}, line {reader.line_num}: {error}; check the quotes") from error


def _header(rows: Records, is_header: Callable[[list[str]], bool]) -> list[str] | None:
    return next((cells for _, cells in islice(rows, TITLE_LINES) if is_header(cells)), None)


def text_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The first row that is a header, and the rows below it."""
    for delimiter in ",;\t|":
        if header := _header(rows := records(path, text, delimiter), is_header):
            return Table(header, rows, delimiter)
    return None


def workbook_tables(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    """As `text_table`, for each sheet that has a header."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {n: book.get_sheet_by_name(n).to_python(False) for n in book.sheet_names}
    except (OSError, CalamineError) as error:
        raise StbenchError(f"cannot read the workbook {path}: {error}") from error
    for name, cells in sheets.items():
        rows = ((line, list(map(_as_typed, row))) for line, row in enumerate(cells, 1))
        if header := _header(rows, is_header):
            yield Table(header, rows, sheet=name)


def _as_typed(cell: Any) -> str:
    if isinstance(cell, time):
        cell = datetime.combine(datetime.min, cell) - datetime.min
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds() // 60:.0f}:{cell.total_seconds() % 60:09.6f}"
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def doubtful_marks(numbers: str, delimiter: str) -> str:
    """Those of point and comma that may part thousands in a table's text, as in 1,200."""

    def has_decimals(mark: str) -> bool:
        pattern = r"[M](?:(?<=\b0.)\d|(?<=\d{4}.)\d|(?:\d\d?|\d{4,})(?!\d))".replace("M", mark)
        return mark != delimiter and bool(re.search(pattern, numbers))

    point, comma = has_decimals("."), has_decimals(",")
    return "." * comma + "," * (point or not (comma or delimiter == ";"))


def decimal(cell: str, doubtful: str) -> str:
    """The cell as Python writes a number. `doubtful` is from `doubtful_marks`."""
    cell = re.sub(r"(?<=\d)[ '](?=\d{3})", "", normalize("NFKC", cell).replace("−", "-"))
    if (match := re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", cell)) and match[1] in doubtful:
        raise ValueError(
            f"{cell} could be a decimal or have thousands; write {cell.replace(match[1], '')} or "
            f"{cell}0"
        )
    if "," in cell and "." in cell:  # the later one is the decimal mark
        cell = cell.replace("," if cell.rindex(",") < cell.rindex(".") else ".", "")
    return cell.replace(",", ".")


def bad_line(path: Path, number: int, line: str, expected: str) -> StbenchError:
    return StbenchError(f"{path}, line {number}: expected {expected}, not {line[:120]!r}")


def frame_range(text: str) -> tuple[int, int] | None:
    """`first-last`, which count from one and include the end, as a clip's span."""
    ends = [end.strip() for end in text.split("-")]
    if len(ends) != 2 or not all(end.isdecimal() and len(end) < 10 for end in ends):
        return None
    first, last = map(int, ends)
    return (first - 1, last) if 1 <= first <= last else None
