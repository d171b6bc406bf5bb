"""How figures are written in a cell, and what happens when several runs claim one."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev

from stbench.evaluation.run import ELEVEN_POINT, Run, TimelineRun, agree, grouped
from stbench.evaluation.statistics import Difference, Estimate
from stbench.reports.text import percent

NOT_RUN = "not run"
HOW_TO_READ = (
    "In %: the mean over vocabulary sizes, its 95% interval from resampling the test set, and with "
    "several sizes their standard deviation (sd)."
)
HOW_POOLED = (
    "A pooled difference is the mean over the datasets, which weigh the same. Its interval covers "
    "the choice of test clips, and of the seed if there are several. It holds for these datasets."
)
WARNINGS = {
    "synthetic": "SYNTHETIC data: the clips are generated, so this says nothing about real video.",
    "partial": "PARTIAL data: clips are missing, so this cannot be set against published figures.",
    "leaking": "LEAKING data: a test clip's own flipped copy was left in training, so the figures "
    "are too high.",
}
DIFFERENCE_HEADER = ["Difference", "95% interval", "Corrected p"]


def interval_text(estimate: Estimate) -> str:
    low, high = map(percent, estimate.interval)
    return f"{percent(estimate.value)} ({low}-{high})"


def score_text(run: Run, key: str = "") -> str:
    """The figure `key`, or the headline, with its interval and its spread."""
    sizes = run.size_figures(key or run.record["headline"])
    spread = f", sd {percent(stdev(sizes))}" if len(sizes) > 1 else ""
    return interval_text(run.estimate(key) if key else run.headline) + spread


def other_figures(run: Run) -> list[str]:
    """The keys of the figures that stand beside its headline."""
    if isinstance(run, TimelineRun):
        return run.figures[1:]
    return [ELEVEN_POINT, "accuracy"] if ELEVEN_POINT in run.figures else []


def density(*seeds: Run) -> str:
    missed = [run.missed_density for run in seeds if run.missed_density]
    mean = fmean(run.points_per_frame for run in seeds)
    return f"{mean:.1f}" + (f" (short of {missed[0]:g})" if missed else "")


def density_notes(runs: Iterable[Run]) -> list[str]:
    short = grouped((run for run in runs if run.missed_density), lambda run: run.missed_density)
    return [
        f"Short of density={wanted:g}, with the points per frame that they reached: "
        + "; ".join(f"{r.method} on {r.dataset}, {r.points_per_frame:.1f}" for r in own)
        + "."
        for wanted, own in short.items()
    ]


def cell(runs: Sequence[Run], write: Callable[[Run], str] = score_text) -> str:
    """What `write` says of the runs; with several, it names each of them."""
    if len(runs) < 2:
        return write(runs[0]) if runs else NOT_RUN
    texts = grouped(runs, write)
    if len(texts) == 1 and agree(runs):
        return f"{write(runs[0])} (runs {', '.join(str(run.number) for run in runs)} agree)"
    return "; ".join(f"run {run.number}: {text}" for text, same in texts.items() for run in same)


def metric_notes(runs: Sequence[Run]) -> list[str]:
    by_metric = grouped(runs, lambda run: run.metric)
    uses = [
        f"{metric} for {'; '.join(grouped(users, lambda run: run.dataset))}"
        for metric, users in by_metric.items()
    ]
    figure = f"The figure is {'. It is '.join(uses if uses[1:] else by_metric)}."
    return [HOW_TO_READ, figure, *density_notes(runs)]


def holm_note(count: int) -> str:
    return (
        "Differences are in points, on the same test clips. The p values are corrected for the "
        f"number of tests ({count}) by Holm's method; the intervals are not."
    )


def difference_cells(difference: Difference | None) -> list[str]:
    if difference is None:
        return [""] * len(DIFFERENCE_HEADER)
    interval = f"({percent(difference.low)} to {percent(difference.high)})"
    p = "under 0.001" if difference.p < 0.001 else f"{difference.p:.3f}"
    return [percent(difference.value), interval, p]
