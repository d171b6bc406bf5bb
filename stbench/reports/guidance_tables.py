"""The exhibits of the 2016 paper: the same method with saliency guidance and without."""

from collections import Counter
from dataclasses import dataclass

from stbench.evaluation.run import Run
from stbench.evaluation.statistics import ALPHA, difference, holm
from stbench.reports.cells import (
    DIFFERENCE_HEADER,
    NOT_RUN,
    agree,
    cell,
    density,
    difference_cells,
    grouped,
    metric_notes,
)
from stbench.reports.published import PUBLISHED
from stbench.reports.table import Table
from stbench.reports.text import percent


@dataclass(frozen=True)
class _Match:
    """Runs that differ only in guidance."""

    label: str
    plain: list[Run]
    guided: list[Run]


def _matches(runs: list[Run], varied: list[str]) -> list[_Match]:
    def label(run: Run) -> str:
        return run.label([*varied, "guidance", "guidance."])

    matches = []
    for shared, own in sorted(grouped(runs, label).items()):
        plain = [run for run in own if run.part("guidance") == "none"]
        variants = grouped(
            (run for run in own if run not in plain),
            lambda run: run.label([*varied, *["guidance"] * (run.part("guidance") == "saliency")]),
        )
        matches += [_Match(name, plain, same) for name, same in (variants or {shared: []}).items()]
    return matches


def _gain_table(title: str, names: list[str], matches: list[_Match], notes: list[str]) -> Table:
    gains = {
        match.label: difference(match.guided[0].headline, match.plain[0].headline)
        for match in matches
        if agree(match.guided) and agree(match.plain)
    }
    corrected = dict(zip(gains, holm([gain.p for gain in gains.values()]), strict=True))
    rows = []
    for match in matches:
        if match.label in gains:
            gain, p = gains[match.label], corrected[match.label]
            outcome = "can't tell" if p >= ALPHA else "helps" if gain.value > 0 else "hurts"
            test = [*difference_cells(gain, p), outcome]
        else:
            test = ["", "", "", "runs disagree" if match.plain and match.guided else NOT_RUN]
        rows.append([match.label, cell(match.plain), cell(match.guided), *test])
    notes = [
        *metric_notes(run for match in matches for run in match.plain + match.guided),
        "The difference is guided minus unguided, on the same test clips. The p values are "
        f"corrected for the number of tests ({len(gains)}) by Holm's method; intervals are not.",
        *notes,
    ]
    return Table(title, ["Dataset", *names, *DIFFERENCE_HEADER, "Guidance"], rows, notes)


def _cost_table(title: str, names: list[str], matches: list[_Match], notes: list[str]) -> Table:
    def speed_up(match: _Match) -> str:
        if not match.plain:
            return NOT_RUN

        def ratios(run: Run) -> str:
            times = [
                plain.feature_seconds / max(run.feature_seconds, 1e-9) for plain in match.plain
            ]
            return " or ".join(dict.fromkeys(f"{ratio:.2f}" for ratio in times))

        return cell(match.guided, ratios)

    def kept(run: Run) -> str:
        return percent(run.record["frames_kept"] / run.record["frames"])

    def seconds(run: Run) -> str:
        return f"{run.feature_seconds:.1f}"

    rows = [
        [
            match.label,
            *(cell(runs, density) for runs in (match.plain, match.guided)),
            cell(match.guided, kept),
            *(cell(runs, seconds) for runs in (match.plain, match.guided)),
            speed_up(match),
        ]
        for match in matches
    ]
    header = ["Dataset", *names, "Frames kept, %", *names, "Speed-up"]
    families = ["", *["Points per frame"] * 2, "", *["Seconds"] * 2, ""]
    note = (
        "Seconds are those of one core for decoding, guidance, detection and description. A "
        "speed-up under 1 means that guidance costs more than it saves."
    )
    return Table(title, header, rows, [note, *notes], families)


def _class_table(match: _Match) -> Table:
    def row(name: str) -> list[str]:
        def counts(run: Run) -> Counter[str]:
            return Counter(run.record["class_counts"].get(name, {}))

        def ratio(runs: list[Run], part: str, whole: str) -> str:
            return cell(runs, lambda run: f"{counts(run)[part] / max(counts(run)[whole], 1):.1f}")

        return [
            name,
            *(ratio(runs, "points", "frames") for runs in (match.plain, match.guided)),
            *(ratio(match.guided, part, "clips") for part in ("frames", "frames_kept")),
        ]

    title = f"Points and frames by class (2016 paper, Tables 4 and 5): {match.label}"
    rows = [row(name) for run in match.guided[:1] for name in run.classes]
    families = ["", *["Points per frame"] * 2, *["Frames per clip"] * 2]
    return Table(title, ["Class", "SH", "SGSH", "All", "Kept"], rows, [], families)


def sgsh_tables(runs: list[Run]) -> list[Table]:
    published, names = PUBLISHED["guidance"], ["SH", "SGSH"]
    matches = _matches(runs, ["method"])
    comparable = {
        run.dataset: published["gains"][name]
        for run in runs
        if (name := run.record["dataset"]["name"]) in published["gains"]
        and not run.marks
        and run.settings(["method", "guidance"]) == ["flow=brox"]
    }
    gains = [
        f"Published gain on {dataset}: {gain} points ({published['source']})."
        for dataset, gain in comparable.items()
    ]
    speed = (
        f"Published: a speed-up of {published['speed_up']}, and {published['seconds_per_frame']} "
        f"seconds a frame, for another program on another machine ({published['source']})."
    )
    return [
        _gain_table("SGSH against SH (2016 paper, Table 1)", names, matches, gains),
        _cost_table("The cost of SGSH and SH", names, matches, [speed] if comparable else []),
        *map(_class_table, matches),
    ]


def guided_detector_tables(runs: list[Run]) -> list[Table]:
    names = ["Unguided", "Guided"]
    matches = [match for match in _matches(runs, []) if match.guided]
    return [
        _gain_table("Guidance in front of each detector", names, matches, []),
        _cost_table("The cost of guidance for each detector", names, matches, []),
    ]
