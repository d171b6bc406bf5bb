"""The exhibits of the 2016 paper: the same method with guidance and without."""

from collections import Counter
from statistics import fmean

from stbench.evaluation.gains import Match, find_matches, gains, pooled_pairs, single_pairs
from stbench.evaluation.run import Run
from stbench.reports.cells import (
    DIFFERENCE_HEADER,
    HOW_POOLED,
    NOT_RUN,
    cell,
    density,
    difference_cells,
    holm_note,
    metric_notes,
)
from stbench.reports.published import PUBLISHED
from stbench.reports.table import Table, each_row
from stbench.reports.text import percent

_OUTCOMES = {1: "helps", -1: "hurts", 0: "can't tell"}


def _gain_table(title: str, names: list[str], rows: list[list[str]], notes: list[str]) -> Table:
    header = ["Dataset", *names, *DIFFERENCE_HEADER, "Guidance"]
    notes = [*notes, "The difference is guided minus unguided."]
    return Table(title, header, rows, notes, rivals=each_row([row[:3] for row in rows]))


def _single_table(title: str, names: list[str], matches: list[Match], notes: list[str]) -> Table:
    found, rows = gains(single_pairs(matches)), []
    for match in matches:
        gain = found.get(match.label)
        reason = "runs disagree" if match.plain and match.guided else NOT_RUN
        test = [*difference_cells(gain), _OUTCOMES[gain.sign] if gain else reason]
        rows.append([match.label, cell(match.plain), cell(match.guided), *test])
    runs = [run for match in matches for run in match.plain + match.guided]
    return _gain_table(title, names, rows, [*metric_notes(runs), *notes, holm_note(len(found))])


def _pooled_table(title: str, names: list[str], runs: list[Run], varied: list[str]) -> Table:
    pairs, rows = pooled_pairs(runs, varied), []
    for label, gain in gains(pairs).items():
        means = [fmean(pair[side].estimate().value for pair in pairs[label]) for side in (1, 0)]
        rows.append([label, *map(percent, means), *difference_cells(gain), _OUTCOMES[gain.sign]])
    return _gain_table(title, names, rows, [HOW_POOLED, holm_note(len(rows))])


def _cost_table(title: str, names: list[str], matches: list[Match], notes: list[str]) -> Table:
    def speed_up(match: Match) -> str:
        return " or ".join(dict.fromkeys(f"{ratio:.2f}" for ratio in match.speed_ups)) or NOT_RUN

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


def _class_table(match: Match) -> Table:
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
    matches = find_matches(runs, ["method"])
    comparable = {
        run.dataset: published["gains"][name]
        for run in runs
        if (name := run.record["dataset"]["name"]) in published["gains"]
        and not run.marks
        and run.part("guidance") in ("none", "saliency")
        and run.settings(["method", "guidance"]) == ["flow=brox"]
    }
    quoted = [
        f"Published gain on {dataset}: {gain} points ({published['source']})."
        for dataset, gain in comparable.items()
    ]
    speed = (
        f"Published: a speed-up of {published['speed_up']}, and {published['seconds_per_frame']} "
        f"seconds a frame, for another program on another machine ({published['source']})."
    )
    return [
        _single_table("SGSH against SH (2016 paper, Table 1)", names, matches, quoted),
        _pooled_table("Pooled gain of SGSH over SH", names, runs, ["method"]),
        _cost_table("The cost of SGSH and SH", names, matches, [speed] if comparable else []),
        *map(_class_table, matches),
    ]


def guided_detector_tables(runs: list[Run]) -> list[Table]:
    names = ["Unguided", "Guided"]
    matches = [match for match in find_matches(runs, []) if match.guided]
    return [
        _single_table("Guidance in front of each detector", names, matches, []),
        _pooled_table("Pooled gain from guidance for each detector", names, runs, []),
        _cost_table("The cost of guidance for each detector", names, matches, []),
    ]
