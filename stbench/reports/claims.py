"""Detectors compared pair by pair, and what that says of the 2012 paper's two claims."""

from itertools import combinations, product

from stbench.evaluation.run import Run
from stbench.evaluation.statistics import ALPHA, difference, holm
from stbench.reports.cells import DIFFERENCE_HEADER, agree, difference_cells
from stbench.reports.detector_tables import MOTION, STRUCTURE, by_setting, in_paper_order
from stbench.reports.table import Table

Pair = tuple[str, str]


def _compare(runs: dict[str, Run]) -> tuple[list[list[str]], set[Pair]]:
    """A row for each pair, and the (winner, loser) of those whose difference is significant."""
    ranking = sorted(in_paper_order(runs), key=lambda name: -runs[name].headline.value)
    pairs = list(combinations(ranking, 2))
    gaps = [difference(runs[first].headline, runs[second].headline) for first, second in pairs]
    rows, wins = [], set()
    for pair, gap, p in zip(pairs, gaps, holm([gap.p for gap in gaps]), strict=True):
        if p < ALPHA:
            wins.add(pair)
        outcome = f"{pair[0]} is better" if p < ALPHA else "can't tell"
        rows.append([" minus ".join(pair), *difference_cells(gap, p), outcome])
    return rows, wins


def _verdict(claimed: list[Pair], wins: set[Pair], runs: dict[str, list[Run]]) -> str:
    if against := [f"{b} beats {a}" for a, b in claimed if (b, a) in wins]:
        return f"Contradicted: {', '.join(against)}."
    needed = in_paper_order(name for pair in claimed for name in pair)
    if missing := [name for name in needed if name not in runs]:
        return f"Can't tell: {', '.join(missing)} not run."
    if disputed := [name for name in needed if not agree(runs[name])]:
        return f"Can't tell: the runs of {', '.join(disputed)} disagree. Keep one of each."
    shown = f"{len(wins.intersection(claimed))} of {len(claimed)} differences are significant"
    return f"Supported: {shown}." if wins.issuperset(claimed) else f"Can't tell: {shown}."


def claim_tables(runs: list[Run]) -> list[Table]:
    """The verdicts, then the pairs of each dataset and setting that has several detectors."""
    verdicts, tables = [], []
    for label, own in by_setting(runs).items():
        if len(own) < 2:
            continue
        rows, wins = _compare({name: same[0] for name, same in own.items() if agree(same)})
        rivals = [*STRUCTURE, "cuboids", *own.keys() & {"dense"}]
        claims = list(product(MOTION, STRUCTURE)), [("asym", rival) for rival in rivals]
        verdicts.append([label, *(_verdict(claimed, wins, own) for claimed in claims)])
        notes = [
            "Differences are in points, on the same test clips. The p values are corrected for "
            f"the number of rows ({len(rows)}) by Holm's method; the intervals are not."
        ]
        if disputed := [name for name, same in own.items() if not agree(same)]:
            notes.append(f"Left out because their runs disagree: {', '.join(disputed)}.")
        header = ["Pair", *DIFFERENCE_HEADER, "Outcome"]
        tables.append(Table(f"Paired comparisons: {label}", header, rows, notes))
    notes = [
        "A claim is supported if every difference that it implies is significant at 5% after "
        "correction, and contradicted if one is significant the other way. The second claim "
        "includes dense sampling where that has run.",
        "A verdict holds for its row's data and settings alone.",
    ]
    header = ["Dataset", "Motion beats structure", "asym beats all"]
    return [Table("The 2012 paper's two claims", header, verdicts, notes), *tables]
