"""The tables that describe one run."""

from collections import Counter

import numpy as np

from stbench.core.wording import counted, some
from stbench.evaluation.run import Run
from stbench.reports.cells import HOW_TO_READ, density, score_text
from stbench.reports.table import Table
from stbench.reports.text import percent

_MOST_MISTAKES = 500
_FLAGS = {
    "without_points": "gave no points",
    "decoded_in_part": "decoded only in part",
    "without_kept_frame": "had no frame that guidance would keep, so all frames were kept",
}


def _flag_notes(run: Run) -> list[str]:
    return [
        f"{counted(len(names), 'clip')} {_FLAGS.get(flag, flag)}: {some(names)}."
        for flag, names in run.record["flagged"].items()
        if names
    ]


def summary_table(run: Run) -> Table:
    record, dataset = run.record, run.record["dataset"]
    header = ["Dataset", "Method", run.metric.capitalize()]
    row = [run.dataset, run.method, score_text(run)]
    if record["headline"] == "mean_average_precision":
        header.append("Accuracy")
        row.append(score_text(run, "accuracy"))
    groups, clips = int(run.groups.max()) + 1, len(set(record["tested"]["clips"]))
    notes = [
        HOW_TO_READ,
        f"Protocol: {dataset['protocol']}; {counted(clips, 'test clip')} in "
        + f"{counted(groups, 'group')} and " * (groups < clips)
        + f"{counted(dataset['n_folds'], 'fold')}.",
    ]
    if groups == 1 < clips:
        notes.append("With one test group, the interval resamples clips and holds for that group.")
    if run.part("guidance") != "none":
        notes.append(f"Guidance kept {record['frames_kept']:,} of {record['frames']:,} frames.")
    notes += [f"Note: {note}" for note in dataset["notes"]] + _flag_notes(run)
    row.append(density(run))
    return Table(run.name, [*header, "Points per frame"], [row], notes)


def size_table(run: Run) -> Table:
    keys = ["accuracy", "mean_class_accuracy"]
    if run.record["mean_average_precision"] is not None:
        keys.append("mean_average_precision")
    columns = {
        "Size": [str(size["size"]) for size in run.record["sizes"]],
        **{key.replace("_", " ").capitalize(): map(percent, run.size_figures(key)) for key in keys},
        "Errors": map(str, (~run.right).sum(1)),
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
    rows = []
    for name, clips, value in zip(run.classes, run.truth.sum(0), figures, strict=True):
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
    tested, wrong = run.record["tested"], (~run.right).sum(0)
    clips = np.argsort(-wrong, kind="stable")[: np.count_nonzero(wrong)]
    rows = []
    for clip in clips[:_MOST_MISTAKES]:
        answers = Counter(run.predicted[~run.right[:, clip], clip].tolist()).most_common()
        rows.append(
            [
                tested["clips"][clip],
                ", ".join(run.classes[label] for label in tested["labels"][clip]),
                ", ".join(run.classes[answer] for answer, _ in answers),
                f"{wrong[clip]} of {len(run.predicted)}",
            ]
        )
    note = f"{len(clips):,} of {len(wrong):,} test clips were wrong at one size or more."
    if len(clips) > len(rows):
        note += f" These are the worst {len(rows)}; predictions.csv has all."
    return Table("Misclassified clips", ["Clip", "Label", "Taken for", "Sizes wrong"], rows, [note])
