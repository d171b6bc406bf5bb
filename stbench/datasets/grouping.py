"""The groups and folds of a user's own clips, so that no source is on both sides of a fold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stbench.core.checks import check_choice, check_integer
from stbench.core.folds import deal_folds
from stbench.core.wording import counted, some
from stbench.datasets import protocols
from stbench.datasets.clips import Clip, Dataset, Fold
from stbench.datasets.manifest import Row
from stbench.datasets.sources import Sources, infer_sources
from stbench.errors import StbenchError

_MOST_LEFT_OUT = 50  # sources that stbench found itself; more are dealt into folds
_ADVICE = "If that is wrong, give each clip's group in a manifest."


@dataclass(frozen=True)
class Grouping:
    """`rule` is for clips with no given group: names, neighbours or none."""

    rule: str
    folds: int
    seed: int

    def __post_init__(self) -> None:
        check_choice("dataset.grouping", self.rule, ("names", "neighbours", "none"))
        check_integer("dataset.folds", self.folds, 2)
        check_integer("seed", self.seed, 0)

    def __call__(self, dataset: Dataset, rows: Sequence[Row], where: object) -> Dataset:
        """The dataset, whose clips are `rows`, with its groups, folds and protocol."""
        if rows[0].side and len({row.side for row in rows}) == 1:
            note = f"Every clip is in {rows[0].side}, so the split was not used."
            dataset = replace(dataset, notes=(*dataset.notes, note))
            rows = [replace(row, side=None) for row in rows]
        groups, noun, notes = self._groups(rows, dataset.clips)
        clips = tuple(replace(c, group=g) for c, g in zip(dataset.clips, groups, strict=True))
        if rows[0].side or rows[0].fold:
            protocol, folds = _given_folds(rows)
            notes += _across_folds(clips, folds, rows, noun, where)
        elif noun == "clip":
            folds = protocols.stratified(clips, self.folds, self.seed)
            protocol = f"stratified {len(folds)}-fold"
        elif noun == "run":
            folds = protocols.by_number(groups)
            protocol = f"{len(folds)} folds of neighbours in name order"
        elif noun == "group" or len(set(groups)) <= _MOST_LEFT_OUT:
            unit = noun if len(set(groups)) < len(clips) else "clip"
            protocol, folds = f"leave one {unit} out", protocols.leave_one_group_out(clips)
        else:
            truth = np.equal.outer([row.label for row in rows], dataset.classes)
            folds = protocols.by_number(
                deal_folds(truth, np.array(groups), self.folds, self.seed).tolist()
            )
            protocol = f"{len(folds)} folds that keep each {noun} whole"
        notes = [*dataset.notes, *notes]
        return replace(dataset, clips=clips, folds=folds, protocol=protocol, notes=tuple(notes))

    def _groups(
        self, rows: Sequence[Row], clips: Sequence[Clip]
    ) -> tuple[list[str], str, list[str]]:
        """Each clip's group, what such a group is called, and a note on the rule."""
        if rows[0].group:
            groups = [row.group or "" for row in rows]
            return groups, "group", _rule("The manifest gives {}", "group", groups, clips)
        names = {clip.path: row.path for row, clip in zip(rows, clips, strict=True)}
        videos, labels = [names[clip.path] for clip in clips], defaultdict(set)
        for video, row in zip(videos, rows, strict=True):
            labels[video].add(row.label)
        found = Sources(list(labels), False)
        if self.rule == "names":
            found = infer_sources(list(labels), list(labels.values()))
        keys = list(map(dict(zip(labels, found.names, strict=True)).__getitem__, videos))
        if found.is_told:
            notes = _rule("Names tell {}", "source", keys, clips)
            return keys, "source", [f"{note} {_ADVICE}" for note in notes]
        if any(row.span for row in rows):
            return videos, "video", _rule("The clips are parts of {}", "video", videos, clips)
        if self.rule == "none":
            note = "Clips are not grouped, so one person or scene may be on both sides of a fold."
            return [clip.name for clip in clips], "clip", [note]
        return self._runs(rows, clips, keys)

    def _runs(
        self, rows: Sequence[Row], clips: Sequence[Clip], keys: list[str]
    ) -> tuple[list[str], str, list[str]]:
        sides = [f"{row.label} {row.side}" if row.side else row.label for row in rows]
        runs = [f"run {n + 1}" for n in protocols.neighbour_runs(keys, sides, self.folds)]
        if rows[0].side or rows[0].fold:  # runs serve only the search for parameters
            tested, own = _tested_side(rows), zip(clips, runs, rows, strict=True)
            return [c.name if r.fold or r.side == tested else run for c, run, r in own], "run", []
        first = [clip.name for clip, run in zip(clips, runs, strict=True) if run == runs[0]]
        cause = (
            "Names tell no sources that can be left out"
            if self.rule == "names"
            else "Names are not read"
        )
        note = (
            f"{cause}, so neighbours in name order are tested together: for example, "
            f"{some(first, 3)}. If one person or scene appears in several such runs, the result "
            "is too high; give each clip's group in a manifest."
        )
        return runs, "run", [note]


def _rule(opening: str, noun: str, groups: list[str], clips: Sequence[Clip]) -> list[str]:
    """A note with the largest group as its example; none if every clip stands alone."""
    sizes = Counter(groups)
    ((largest, size),) = sizes.most_common(1)
    own = [clip.name for clip, group in zip(clips, groups, strict=True) if group == largest]
    note = (
        f"{opening.format(counted(len(sizes), noun))}: for example, {largest} has {some(own, 2)}."
    )
    return [note] * (size > 1)


def _tested_side(rows: Sequence[Row]) -> str:
    return "test" if any(row.side == "test" for row in rows) else "val"


def _given_folds(rows: Sequence[Row]) -> tuple[str, tuple[Fold, ...]]:
    if not rows[0].side:
        folds = protocols.by_number([row.fold for row in rows])
        everyone = set(range(len(rows)))
        given = tuple(Fold(fold.test, tuple(sorted(everyone - set(fold.test)))) for fold in folds)
        return f"the given {len(folds)} folds", given
    sides, tested = {row.side for row in rows}, _tested_side(rows)
    trained = (
        " and ".join(side for side in ("train", "val") if side in sides - {tested}) or "nothing"
    )
    folds = protocols.split([row.side == tested for row in rows])
    return f"the given split: learn from {trained}, test on {tested}", folds


def _across_folds(
    clips: Sequence[Clip], folds: Sequence[Fold], rows: Sequence[Row], noun: str, where: object
) -> list[str]:
    """Refuse a known group on both sides of the user's folds, and note a guessed one."""
    fold_of = {index: number for number, fold in enumerate(folds) for index in fold.test}
    firsts, split = dict[object, int](), dict[str, None]()
    for index, clip in enumerate(clips):
        for unit in (clip.group, *([] if noun == "group" else [clip.path])):
            if fold_of.get(first := firsts.setdefault(unit, index)) == fold_of.get(index):
                continue
            if noun != "source" or unit != clip.group:
                name = clip.group if noun == "group" else rows[index].path
                raise StbenchError(
                    f"{where}, {rows[first].line} and {rows[index].line}: {name} is in both train "
                    "and test, which would flatter the result; keep it on one side"
                )
            split[clip.group] = None
    return [
        f"These sources are on both sides, which may flatter the result: {some(list(split))}."
    ] * bool(split)
