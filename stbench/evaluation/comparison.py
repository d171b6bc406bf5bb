"""Pools tested against a baseline: on each dataset, and over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from stbench.core.wording import some
from stbench.errors import StbenchError
from stbench.evaluation.pools import Pool, differing_keys, find_pools
from stbench.evaluation.run import Run, grouped
from stbench.evaluation.settings import parsed, written
from stbench.evaluation.statistics import Difference, corrected, difference, over_datasets

OTHER_CLIPS = "not the same clips"
NO_BASELINE = "no matching baseline"

Pair = tuple[Pool, Pool]


def are_paired(first: Pool, second: Pool) -> bool:
    return first.clips == second.clips and not first.disputed and not second.disputed


def mean_difference(pairs: Sequence[Pair], figure: str = "") -> Difference:
    """The first of each pair minus the second, as a mean over the pairs' datasets."""
    families: list[tuple[set[str], list[Difference]]] = []
    for first, second in pairs:
        clips = set(first.clips)
        gaps = [difference(first.estimate(figure), second.estimate(figure))]
        for family in [family for family in families if family[0] & clips]:
            families.remove(family)
            clips, gaps = clips | family[0], gaps + family[1]
        families.append((clips, gaps))
    return over_datasets([gaps for _, gaps in families])


@dataclass(frozen=True)
class Row:
    """One setting: on one dataset, or on each that it shares with its baseline."""

    pools: list[Pool]
    baseline: str  # its name
    difference: Difference | None
    verdict: str


@dataclass(frozen=True)
class Comparison:
    figure: str  # a key of the runs' figures, or empty for each one's headline
    rows: list[Row]
    pooled: list[Row]  # over datasets

    @property
    def pools(self) -> list[Pool]:
        return [row.pools[0] for row in self.rows]


def _matches(pool: Pool, word: str) -> bool:
    key, is_setting, value = word.partition("=")
    if any(Path(word) in (r.folder, *r.folder.parents) for r in pool.runs):
        return True
    if not is_setting:
        return word in {*map(written, pool.varied.values()), pool.runs[0].method}
    known = {"guidance": None, "protocol": None} | pool.settings | pool.runs[0].values
    return key in known and known[key] in (value, None if value == "none" else parsed(value))


def _baselines(pools: list[Pool], words: Sequence[str]) -> dict[Pool, Pool]:
    """Each pool's baseline. Of several that match, it is the one whose other settings it shares."""
    name = " ".join(words) or pools[0].name()
    candidates = [pool for pool in pools if pool.name() == name] or [
        pool for pool in pools if all(_matches(pool, word) for word in words)
    ]
    if not candidates:
        known = some(list(dict.fromkeys(f'"{pool.name()}"' for pool in pools)), 12)
        raise StbenchError(f"no run matches the baseline {name}. The rows are {known}.")
    names, baselines = {pool.name() for pool in candidates}, {}
    for own in grouped(pools, lambda pool: pool.dataset).values():
        bases = [pool for pool in own if pool.name() in names]
        others = differing_keys([base.varied for base in bases])
        for base, pool in product(bases, own):
            if all(pool.varied.get(key) == base.varied.get(key) for key in others):
                baselines[pool] = base
    return baselines


def _tested(pairs: dict[str, list[Pair]], figure: str) -> dict[str, Row]:
    gaps = corrected({name: mean_difference(own, figure) for name, own in pairs.items()})
    verdicts = {1: "better", -1: "worse", 0: "can't tell"}
    return {
        name: Row(
            [pool for pool, _ in own], own[0][1].name(), gaps[name], verdicts[gaps[name].sign]
        )
        for name, own in pairs.items()
    }


def compare_runs(runs: Sequence[Run], baseline: Sequence[str] = (), figure: str = "") -> Comparison:
    """With no `baseline`, it is the first run's setting."""
    pools = find_pools(runs)
    for pool in pools:
        if pool.disputed:
            raise StbenchError(
                f"{some([str(run.folder) for run in pool.disputed])} have the same settings and "
                "seed, but different results. Name only one of them."
            )
    baselines = _baselines(pools, baseline)
    pairs = [pair for pair in baselines.items() if pair[0] is not pair[1] and are_paired(*pair)]
    rows = []
    for dataset, own in grouped(pools, lambda pool: pool.dataset).items():
        tests = _tested({p[0].name(): [p] for p in pairs if p[0].dataset == dataset}, figure)
        for pool in own:
            base = baselines.get(pool)
            reason = NO_BASELINE if base is None else "baseline" if base is pool else OTHER_CLIPS
            rows.append(
                tests.get(pool.name(), Row([pool], base.name() if base else "", None, reason))
            )
    by_name = grouped(pairs, lambda pair: pair[0].name())
    pooled = _tested({name: own for name, own in by_name.items() if own[1:]}, figure)
    return Comparison(figure, rows, list(pooled.values()))
