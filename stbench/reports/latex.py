"""Tables in LaTeX: all of them as a document, or one as a fragment for a paper."""

import re
from collections.abc import Sequence
from itertools import accumulate, zip_longest

from stbench.errors import StbenchError
from stbench.reports.table import Table, column_widths, split_figure
from stbench.reports.text import latex_text, slug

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
_MOST_BESIDE = 2  # with more columns of intervals, they go under their figures
_NEEDS_T1 = re.compile(r'[^ -~]|[<>|"]')  # LaTeX's default font lacks or mistakes these


def _latex_columns(table: Table) -> str:
    """Columns keep their own width, but the widest wrap as far as the page requires."""
    widths = column_widths([table.header, *table.rows])
    limit = max(widths)
    while limit > 4 and sum(min(width, limit) + 2 for width in widths) > _LATEX_LINE:
        limit -= 1
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{limit / _LATEX_LINE:.3f}\linewidth}}"
    return "".join(wrapped if width > limit else "l" for width in widths)


def _latex_table(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return _line(list(map(latex_text, cells)))

    spans = [rf"\multicolumn{{{n}}}{{l}}{{{latex_text(family)}}}" for family, n in table.spans]
    lines = [
        rf"\subsection*{{{latex_text(table.title)}}}",
        rf"\begin{{longtable}}[l]{{{_latex_columns(table)}}}",
        r"\toprule",
        *([_line(spans)] if spans else []),
        line(table.header),
        r"\midrule\endhead",
        *map(line, table.rows),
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


def _figure_column(table: Table, x: int, is_stacked: bool) -> list[list[str]]:
    """Each cell's lines. Figures have equal decimals and remarks equal widths, so points align."""
    figures, remarks = zip(*(split_figure(row[x]) for row in table.rows), strict=True)
    decimals = max(len(figure.partition(".")[2]) for figure in figures)
    widest = max((text for f, text in zip(figures, remarks, strict=True) if f), key=len)
    cells, best = [], table.best
    for y, (figure, remark) in enumerate(zip(figures, remarks, strict=True)):
        if not figure:
            cells.append([_figures_text(remark)])
            continue
        text = (rf"\textbf{{{figure}}}" if (y, x) in best else figure).replace("-", "$-$")
        if lacking := f"{float(figure):.{decimals}f}"[len(figure) :]:
            text += rf"\phantom{{{lacking}}}"
        if is_stacked:
            small = [rf"\scriptsize {_figures_text(own)}" for own in re.split(", (?=sd)", remark)]
            cells.append([text, *(small if remark else ())])
        elif widest:
            room = rf"\rlap{{{_figures_text(remark)}}}\phantom{{{_figures_text(widest)}}}"
            cells.append([rf"{text} {{\scriptsize{room}}}"])
        else:
            cells.append([text])
    return cells


def _figures_text(text: str) -> str:
    """With a dash in a range and a minus sign before a number."""
    text = re.sub(r"(?<=\d)-\{\}(?=\d)", "--", latex_text(text))
    return re.sub(r"(?<=[( ])-\{\}(?=\d)", "$-$", text).replace("under 0.001", "$<$0.001")


def _tabular(table: Table) -> list[str]:
    split = [list(map(split_figure, column)) for column in zip(*table.rows, strict=True)]
    is_stacked = sum(any(map(all, column)) for column in split) > _MOST_BESIDE
    alignment, columns = "", []
    for x, column in enumerate(split):
        if x and any(figure for figure, _ in column):
            alignment += "r"
            columns.append(_figure_column(table, x, is_stacked))
        else:
            is_interval = table.header[x].endswith("interval")
            alignment += "c" if is_interval else "l"
            write = _figures_text if is_interval or table.header[x].endswith(" p") else latex_text
            columns.append([[write(row[x])] for row in table.rows])
    lines = [rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule"]
    if any(table.families):
        ends = accumulate(count for _, count in table.spans)
        spans = [(name, n, end) for (name, n), end in zip(table.spans, ends, strict=True)]
        lines += [
            _line([rf"\multicolumn{{{n}}}{{c}}{{{latex_text(name)}}}" for name, n, _ in spans]),
            "".join(rf"\cmidrule(lr){{{end - n + 1}-{end}}}" for name, n, end in spans if name),
        ]
    lines += [_line(list(map(latex_text, table.header))), r"\midrule"]
    for row in zip(*columns, strict=True):
        lines += map(_line, zip_longest(*row, fillvalue=""))
    return [*lines, r"\bottomrule", r"\end{tabular}}"]


def _line(cells: Sequence[str]) -> str:
    guard = "{}" * cells[0].startswith("(")  # a rule would take a "(" as its own option
    return guard + " & ".join(cells) + r" \\"


def as_fragment(table: Table, label: str = "") -> str:
    r"""A float to \input. It needs booktabs, and with graphicx it shrinks to fit."""
    label = label or "tab:" + re.sub("[^a-z0-9]+", "-", slug(table.title)).strip("-")
    if not re.fullmatch(r"[\w:.+/-]+", label, re.ASCII):
        raise StbenchError(f"a LaTeX label has letters, digits and : . - _ + /, not {label!r}")
    notes = " ".join(map(latex_text, table.notes))
    body = [
        rf"\caption{{{latex_text(table.title)}}}",
        rf"\label{{{label}}}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        r"\renewcommand{\bfdefault}{b}% bold digits as wide as the others",
        r"\providecommand{\resizebox}[3]{#3}% without graphicx, it keeps its size",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        *_tabular(table),
        *[rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {notes}}}"] * bool(notes),
    ]
    words = "".join([table.title, *table.header, *table.notes, *map("".join, table.rows)])
    font = [r"\fontencoding{T1}\selectfont"] * bool(_NEEDS_T1.search(latex_text(words)))
    start = [r"% Needs \usepackage{booktabs}.", r"\begin{table}[tbp]"]
    return "\n".join([*start, *font, *body, r"\end{table}", ""])
