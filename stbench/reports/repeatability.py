"""The table of the repeatability experiment."""

import numpy as np

from stbench.experiment.repeatability import RANDOM, Repeatability, Trial
from stbench.reports.statistics import Estimate
from stbench.reports.table import Table
from stbench.reports.text import counted, percent


def _share(trials: list[Trial], detector: str) -> str:
    trials = [trial for trial in trials if trial["points"]]
    if not trials:
        return "no points"
    found, points = np.transpose([(trial["found"][detector], trial["points"]) for trial in trials])
    clips = np.unique([trial["clip"] for trial in trials], return_inverse=True)[1]
    estimate = Estimate(lambda weights: weights @ found / (weights @ points), clips, points.sum())
    if not clips.any() or detector == RANDOM:
        return percent(estimate.value)
    return f"{percent(estimate.value)} ({'-'.join(map(percent, estimate.interval))})"


def repeatability_table(trials: list[Trial], settings: Repeatability, source: str) -> Table:
    detectors = list(trials[0]["found"])
    changes: dict[str, list[Trial]] = {}
    for trial in trials:
        changes.setdefault(trial["change"], []).append(trial)
    rows = [
        [name, f"{sum(trial['points'] for trial in own):,}", *(_share(own, d) for d in detectors)]
        for name, own in (changes | {"all": trials}).items()
    ]
    notes = [
        "Figures are the % of points found again. With several clips, a 95% interval from "
        "resampling clips follows.",
        f"Each detector has the same number of points: its strongest {settings.density:g} a frame "
        f"in the part that both clips show, in up to {settings.frames} frames.",
        f"Points are paired one to one, within {settings.pixels:g} pixels and {settings.lag:g} "
        "frames of the original, at any scale. Random points are uniform in the same part.",
    ]
    if empty := sorted({trial["clip"] for trial in trials if not trial["points"]}):
        notes.append(f"Under some change, a detector had no points in: {', '.join(empty)}.")
    title = f"Repeatability on {counted(len({trial['clip'] for trial in trials}), 'clip')}{source}"
    return Table(title, ["Change", "Points", *detectors], rows, notes)
