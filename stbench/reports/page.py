"""The HTML report: one file, with no scripts and nothing to fetch."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from stbench.evaluation.run import Run
from stbench.reports import run_tables
from stbench.reports.cells import WARNINGS, score_text
from stbench.reports.plots import Plot, size_plots, timeline_plots
from stbench.reports.strips import strips
from stbench.reports.table import Table

_MOST_STRIPS = 1000  # in a report, shared among its runs
_FEWEST_STRIPS = 20  # for a run, and all that its own page gets
_QUICK_SECONDS = 3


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


def _details(run: Run, pictures: list[str | None]) -> dict[str, Any]:
    percents = np.nan_to_num(100 * run.confusion).tolist()
    return {
        "run": run,
        "figure": score_text(run),
        "summary": run_tables.summary_table(run),
        "sizes": run_tables.size_table(run),
        "classes": run_tables.class_table(run),
        "time": run_tables.time_table(run),
        "mistakes": run_tables.mistake_table(run),
        "strips": pictures,
        "timelines": timeline_plots(run),
        "confusion": list(zip(run.classes, percents, strict=True)),
    }


def _page(
    title: str, details: list[dict[str, Any]], tables: Sequence[Table], plots: Sequence[Plot]
) -> str:
    marks = {mark for item in details for mark in item["run"].marks}
    warnings = [text for mark, text in WARNINGS.items() if mark in marks]
    template = _templates().get_template("page.html.jinja")
    return template.render(
        title=title, warnings=warnings, tables=tables, plots=plots, details=details
    )


def page(
    title: str, runs: list[Run], tables: Sequence[Table], plots: Sequence[Plot], frames: bool = True
) -> str:
    count = max(_MOST_STRIPS // len(runs), _FEWEST_STRIPS) if frames else 0
    details = list(map(_details, runs, strips(runs, count)))
    return _page(title, details, tables, plots)


def run_page(run: Run) -> str:
    """The page of a run on its own."""
    (pictures,) = strips([run], _FEWEST_STRIPS, _QUICK_SECONDS)
    return _page(run.name, [_details(run, pictures)], [], size_plots([run]))
