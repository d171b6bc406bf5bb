"""A table of plain text, and its Markdown and CSV forms."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from stbench.evaluation.run import grouped
from stbench.reports.text import csv_text, markdown_text, renamed

Rivals = list[list[tuple[int, int]]]
"""Sets of cells, by row and column, whose figures compete."""

_FIGURE = re.compile(r"(-?\d+(?:\.\d+)?)(?: (\(.*))?")


def split_figure(cell: str) -> tuple[str, str]:
    """The number that a cell starts with, if any, and the rest."""
    return (match[1], match[2] or "") if (match := _FIGURE.fullmatch(cell)) else ("", cell)


def each_row(rows: Sequence[Sequence[str]]) -> Rivals:
    return [[(y, x) for x in range(1, len(row))] for y, row in enumerate(rows)]


def in_column(column: int, datasets: Sequence[str]) -> Rivals:
    """The rows of each dataset compete."""
    places = [(row, column) for row in range(len(datasets))]
    return list(grouped(places, lambda place: datasets[place[0]]).values())


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    families: list[str] = field(default_factory=list)  # a heading above each column, if any
    rivals: Rivals = field(default_factory=list)

    @property
    def best(self) -> set[tuple[int, int]]:
        best = set()
        for cells in self.rivals:
            texts = {(y, x): split_figure(self.rows[y][x])[0] for y, x in cells}
            figures = {place: float(text) for place, text in texts.items() if text}
            if len(figures) > 1:
                best |= {at for at, figure in figures.items() if figure == max(figures.values())}
        return best

    def renamed(self, names: Mapping[str, str]) -> "Table":
        new = partial(renamed, names)
        header, *rows = (list(map(new, row)) for row in (self.header, *self.rows))
        notes = list(map(new, self.notes))
        return replace(self, title=new(self.title), header=header, rows=rows, notes=notes)

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each family, with the number of neighbouring columns that it covers."""
        return [(family, len(list(columns))) for family, columns in groupby(self.families)]

    @property
    def flat_header(self) -> list[str]:
        pairs = zip(self.header, self.families or [""] * len(self.header), strict=True)
        return [f"{name} ({family.lower()})" if family else name for name, family in pairs]


def column_widths(rows: list[list[str]]) -> list[int]:
    return [max(3, *map(len, column)) for column in zip(*rows, strict=True)]


def _markdown_table(table: Table) -> str:
    rows = [list(map(markdown_text, row)) for row in (table.flat_header, *table.rows)]
    widths = column_widths(rows)
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in rows]
    notes = "".join(f"- {markdown_text(note)}\n" for note in table.notes)
    return f"## {markdown_text(table.title)}\n\n{''.join(lines)}" + (notes and "\n" + notes)


def as_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_markdown_table, tables))


def as_csv(tables: Sequence[Table]) -> str:
    """Each table's title, header, rows and notes, with an empty line between tables."""
    return "\n".join(
        csv_text([[table.title], table.flat_header, *table.rows, *zip(table.notes)])
        for table in tables
    )
