"""The tables of the 2012 paper, and the detector by descriptor grid of Wang et al. 2009."""

from collections.abc import Iterable
from functools import partial

from stbench.evaluation.claims import MOTION, STRUCTURE, by_setting, in_paper_order
from stbench.evaluation.run import PAPER_DATASETS, Run, figure_name, grouped
from stbench.reports.cells import cell, density, metric_notes, other_figures, score_text
from stbench.reports.published import PUBLISHED
from stbench.reports.table import Table, each_row

_FAMILIES = dict.fromkeys(STRUCTURE, "Structure-based") | dict.fromkeys(MOTION, "Motion-based")
_NO_FIGURE = "none"


def fills_table_1(runs: Iterable[Run]) -> bool:
    """Whether an experiment asked for the paper's table, so that its gaps are worth showing."""
    return any(run.part("experiment") in ("table1", "table2") for run in runs)


def _on(dataset: str, runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.follows_paper and run.record["dataset"]["name"] == dataset]


def _figure_rows(label: str, cells: list[list[Run]]) -> list[list[str]]:
    """The headline's row, and one for each figure that stands beside it."""
    rows = [[label, *map(cell, cells)]]
    for key in dict.fromkeys(key for same in cells for run in same for key in other_figures(run)):
        rows.append(
            [f"{label}: {figure_name(key)}", *(cell(same, partial(_figure, key)) for same in cells)]
        )
    return rows


def _figure(key: str, run: Run) -> str:
    return score_text(run, key) if key in run.figures else _NO_FIGURE


def _measured_rows(runs: list[Run], detectors: list[str]) -> list[list[str]]:
    return [
        row
        for label, own in by_setting(runs).items()
        for row in _figure_rows(label, [own.get(name, []) for name in detectors])
    ]


def _published_row(label: str, figures: dict[str, float], columns: Iterable[str]) -> list[str]:
    return [f"{label}: published", *(str(figures.get(name, _NO_FIGURE)) for name in columns)]


def table_1(runs: list[Run]) -> Table:
    published, rows, cautions = PUBLISHED["detectors"], [], []
    is_whole = fills_table_1(runs)
    detectors = in_paper_order([*(_FAMILIES if is_whole else ()), *(run.method for run in runs)])
    for dataset, title in PAPER_DATASETS.items():
        if own := _on(dataset, runs):
            rows += _measured_rows(own, detectors)
            rows.append(_published_row(title, published["figures"][dataset], detectors))
            cautions += [text for name, text in published["cautions"].items() if name == dataset]
        elif is_whole:
            rows.append([title, *(cell([]) for _ in detectors)])
    others = [run for run in runs if not run.follows_paper]
    rows += _measured_rows(others, detectors)
    notes = metric_notes(runs)
    if len(others) < len(runs):
        notes += [f"Published figures are from {published['source']}.", *cautions]
    if others:
        notes.append(
            "Rows with other data or settings than the paper's cannot be set against its figures."
        )
    families = ["", *(_FAMILIES.get(name, "") for name in detectors)]
    header = ["Dataset", *detectors]
    rivals = each_row(rows)
    return Table("Table 1. Detectors by dataset", header, rows, notes, families, rivals)


def table_2(runs: list[Run]) -> Table:
    published = PUBLISHED["methods"]
    ours = [run for run in runs if run.method == "asym" and run.follows_paper]
    rows = [
        _published_row(method, figures, PAPER_DATASETS)
        for method, figures in published["figures"].items()
    ]
    seeds = grouped(ours, lambda run: run.seed)
    for seed, own in seeds.items():
        label = "stbench, asym" + f", seed {seed}" * (len(seeds) > 1)
        rows += _figure_rows(f"{label}: measured", [_on(name, own) for name in PAPER_DATASETS])
    rivals = [  # Hollywood's figures are of different kinds
        [(row, column) for row in range(len(rows))]
        for column, dataset in enumerate(PAPER_DATASETS, 1)
        if dataset not in published["cautions"]
    ]
    notes = [
        *metric_notes(ours),
        f"Published figures are as quoted in {published['source']}.",
        *published["cautions"].values(),
    ]
    header = ["Method", *PAPER_DATASETS.values()]
    return Table(
        "Table 2. Against published methods", header, rows if ours else [], notes, [], rivals
    )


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
            header, rivals = ["Detector", *columns], [[at for row in each_row(rows) for at in row]]
            tables.append(Table(title, header, rows, metric_notes(own), rivals=rivals))
    return tables
