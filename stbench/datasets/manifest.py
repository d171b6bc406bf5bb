"""A table of clips, as people and spreadsheets save it."""

import os
from pathlib import Path
from typing import NamedTuple

from stbench.core.text import TITLE_LINES, find_table, read_text
from stbench.errors import StbenchError

MAX_ROWS = 1_000_000
MAX_BYTES = 500_000_000
_COLUMNS = ("path", "label", "group", "split")
_IS_TEST = {"train": False, "training": False, "test": True, "testing": True}


class Row(NamedTuple):
    line: int
    path: str
    label: str
    group: str | None
    is_test: bool | None


def read_manifest(path: Path) -> list[Row]:
    """The rows. Cells stay text, so `01` and `NA` are labels like any other."""
    if os.path.isfile(path) and path.stat().st_size > MAX_BYTES:
        raise StbenchError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it")
    text = read_text(path)
    if text.count("\n") > MAX_ROWS + TITLE_LINES + 1:
        raise StbenchError(f"{path} is over the limit of {MAX_ROWS:,} rows; split it")
    header, records = find_table(path, text, ("path", "label"))
    # Passing over `Groups` would quietly put one subject on both sides.
    header = [name[:-1] if name in ("groups", "splits") else name for name in header]
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise StbenchError(f"{path} has two columns named {name}; rename one")
    columns = {name: header.index(name) for name in _COLUMNS if name in header}
    body = [(line, cells) for line, cells in records if any(cells)]
    if not body:
        raise StbenchError(f"{path} lists no clips")
    for name in ("group", "split"):  # an empty column, as in a template, counts as absent
        if name in columns and not any(_cell(cells, columns[name]) for _, cells in body):
            del columns[name]
    return [_row(path, line, cells, columns, len(header)) for line, cells in body]


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _row(path: Path, line: int, cells: list[str], columns: dict[str, int], width: int) -> Row:
    if any(cells[width:]):
        raise StbenchError(
            f"{path}, line {line}: more cells than the header has; quote cells that hold commas"
        )
    values = {name: _cell(cells, column) for name, column in columns.items()}
    for name, value in values.items():
        if not value:
            raise StbenchError(f"{path}, line {line}: the {name} is empty; fill it in")
        if "\n" in value or "\0" in value:
            raise StbenchError(f"{path}, line {line}: the {name} is garbled; check the quotes")
    is_test = _IS_TEST.get(values.get("split", "").lower())
    if "split" in values and is_test is None:
        raise StbenchError(
            f"{path}, line {line}: the split must be train or test, not {values['split']!r}"
        )
    group = _tidy(values["group"]) if "group" in values else None
    return Row(line, values["path"].replace("\\", "/"), _tidy(values["label"]), group, is_test)


def _tidy(name: str) -> str:
    return " ".join(name.split())
