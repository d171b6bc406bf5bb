"""The tables of the 2012 paper's two claims, and of the paired comparisons behind them."""

from stbench.evaluation.claims import Evidence, pooled_evidence, single_evidence
from stbench.evaluation.run import Run
from stbench.reports.cells import DIFFERENCE_HEADER, HOW_POOLED, difference_cells, holm_note
from stbench.reports.detector_tables import fills_table_1
from stbench.reports.table import Table

_HOW_JUDGED = (
    "A claim is supported if every difference that it implies is significant at 5% after "
    "correction, and contradicted if one is significant the other way. The second claim "
    "includes dense sampling where that has run."
)


def _pair_table(title: str, evidence: Evidence) -> Table:
    rows = [
        [f"{a} minus {b}", *difference_cells(gap), f"{a} is better" if gap.sign else "can't tell"]
        for (a, b), gap in evidence.differences.items()
    ]
    notes = [holm_note(len(rows))]
    if evidence.disputed:
        notes.append(f"Left out because their runs disagree: {', '.join(evidence.disputed)}.")
    return Table(f"{title}: {evidence.label}", ["Pair", *DIFFERENCE_HEADER, "Outcome"], rows, notes)


def _verdict_table(title: str, found: list[Evidence], note: str) -> Table:
    header = ["Dataset", "Motion beats structure", "asym beats all"]
    return Table(title, header, [[own.label, *own.verdicts] for own in found], [_HOW_JUDGED, note])


def claim_tables(runs: list[Run]) -> list[Table]:
    single, pooled = single_evidence(runs), pooled_evidence(runs)
    judged = [own for own in single if fills_table_1(runs) or own.bears_on_claims]
    alone = "A verdict holds for its row's data and settings alone."
    return [
        _verdict_table("The 2012 paper's two claims", judged, alone),
        _verdict_table("Pooled verdicts on the two claims", pooled, HOW_POOLED),
        *(_pair_table("Pooled pairs", own) for own in pooled),
        *(_pair_table("Paired comparisons", own) for own in single),
    ]
