"""The table of the repeatability experiment."""

from types import SimpleNamespace

from stbench.core.wording import counted
from stbench.evaluation.repeatability import RANDOM, RepeatabilityRecord, Trial, share_found
from stbench.reports.table import Table
from stbench.reports.text import percent


def _share(trials: list[Trial], detector: str) -> str:
    if (estimate := share_found(trials, detector)) is None:
        return "no points"
    if not estimate.groups.any() or detector == RANDOM:
        return percent(estimate.value)
    return f"{percent(estimate.value)} ({'-'.join(map(percent, estimate.interval))})"


def repeatability_table(record: RepeatabilityRecord) -> Table:
    trials, settings = record["trials"], SimpleNamespace(**record["settings"])
    source = "" if record["source"] == "videos" else f" of {record['source']}"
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
