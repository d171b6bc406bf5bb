"""The HTML report: one file, with no scripts and nothing to fetch."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from stbench.evaluation.run import Run
from stbench.reports import run_tables
from stbench.reports.cells import score_text
from stbench.reports.plots import Plot, size_plots
from stbench.reports.table import Table

_WARNINGS = {
    "synthetic": "SYNTHETIC data: the clips are generated, so this says nothing about real video.",
    "partial": "PARTIAL data: clips are missing, so this cannot be set against published figures.",
}


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("stbench.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def html_table(tables: Sequence[Table]) -> str:
    """The tables as a piece of HTML, for a notebook."""
    show = vars(_templates().get_template("table.html.jinja").module)["show"]
    return "".join(str(show(table)) for table in tables)


def _details(run: Run) -> dict[str, Any]:
    percents = np.nan_to_num(100 * run.confusion).tolist()
    return {
        "run": run,
        "figure": score_text(run),
        "summary": run_tables.summary_table(run),
        "sizes": run_tables.size_table(run),
        "classes": run_tables.class_table(run),
        "time": run_tables.time_table(run),
        "mistakes": run_tables.mistake_table(run),
        "confusion": list(zip(run.classes, percents, strict=True)),
    }


def page(title: str, runs: list[Run], tables: Sequence[Table], plots: Sequence[Plot]) -> str:
    return (
        _templates()
        .get_template("page.html.jinja")
        .render(
            title=title,
            warnings=[
                text for mark, text in _WARNINGS.items() if any(mark in r.marks for r in runs)
            ],
            tables=tables,
            plots=plots,
            details=list(map(_details, runs)),
        )
    )


def run_page(run: Run) -> str:
    """The page of a run on its own."""
    return page(run.name, [run], [], size_plots([run]))
