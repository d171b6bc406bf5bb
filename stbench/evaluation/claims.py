"""The 2012 paper's two claims, judged by comparing its detectors pair by pair."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from statistics import fmean

from stbench.evaluation.comparison import are_paired, mean_difference
from stbench.evaluation.pools import Pool, find_pools
from stbench.evaluation.run import Run, grouped
from stbench.evaluation.statistics import Difference, corrected

STRUCTURE = ("harris", "hessian", "klt")
MOTION = ("cuboids", "asym")
_FIVE = STRUCTURE + MOTION


def in_paper_order(detectors: Iterable[str]) -> list[str]:
    names = set(detectors)
    return [name for name in _FIVE if name in names] + sorted(names.difference(_FIVE))


def by_setting(runs: Iterable[Run]) -> dict[str, dict[str, list[Run]]]:
    """The runs by data and settings, then by detector."""
    rows = grouped(runs, lambda run: run.label(["detector"]))
    return {label: grouped(rows[label], lambda run: run.method) for label in sorted(rows)}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Detectors at one setting, each with a pool on each of the same datasets."""

    label: str
    detectors: dict[str, list[Pool]]

    @property
    def disputed(self) -> list[str]:
        names = in_paper_order(self.detectors)
        return [name for name in names if any(pool.disputed for pool in self.detectors[name])]

    @cached_property
    def differences(self) -> dict[tuple[str, str], Difference]:
        """For each pair, the higher one minus the lower."""
        own = self.detectors
        ranking = in_paper_order(own.keys() - self.disputed)
        ranking.sort(key=lambda name: -fmean(pool.estimate().value for pool in own[name]))
        pairs = {
            (a, b): list(zip(own[a], own[b], strict=True)) for a, b in combinations(ranking, 2)
        }
        return corrected({names: mean_difference(pools) for names, pools in pairs.items()})

    @property
    def verdicts(self) -> list[str]:
        """On "motion beats structure", and on "asym beats all"."""
        rivals = [*STRUCTURE, "cuboids", *self.detectors.keys() & {"dense"}]
        claims = list(product(MOTION, STRUCTURE)), [("asym", rival) for rival in rivals]
        return list(map(self._verdict, claims))

    @property
    def bears_on_claims(self) -> bool:
        """Whether all five detectors have run, or some that have contradict a claim."""
        is_whole = self.detectors.keys() >= set(_FIVE)
        return is_whole or any(text.startswith("Contradicted") for text in self.verdicts)

    def _verdict(self, claimed: list[tuple[str, str]]) -> str:
        wins = {pair for pair, gap in self.differences.items() if gap.sign}
        if against := [f"{b} beats {a}" for a, b in claimed if (b, a) in wins]:
            return f"Contradicted: {', '.join(against)}."
        needed = in_paper_order(name for pair in claimed for name in pair)
        if missing := [name for name in needed if name not in self.detectors]:
            return f"Can't tell: {', '.join(missing)} not run."
        if disputed := [name for name in self.disputed if name in needed]:
            return f"Can't tell: the runs of {', '.join(disputed)} disagree. Keep one of each."
        shown = f"{len(wins.intersection(claimed))} of {len(claimed)} differences are significant"
        return f"Supported: {shown}." if wins.issuperset(claimed) else f"Can't tell: {shown}."


def single_evidence(runs: Sequence[Run]) -> list[Evidence]:
    """For each dataset, seed and setting that has several detectors."""
    return [
        Evidence(label, {name: [Pool(same)] for name, same in own.items()})
        for label, own in by_setting(runs).items()
        if len(own) > 1
    ]


def pooled_label(pools: Sequence[Pool], without: Sequence[str]) -> str:
    """The datasets, seeds and settings behind a pooled verdict, but for the choices `without`."""
    counts = sorted({len(pool.seeds) for pool in pools})
    seeds = f"{' or '.join(map(str, counts))} seed{'s' * (counts != [1])}"
    datasets = " + ".join(dict.fromkeys(pool.dataset for pool in pools))
    first = pools[0]
    shared = [s for s in first.runs[0].settings(without) if s.split("=")[0] in first.settings]
    return ", ".join([datasets, seeds, *shared, *["LEAKING"] * first.leaking])


def is_pooled(pools: Sequence[Pool]) -> bool:
    return len(pools) > 1 or any(len(pool.seeds) > 1 for pool in pools)


def pooled_evidence(runs: Sequence[Run]) -> list[Evidence]:
    """For each setting, over its seeds and the datasets where all five detectors have run."""
    found = []
    settings = grouped(find_pools(runs), lambda pool: str(pool.settings | {"detector": ""}))
    for own in settings.values():
        datasets = []
        for pools in grouped(own, lambda pool: pool.dataset).values():
            named = {pool.runs[0].method: pool for pool in pools}
            paired = {n: p for n, p in named.items() if are_paired(p, named.get("asym", p))}
            datasets += [paired] * (paired.keys() >= set(_FIVE))
        names = in_paper_order(set.intersection(*map(set, datasets or [{}])))
        detectors = {name: [dataset[name] for dataset in datasets] for name in names}
        if any(map(is_pooled, detectors.values())):
            everything = [pool for pools in detectors.values() for pool in pools]
            found.append(Evidence(pooled_label(everything, ["detector"]), detectors))
    return found
