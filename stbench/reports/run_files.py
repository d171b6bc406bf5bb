"""What a run prints, and the files that it writes beside results.json."""

from collections.abc import Iterator

from stbench.core.files import write_text
from stbench.evaluation.run import Run
from stbench.reports.page import run_page
from stbench.reports.run_tables import size_table, summary_table
from stbench.reports.table import as_markdown
from stbench.reports.text import csv_text
from stbench.reports.tidy import data_kind


def run_table(run: Run) -> str:
    """The run's result in Markdown."""
    return as_markdown([summary_table(run), size_table(run)])


def write_run_files(run: Run) -> None:
    write_text(run.folder / "predictions.csv", csv_text(_predictions(run)))
    write_text(run.folder / "table.md", run_table(run))
    write_text(run.folder / "report.html", run_page(run))


def _predictions(run: Run) -> Iterator[tuple[object, ...]]:
    yield "clip", "group", "fold", "size", "label", "predicted", "score", "data"
    tested, classes, marks = run.record["tested"], run.classes, data_kind([run])
    labels = ["|".join(classes[label] for label in own) for own in tested["labels"]]
    clips = list(zip(tested["clips"], tested["groups"], tested["folds"], labels, strict=True))
    for size in run.record["sizes"]:
        answers = zip(clips, size["predicted"], size["top_scores"], strict=True)
        for (clip, group, fold, label), answer, score in answers:
            yield clip, group, fold, size["size"], label, classes[answer], f"{score:.6g}", marks
