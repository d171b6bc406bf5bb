"""What a run prints, and the files that it writes beside results.json."""

from collections.abc import Iterator
from pathlib import Path

from stbench.core.files import write_text
from stbench.experiment.record import Record
from stbench.reports.page import run_page
from stbench.reports.run import Run
from stbench.reports.run_tables import size_table, summary_table
from stbench.reports.table import as_markdown
from stbench.reports.text import csv_text


def run_table(record: Record) -> str:
    """The run's result in Markdown."""
    return _markdown(Run(record))


def write_run_files(record: Record, folder: Path) -> None:
    """Write predictions.csv, table.md and report.html."""
    run = Run(record, folder)
    write_text(folder / "predictions.csv", csv_text(_predictions(run)))
    write_text(folder / "table.md", _markdown(run))
    write_text(folder / "report.html", run_page(run))


def _markdown(run: Run) -> str:
    return as_markdown([summary_table(run), size_table(run)])


def _predictions(run: Run) -> Iterator[tuple[object, ...]]:
    yield "clip", "group", "fold", "size", "label", "predicted", "score", "data"
    tested, classes, marks = run.record["tested"], run.classes, " ".join(run.marks) or "real"
    labels = ["|".join(classes[label] for label in own) for own in tested["labels"]]
    clips = list(zip(tested["clips"], tested["groups"], tested["folds"], labels, strict=True))
    for size in run.record["sizes"]:
        answers = zip(clips, size["predicted"], size["top_scores"], strict=True)
        for (clip, group, fold, label), answer, score in answers:
            yield clip, group, fold, size["size"], label, classes[answer], f"{score:.6g}", marks
