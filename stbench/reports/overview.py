"""All the tables that a set of runs fills."""

from stbench.evaluation.run import SGSH_METHODS, Run, TimelineRun, figure_name, grouped
from stbench.evaluation.segmentation import FIGURES
from stbench.reports.cells import density, metric_notes, score_text
from stbench.reports.claims import claim_tables
from stbench.reports.detector_tables import density_table, descriptor_grids, table_1, table_2
from stbench.reports.guidance_tables import guided_detector_tables, sgsh_tables
from stbench.reports.table import Table, in_column
from stbench.reports.text import percent


def all_tables(runs: list[Run]) -> list[Table]:
    """Each run has a place in one of the comparisons, and a row in the last table."""
    timelines: list[Run] = [run for run in runs if isinstance(run, TimelineRun)]
    of_clips = [run for run in runs if run not in timelines]
    bow = [run for run in of_clips if run.part("method") == "bow"]
    sgsh = [run for run in of_clips if run.part("method") in SGSH_METHODS]
    others = [run for run in of_clips if run not in bow and run not in sgsh]
    unguided = [run for run in bow if run.part("guidance") == "none"]
    sift = [run for run in unguided if run.part("descriptor") == "sift3d"]
    paper = [table_1(sift), table_2(sift), density_table(sift), *claim_tables(sift)] if sift else []
    tables = [
        *paper,
        *sgsh_tables(sgsh),
        *guided_detector_tables(bow),
        *descriptor_grids(unguided),
        _other_methods(others),
        _recordings(timelines),
        _index(runs),
    ]
    return [table for table in tables if table.rows]


def _other_methods(runs: list[Run]) -> Table:
    runs = sorted(runs, key=lambda run: run.name)
    rows = [
        [
            str(run.number),
            run.method,
            run.label(["method"]),
            score_text(run),
            f"{round(run.errors[0].mean(), 1):g} of {run.errors[1]:,}",
            f"{run.record['frames'] / max(run.feature_seconds, 1e-9):.0f}",
        ]
        for run in runs
    ]
    header = ["Run", "Method", "Dataset", "Figure", "Errors", "Frames/s"]
    rivals = in_column(3, [run.dataset for run in runs])
    speed = "Frames/s is that of one core for decoding, guidance, detection and description."
    return Table("Other methods", header, rows, [*metric_notes(runs), speed], rivals=rivals)


def _recordings(runs: list[Run]) -> Table:
    rows = [
        [str(run.number), run.method, run.label(["method"]), *(score_text(run, k) for k in FIGURES)]
        for run in runs
    ]
    header = ["Run", "Method", "Dataset", *(figure_name(key).capitalize() for key in FIGURES)]
    rivals = in_column(3, [run.dataset for run in runs])
    return Table("Long recordings", header, rows, ["In %, with 95% intervals."], rivals=rivals)


def _index(runs: list[Run]) -> Table:
    rows = [
        [
            str(run.number),
            run.name,
            *map(percent, (run.headline.value, *run.headline.interval)),
            density(run),
            f"{run.seconds:.1f}",
            str(len(set().union(*run.record["flagged"].values()))),
            str(run.folder),
        ]
        for run in runs
    ]
    header = ["Run", "What", "Figure", "Low", "High", "Points per frame", "Seconds", "Flagged"]
    notes = [
        "Low and High bound the 95% interval. Seconds are those of one core for all stages. "
        "Flagged counts the clips with no points, no kept frame or a damaged end.",
        *dict.fromkeys(
            f"{run.dataset}: {note}" for run in runs for note in run.record["dataset"]["notes"]
        ),
    ]
    by_code = grouped(runs, lambda run: run.record["versions"].get("code", ""))
    if len(by_code) > 1:
        sets = "; ".join(", ".join(str(run.number) for run in same) for same in by_code.values())
        notes.append(f"These sets of runs were made by different versions of the code: {sets}.")
    return Table("All runs", [*header, "Folder"], rows, notes)
