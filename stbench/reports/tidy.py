"""Results as plain rows, for pandas, R or a spreadsheet. Figures are from 0 to 1."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from stbench.evaluation.comparison import Comparison, Row
from stbench.evaluation.run import Run
from stbench.evaluation.settings import written
from stbench.reports.comparison import POOLED, mean_of
from stbench.reports.text import csv_text

Rows = list[dict[str, Any]]

_NOT_SETTINGS = ("n_jobs", "cache_dir", "parallel", "progress", "report", "method")


def _rectangular(rows: Rows) -> Rows:
    """Every row with every column, and with lists as text."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return [
        {key: written(v) if isinstance(v := row.get(key), list | dict) else v for key in keys}
        for row in rows
    ]


def data_kind(runs: Sequence[Run]) -> str:
    return " ".join(dict.fromkeys(mark for run in runs for mark in run.marks)) or "real"


def _settings(run: Run) -> dict[str, Any]:
    """Without the parts that it does not use, and `method`, which only refers to the others."""
    unused = {*_NOT_SETTINGS, *(run.record["parts"].keys() - run.parts.keys())}
    return {
        key: value
        for key, value in run.values.items()
        if key in run.departures
        or not (key.split(".")[0] in unused or key.endswith(("._target_", ".cache_dir")))
    }


def _run_row(run: Run) -> dict[str, Any]:
    row = {"folder": str(run.folder), "dataset": run.title, "data": data_kind([run])}
    parts = {part: run.parts.get(part) for part in run.record["parts"]}
    figures: dict[str, Any] = {"headline": run.record["headline"]}
    for key in run.figures:
        estimate = run.estimate(key)
        low, high = estimate.interval
        figures |= {key: estimate.value, f"{key}_low": low, f"{key}_high": high}
    return {
        **row,
        **parts,
        "guidance": run.part("guidance"),
        "experiment": run.record["parts"].get("experiment"),
        "seed": run.seed,
        **figures,
        "test_clips": len(run.groups),
        "points_per_frame": run.points_per_frame,
        "short_of_density": bool(run.missed_density),
        "seconds": run.seconds,
        "fingerprint": run.record["dataset"]["fingerprint"],
    }


def run_rows(runs: Sequence[Run]) -> Rows:
    """A row a run, with a column for each setting, figure and interval."""
    pairs = zip(_rectangular(list(map(_run_row, runs))), map(_settings, runs), strict=True)
    return _rectangular([row | own | row for row, own in pairs])


def comparison_rows(comparison: Comparison) -> Rows:
    """A row for each setting on each dataset, and then over all of them."""
    figure = comparison.figure
    keys = [key for pool in comparison.pools for key in pool.varied]

    def plain(row: Row) -> dict[str, Any]:
        pool, gap, is_single = row.pools[0], row.difference, len(row.pools) == 1
        runs = [run for own in row.pools for run in own.seeds]
        low, high = pool.estimate(figure).interval
        own = {
            "seeds": len(pool.seeds),
            "sd": pool.sd(figure),
            "low": low,
            "high": high,
            "points_per_frame": pool.mean(attrgetter("points_per_frame")),
            "seconds": pool.mean(attrgetter("seconds")),
        }
        return {
            "dataset": pool.dataset if is_single else POOLED,
            "data": data_kind(runs),
            "setting": pool.name(),
            **{key: pool.varied.get(key) for key in keys},
            "figure": figure or " or ".join(dict.fromkeys(r.record["headline"] for r in runs)),
            "mean": mean_of(row, figure),
            **(own if is_single else {}),
            "short_of_density": any(run.missed_density for run in runs),
            "baseline": row.baseline or None,
            "difference": gap and gap.value,
            "difference_low": gap and gap.low,
            "difference_high": gap and gap.high,
            "p": gap and gap.p,
            "verdict": row.verdict,
        }

    return _rectangular(list(map(plain, [*comparison.rows, *comparison.pooled])))


def as_plain_csv(rows: Rows) -> str:
    return csv_text([list(rows[0]), *(row.values() for row in rows)])
