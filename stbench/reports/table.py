"""A table of plain text, and its Markdown, CSV and LaTeX forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from stbench.reports.text import csv_text, latex_text, markdown_text

_LATEX_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,longtable}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\tabcolsep}{4pt}
\begin{document}
\small
"""
_LATEX_LINE = 160  # characters that fit across the page
_LATEX_UNBROKEN_ROWS = 15  # a table this short stays on one page with its title


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    families: list[str] = field(default_factory=list)  # a heading above each column, if any

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each family, with the number of neighbouring columns that it covers."""
        return [(family, len(list(columns))) for family, columns in groupby(self.families)]

    @property
    def flat_header(self) -> list[str]:
        pairs = zip(self.header, self.families or [""] * len(self.header), strict=True)
        return [f"{name} ({family.lower()})" if family else name for name, family in pairs]


def _widths(rows: list[list[str]]) -> list[int]:
    return [max(3, *map(len, column)) for column in zip(*rows, strict=True)]


def _markdown_table(table: Table) -> str:
    rows = [list(map(markdown_text, row)) for row in (table.flat_header, *table.rows)]
    widths = _widths(rows)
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


def _latex_columns(table: Table) -> str:
    """Columns keep their own width, but the widest wrap as far as the page requires."""
    widths = _widths([table.header, *table.rows])
    limit = max(widths)
    while limit > 4 and sum(min(width, limit) + 2 for width in widths) > _LATEX_LINE:
        limit -= 1
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{limit / _LATEX_LINE:.3f}\linewidth}}"
    return "".join(wrapped if width > limit else "l" for width in widths)


def _latex_table(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    spans = [rf"\multicolumn{{{n}}}{{l}}{{{latex_text(family)}}}" for family, n in table.spans]
    lines = [
        rf"\subsection*{{{latex_text(table.title)}}}",
        rf"\begin{{longtable}}[l]{{{_latex_columns(table)}}}",
        r"\toprule",
        *([" & ".join(spans) + r" \\"] if spans else []),
        line(table.header),
        r"\midrule\endhead",
        *("{}" + line(row) for row in table.rows),  # a rule would take a "(" as its own option
        r"\bottomrule",
        r"\end{longtable}",
        *(latex_text(note) + r"\par" for note in table.notes),
    ]
    if len(table.rows) <= _LATEX_UNBROKEN_ROWS:
        lines = [r"\begin{minipage}{\linewidth}", *lines, r"\end{minipage}\par\vspace{6mm}"]
    return "\n".join(lines) + "\n"


def as_latex(tables: Sequence[Table]) -> str:
    """A whole document for pdflatex."""
    return "\n".join([_LATEX_PREAMBLE, *map(_latex_table, tables), "\\end{document}\n"])


FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {
    "markdown": as_markdown,
    "csv": as_csv,
    "latex": as_latex,
}
