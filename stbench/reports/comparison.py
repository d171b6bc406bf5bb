"""The table of `stbench compare`."""

from collections.abc import Callable, Iterable
from statistics import fmean

from stbench.evaluation.comparison import OTHER_CLIPS, Comparison, Row
from stbench.evaluation.pools import Pool
from stbench.evaluation.run import figure_name, grouped
from stbench.reports.cells import (
    DIFFERENCE_HEADER,
    HOW_POOLED,
    WARNINGS,
    density,
    difference_cells,
    interval_text,
)
from stbench.reports.table import Table, in_column
from stbench.reports.text import percent

POOLED = "pooled"


def mean_of(row: Row, figure: str) -> float:
    return fmean(pool.estimate(figure).value for pool in row.pools)


def _shared(pools: Iterable[Pool]) -> list[str]:
    """The settings, not as in the papers, that all these pools have and their names lack."""
    first, *others = ([*pool.runs[0].settings(["detector"]), *_detector(pool)] for pool in pools)
    return [item for item in first if all(item in own for own in others)]


def _detector(pool: Pool) -> list[str]:
    run = pool.runs[0]
    return [f"detector={run.method}"] if run.part("method") == "bow" else []


def _notes(comparison: Comparison) -> list[str]:
    pools, rows = comparison.pools, comparison.rows
    runs = [run for pool in pools for run in pool.seeds]
    counts = {len(pool.seeds) for pool in pools}
    notes = [
        "In %: the figure, with a 95% interval that covers test clips but not seeds."
        if counts == {1}
        else "In %: the mean over seeds, with a 95% interval that covers test clips and seeds; sd "
        "is over seeds." + " A row with one seed covers clips alone." * (1 in counts)
    ]
    if any(row.difference for row in rows):
        notes.append(
            "Differences from the baseline are paired by clip. The p values are corrected for the "
            "tests on their dataset by Holm's method."
        )
    if len({row.baseline for row in rows} - {""}) > 1:
        notes.append("Each row is tested against the baseline that shares its other settings.")
    notes += [HOW_POOLED] * bool(comparison.pooled)
    if shared := _shared(pools):
        notes.append(f"Every row has: {', '.join(shared)}")
    datasets = grouped(pools, lambda pool: pool.dataset)
    for dataset, own in datasets.items():
        if extra := [
            s for s in _shared(own) if s not in shared and s.split("=")[0] not in own[0].varied
        ]:
            notes.append(f"{dataset} has: {', '.join(extra)}")
        seeds = [run for pool in own for run in pool.seeds]
        if len({run.record["dataset"]["fingerprint"] for run in seeds}) > 1:
            notes.append(
                f"On {dataset}, runs with different seeds are not on the same clips; each seed's "
                "clips are paired among themselves."
                if "synthetic" in seeds[0].marks
                else f"On {dataset}, the runs' folds or files differ; clips are paired by name."
            )
    if datasets.keys() - {pools[0].dataset} and not comparison.pooled:
        notes.append("Runs on different datasets are not on the same clips, and are not compared.")
    if any(row.verdict == OTHER_CLIPS for row in rows):
        notes.append(
            "A row that was not tested on the same clips as its baseline has no paired test. Give "
            "both the same seeds and protocol."
        )
    if len({run.record["versions"].get("code") for run in runs}) > 1:
        notes.append("The runs were made by different versions of stbench.")
    notes += [WARNINGS["leaking"]] * any(pool.leaking for pool in pools)
    return [note.rstrip(".") + "." for note in notes]


def comparison_table(comparison: Comparison) -> Table:
    figure, pools = comparison.figure, comparison.pools
    rows = [*comparison.rows, *comparison.pooled]
    metric = figure_name(figure) or " or ".join(grouped(pools, lambda pool: pool.runs[0].metric))
    datasets = list(grouped(pools, lambda pool: pool.dataset))

    def single(write: Callable[[Pool], str]) -> list[str]:
        return [*map(write, pools), *[""] * len(comparison.pooled)]

    def pooled_name(row: Row) -> str:
        names = [pool.dataset for pool in row.pools]
        return POOLED if len(names) == len(datasets) else f"{POOLED}: {' + '.join(names)}"

    tests = zip(*(difference_cells(row.difference) for row in rows), strict=True)
    columns = {
        "Dataset": [*(pool.dataset for pool in pools), *map(pooled_name, comparison.pooled)],
        "Setting": [row.pools[0].name() for row in rows],
        "Seeds": single(lambda pool: str(len(pool.seeds))),
        "Mean": [
            *(interval_text(pool.estimate(figure)) for pool in pools),
            *(percent(mean_of(row, figure)) for row in comparison.pooled),
        ],
        "sd": single(lambda pool: "" if (sd := pool.sd(figure)) is None else percent(sd)),
        "Points per frame": single(lambda pool: density(*pool.seeds)),
        **dict(zip(DIFFERENCE_HEADER, map(list, tests), strict=True)),
        "Verdict": [row.verdict for row in rows],
    }
    rivals_of = columns["Dataset"][: len(pools)]
    is_short = any(run.missed_density for pool in pools for run in pool.seeds)
    for name in ["Dataset", *["Points per frame"] * (not is_short)]:
        if len({*columns[name]} - {""}) < 2:  # worth a column only if it varies
            del columns[name]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return Table(
        f"{metric.capitalize()} on {', '.join(datasets)}",
        list(columns),
        [list(row) for row in zip(*columns.values(), strict=True)],
        _notes(comparison),
        rivals=in_column(list(columns).index("Mean"), rivals_of),
    )
