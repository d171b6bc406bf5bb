"""The gain from guidance: the same method with it and without."""

from collections.abc import Sequence
from dataclasses import dataclass

from stbench.evaluation.claims import is_pooled, pooled_label
from stbench.evaluation.comparison import Pair, are_paired, mean_difference
from stbench.evaluation.pools import Pool, find_pools
from stbench.evaluation.run import Run, agree, grouped
from stbench.evaluation.statistics import Difference, corrected


@dataclass(frozen=True)
class Match:
    """Runs on one dataset, with one seed, that differ only in guidance."""

    label: str
    plain: list[Run]
    guided: list[Run]

    @property
    def speed_ups(self) -> list[float]:
        return [
            plain.feature_seconds / max(guided.feature_seconds, 1e-9)
            for guided in self.guided
            for plain in self.plain
        ]


def _unnamed(run: Run, varied: Sequence[str]) -> list[str]:
    """The paper's own guidance goes without saying."""
    return [*varied, *["guidance"] * (run.part("guidance") == "saliency")]


def find_matches(runs: Sequence[Run], varied: Sequence[str]) -> list[Match]:
    """`varied` are the choices that change with guidance."""
    matches = []
    by_rest = grouped(runs, lambda run: run.label([*varied, "guidance", "guidance."]))
    for shared, own in sorted(by_rest.items()):
        plain = [run for run in own if run.part("guidance") == "none"]
        guided = [run for run in own if run not in plain]
        variants = grouped(guided, lambda run: run.label(_unnamed(run, varied)))
        matches += [Match(name, plain, same) for name, same in (variants or {shared: []}).items()]
    return matches


def single_pairs(matches: Sequence[Match]) -> dict[str, list[Pair]]:
    sound = [match for match in matches if agree(match.guided) and agree(match.plain)]
    return {match.label: [(Pool(match.guided), Pool(match.plain))] for match in sound}


def pooled_pairs(runs: Sequence[Run], varied: Sequence[str]) -> dict[str, list[Pair]]:
    """For each setting that has several seeds or datasets, the guided and the unguided pools."""

    def unguided(pool: Pool) -> str:
        keys = [
            key for key in pool.settings if key not in varied and not key.startswith("guidance")
        ]
        return str([pool.dataset, *((key, pool.settings[key]) for key in keys)])

    pools = find_pools(runs)
    plain = {unguided(pool): pool for pool in pools if "guidance" not in pool.settings}
    pairs = [
        (pool, base)
        for pool in pools
        if "guidance" in pool.settings
        and (base := plain.get(unguided(pool)))
        and are_paired(pool, base)
    ]
    return {
        pooled_label(
            [pool for pair in own for pool in pair], _unnamed(own[0][0].runs[0], varied)
        ): own
        for own in grouped(pairs, lambda pair: str(pair[0].settings)).values()
        if any(map(is_pooled, zip(*own, strict=True)))
    }


def gains(pairs: dict[str, list[Pair]]) -> dict[str, Difference]:
    return corrected({label: mean_difference(own) for label, own in pairs.items()})
