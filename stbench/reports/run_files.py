"""What a run prints, and the files that it writes beside results.json."""

from collections.abc import Iterator

from stbench.core.files import write_text
from stbench.evaluation.run import Run, TimelineRun
from stbench.reports.page import run_page
from stbench.reports.run_tables import class_table, size_table, summary_table
from stbench.reports.table import as_markdown
from stbench.reports.text import csv_text
from stbench.reports.tidy import data_kind


def run_table(run: Run) -> str:
    """The run's result in Markdown."""
    second = class_table if isinstance(run, TimelineRun) else size_table
    return as_markdown([summary_table(run), second(run)])


def write_run_files(run: Run) -> None:
    rows = _bouts(run) if isinstance(run, TimelineRun) else _predictions(run)
    write_text(run.folder / "predictions.csv", csv_text(rows))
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


def _bouts(run: TimelineRun) -> Iterator[tuple[object, ...]]:
    yield "path", "label", "start", "end", "group", "fold", "data"
    tested, marks = run.record["tested"], data_kind([run])
    for test, (clip, *place) in enumerate(
        zip(tested["clips"], tested["groups"], tested["folds"], strict=True)
    ):
        for start, end, label in run.events(test, "predicted"):
            yield clip, label, f"{start:.3f}", f"{end:.3f}", *place, marks
