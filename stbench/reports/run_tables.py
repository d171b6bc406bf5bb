"""The tables that describe one run."""

from collections import Counter

import numpy as np

from stbench.core.wording import counted, some
from stbench.evaluation.run import ELEVEN_POINT, Run, TimelineRun, figure_name
from stbench.reports.cells import HOW_TO_READ, WARNINGS, density, other_figures, score_text
from stbench.reports.table import Table
from stbench.reports.text import percent

_MOST_MISTAKES = 500
_FLAGS = {
    "without_points": "gave no points",
    "decoded_in_part": "decoded only in part",
    "without_kept_frame": "had no frame that guidance would keep, so all their frames were used",
}


def _flag_notes(run: Run) -> list[str]:
    return [
        f"{counted(len(names), 'clip')} {_FLAGS.get(flag, flag)}: {some(names)}."
        for flag, names in run.record["flagged"].items()
        if names
    ]


def _how_timelines_were_made(run: Run) -> str:
    chosen = run.record["sizes"][0]["parameters"]
    step, window = (np.median([fold[key] for fold in chosen]) for key in ("step", "window"))
    return (
        "In %, with 95% intervals from leaving out each test group. The edit score and F1 count "
        f"the bouts of every label but nothing. Steps were about {step:.2g} s long, and windows "
        f"{window:.2g} s."
    )


def summary_table(run: Run) -> Table:
    record, dataset = run.record, run.record["dataset"]
    header = ["Dataset", "Method", run.metric.capitalize()]
    row = [run.dataset, run.method, score_text(run)]
    header += [figure_name(key).capitalize() for key in other_figures(run)]
    row += [score_text(run, key) for key in other_figures(run)]
    groups, clips = int(run.groups.max()) + 1, len(run.groups)
    noun = "test recording" if isinstance(run, TimelineRun) else "test clip"
    notes = [
        _how_timelines_were_made(run) if isinstance(run, TimelineRun) else HOW_TO_READ,
        f"Protocol: {dataset['protocol']}; {counted(clips, noun)} in "
        + f"{counted(groups, 'group')} and " * (groups < clips)
        + f"{counted(dataset['n_folds'], 'fold')}.",
    ]
    if clips < record["n_test"]:
        notes.append(
            f"Clips recur over the folds, in {record['n_test']:,} tests. The interval counts each "
            "clip once."
        )
    if ELEVEN_POINT in run.figures:
        notes.append("Which kind of average precision published figures use is unconfirmed.")
    if groups == 1 < clips:
        notes.append("With one test group, the interval resamples clips and holds for that group.")
    if run.part("guidance") != "none":
        notes.append(f"Guidance kept {record['frames_kept']:,} of {record['frames']:,} frames.")
    notes += [WARNINGS["leaking"]] * ("leaking" in run.marks)
    notes += [f"Note: {note}" for note in dataset["notes"]] + _flag_notes(run)
    row.append(density(run))
    return Table(run.name, [*header, "Points per frame"], [row], notes)


def size_table(run: Run) -> Table:
    errors, tests = run.errors
    unit = "frames" if isinstance(run, TimelineRun) else "tests"
    columns = {
        "Size": [str(size["size"]) for size in run.record["sizes"]],
        **{figure_name(k).capitalize(): map(percent, run.size_figures(k)) for k in run.figures},
        "Errors" + f" in {tests:,} {unit}" * (tests > len(run.groups)): map(str, errors),
    }
    sizes = run.record["sizes"]
    if any({*used} != {size["size"]} for size in sizes for used in size["words"].values()):
        columns["Words used"] = [
            ", ".join(
                f"{channel} {'/'.join(map(str, sorted(set(used))))}"
                for channel, used in size["words"].items()
            )
            for size in sizes
        ]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("By vocabulary size", list(columns), rows)


def class_table(run: Run) -> Table:
    ranked = run.record["headline"] == "mean_average_precision"
    figures = run.by_class(run.record["headline"], np.ones(len(run.truth))).mean(0)
    if isinstance(run, TimelineRun):
        seconds = run.tallies.confusion.sum((0, 2)) / run.record["timelines"][0]["fps"]
        shares = [
            percent(value) if time else "not tested"
            for value, time in zip(figures, seconds, strict=True)
        ]
        cells = zip(run.classes, map("{:.1f}".format, seconds), shares, strict=True)
        return Table(
            "Per-class results", ["Class", "Seconds", "Accuracy, %"], list(map(list, cells))
        )
    rows = []
    for name, clips, value in zip(run.classes, (run.test_counts > 0).sum(0), figures, strict=True):
        counts = Counter(run.record["class_counts"].get(name, {}))
        frames = max(counts["frames"], 1)
        points, kept = f"{counts['points'] / frames:.1f}", percent(counts["frames_kept"] / frames)
        rows.append([name, str(clips), percent(value) if clips else "not tested", points, kept])
    metric = "Average precision" if ranked else "Accuracy"
    header = ["Class", "Test clips", f"{metric}, %", "Points per frame", "Frames kept, %"]
    width = 4 if run.part("guidance") == "none" else 5
    return Table("Per-class results", header[:width], [row[:width] for row in rows])


def time_table(run: Run) -> Table:
    rows = [[stage, f"{time:.1f}"] for stage, time in run.record["compute_seconds"].items()]
    note = "Work that the run found in the cache counts too."
    rows.append(["all", f"{run.seconds:.1f}"])
    return Table("Time", ["Stage", "Seconds on one core"], rows, [note])


def mistake_table(run: Run) -> Table:
    rows = [
        [
            mistake.clip,
            *(", ".join(run.classes[i] for i in own) for own in (mistake.labels, mistake.answers)),
            f"{mistake.wrong} of {mistake.tests}",
            f"{mistake.margin:.2f}",
        ]
        for mistake in run.mistakes[:_MOST_MISTAKES]
    ]
    note = (
        f"{len(run.mistakes):,} of {len(run.groups):,} test clips were wrong at least once. A clip "
        "is tested at each vocabulary size, in each fold that tests it."
    )
    has_margins = any(mistake.margin for mistake in run.mistakes)  # format 1 has none
    if has_margins:
        note += " The surest mistakes come first: check their labels."
    if len(run.mistakes) > len(rows):
        note += f" These are the first {len(rows)}; predictions.csv has all."
    header = ["Clip", "Label", "Taken for", "Times wrong", "Margin"][: 4 + has_margins]
    return Table("Misclassified clips", header, [row[: len(header)] for row in rows], [note])
