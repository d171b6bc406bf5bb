"""How figures are written in a cell, and what happens when several runs claim one."""

from collections.abc import Callable, Iterable, Sequence
from statistics import stdev

from stbench.evaluation.run import Run
from stbench.evaluation.statistics import Difference
from stbench.reports.text import percent

NOT_RUN = "not run"
HOW_TO_READ = (
    "In %: the mean over vocabulary sizes, its 95% interval from resampling the test set, and with "
    "several sizes their standard deviation (sd)."
)
DIFFERENCE_HEADER = ["Difference", "95% interval", "Corrected p"]


def grouped(runs: Iterable[Run], key: Callable[[Run], str]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups


def score_text(run: Run, key: str = "") -> str:
    """The figure `key`, or the headline, with its interval and its spread."""
    estimate = run.estimate(key) if key else run.headline
    low, high = map(percent, estimate.interval)
    sizes = run.size_figures(key or run.record["headline"])
    spread = f", sd {percent(stdev(sizes))}" if len(sizes) > 1 else ""
    return f"{percent(estimate.value)} ({low}-{high}){spread}"


def density(run: Run) -> str:
    return f"{run.record['points_per_frame']:.1f}"


def agree(runs: Sequence[Run]) -> bool:
    """Whether there are runs, and all made the same predictions, as repeats of one run do."""
    keys = ("size", "predicted", "mean_average_precision")
    outcomes = [(run.record["tested"], list(map(run.size_figures, keys))) for run in runs]
    return bool(runs) and all(outcome == outcomes[0] for outcome in outcomes)


def cell(runs: Sequence[Run], write: Callable[[Run], str] = score_text) -> str:
    """What `write` says of the runs; with several, it names each of them."""
    if len(runs) < 2:
        return write(runs[0]) if runs else NOT_RUN
    texts = grouped(runs, write)
    if len(texts) == 1 and agree(runs):
        return f"{write(runs[0])} (runs {', '.join(str(run.number) for run in runs)} agree)"
    return "; ".join(f"run {run.number}: {text}" for text, same in texts.items() for run in same)


def metric_notes(runs: Iterable[Run]) -> list[str]:
    by_metric = grouped(runs, lambda run: run.metric)
    uses = [
        f"{metric} for {'; '.join(grouped(users, lambda run: run.dataset))}"
        for metric, users in by_metric.items()
    ]
    return [HOW_TO_READ, f"The figure is {'. It is '.join(uses if uses[1:] else by_metric)}."]


def difference_cells(difference: Difference, corrected_p: float) -> list[str]:
    interval = f"({percent(difference.low)} to {percent(difference.high)})"
    p = "under 0.001" if corrected_p < 0.001 else f"{corrected_p:.3f}"
    return [percent(difference.value), interval, p]
