"""The tables of the 2012 paper, and the detector by descriptor grid of Wang et al. 2009."""

from collections.abc import Iterable

from stbench.evaluation.run import PAPER_DATASETS, Run
from stbench.reports.cells import cell, density, grouped, metric_notes, score_text
from stbench.reports.published import PUBLISHED
from stbench.reports.table import Table

STRUCTURE = ("harris", "hessian", "klt")
MOTION = ("cuboids", "asym")
_FAMILIES = dict.fromkeys(STRUCTURE, "Structure-based") | dict.fromkeys(MOTION, "Motion-based")
_NO_FIGURE = "none"


def in_paper_order(detectors: Iterable[str]) -> list[str]:
    names = set(detectors)
    return [name for name in _FAMILIES if name in names] + sorted(names - _FAMILIES.keys())


def by_setting(runs: Iterable[Run]) -> dict[str, dict[str, list[Run]]]:
    """The runs by data and settings, then by detector."""
    rows = grouped(runs, lambda run: run.label(["detector"]))
    return {label: grouped(rows[label], lambda run: run.method) for label in sorted(rows)}


def _on(dataset: str, runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.follows_paper and run.record["dataset"]["name"] == dataset]


def _accuracy(run: Run) -> str:
    return score_text(run, "accuracy")


def _is_ranked(runs: Iterable[Run]) -> bool:
    return any(run.record["headline"] == "mean_average_precision" for run in runs)


def _measured_rows(runs: list[Run], detectors: list[str]) -> list[list[str]]:
    rows = []
    for label, own in by_setting(runs).items():
        cells = [own.get(name, []) for name in detectors]
        rows.append([label, *map(cell, cells)])
        if _is_ranked(next(iter(own.values()))):
            rows.append([f"{label}: accuracy", *(cell(same, _accuracy) for same in cells)])
    return rows


def _published_row(label: str, figures: dict[str, float], columns: Iterable[str]) -> list[str]:
    return [f"{label}: published", *(str(figures.get(name, _NO_FIGURE)) for name in columns)]


def table_1(runs: list[Run]) -> Table:
    published, rows, cautions = PUBLISHED["detectors"], [], []
    detectors = in_paper_order([*_FAMILIES, *(run.method for run in runs)])
    for dataset, title in PAPER_DATASETS.items():
        if own := _on(dataset, runs):
            rows += _measured_rows(own, detectors)
            rows.append(_published_row(title, published["figures"][dataset], detectors))
            cautions += [text for name, text in published["cautions"].items() if name == dataset]
        else:
            rows.append([title, *(cell([]) for _ in detectors)])
    others = [run for run in runs if not run.follows_paper]
    rows += _measured_rows(others, detectors)
    notes = metric_notes(runs)
    if len(others) < len(runs):
        notes += [f"Published figures are from {published['source']}.", *cautions]
    if others:
        notes.append(
            "The rows after Hollywood have other data or settings than the paper's, and cannot be "
            "set against its figures."
        )
    families = ["", *(_FAMILIES.get(name, "") for name in detectors)]
    return Table("Table 1. Detectors by dataset", ["Dataset", *detectors], rows, notes, families)


def table_2(runs: list[Run]) -> Table:
    published = PUBLISHED["methods"]
    ours = [run for run in runs if run.method == "asym" and run.follows_paper]
    rows = [
        _published_row(method, figures, PAPER_DATASETS)
        for method, figures in published["figures"].items()
    ]
    cells = [_on(dataset, ours) for dataset in PAPER_DATASETS]
    rows.append(["stbench, asym: measured", *map(cell, cells)])
    if _is_ranked(ours):
        rows.append(["stbench, asym: measured accuracy", *(cell(c, _accuracy) for c in cells)])
    notes = [
        *metric_notes(ours),
        f"Published figures are as quoted in {published['source']}.",
        *published["cautions"].values(),
    ]
    header = ["Method", *PAPER_DATASETS.values()]
    return Table("Table 2. Against published methods", header, rows if ours else [], notes)


def density_table(runs: list[Run]) -> Table:
    detectors = in_paper_order(run.method for run in runs)
    rows = [
        [label, *(cell(own.get(name, []), density) for name in detectors)]
        for label, own in by_setting(runs).items()
    ]
    note = "A detector may owe its score to the number of its points rather than to their places."
    return Table("Points per frame", ["Dataset", *detectors], rows, [note])


def descriptor_grids(runs: list[Run]) -> list[Table]:
    """A grid for each dataset and setting at which a descriptor other than 3D SIFT has run."""
    varied = ["detector", "descriptor", "descriptor.", "flow", "flow."]

    def descriptor(run: Run) -> str:
        shared = run.settings(varied)
        own = [item for item in run.settings(["detector", "descriptor"]) if item not in shared]
        return ", ".join([run.part("descriptor"), *own])

    tables = []
    for label, own in sorted(grouped(runs, lambda run: run.label(varied)).items()):
        if any(run.part("descriptor") != "sift3d" for run in own):
            columns = dict(sorted(grouped(own, descriptor).items()))
            rows = [
                [name, *(cell([r for r in same if r.method == name]) for same in columns.values())]
                for name in in_paper_order(run.method for run in own)
            ]
            title = f"Detectors by descriptor, after Wang et al. 2009: {label}"
            tables.append(Table(title, ["Detector", *columns], rows, metric_notes(own)))
    return tables
