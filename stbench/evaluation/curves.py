"""Numeric sweeps as curves: a line for each of the other settings."""

from collections.abc import Sequence
from operator import attrgetter

from stbench.errors import StbenchError
from stbench.evaluation.pools import Pool
from stbench.evaluation.run import grouped
from stbench.evaluation.settings import number

MEASURED = {"points_per_frame": "Points per frame", "seconds": "Seconds on one core"}

Lines = dict[str, list[tuple[float, Pool]]]
"""By name, each line's pools with their x, from left to right."""


def swept_keys(pools: Sequence[Pool]) -> list[str]:
    """The settings that take several numbers along some line, those with the most first."""

    def steps(key: str) -> int:
        return max(
            (len({x for x, _ in line}) for line in _lines(pools, key, key).values()), default=0
        )

    counts = {key: steps(key) for pool in pools for key in pool.varied}
    return sorted((key for key in counts if counts[key] > 1), key=lambda key: -counts[key])


def _lines(pools: Sequence[Pool], swept: str, x: str) -> Lines:
    places = [
        (pool.mean(attrgetter(x)) if x in MEASURED else number(pool.varied.get(x)), pool)
        for pool in pools
    ]
    points = [(at, pool) for at, pool in places if at is not None and not pool.disputed]
    lines = grouped(points, lambda point: point[1].name([swept]))
    return {name: sorted(line, key=lambda point: point[0]) for name, line in lines.items()}


def curves(pools: Sequence[Pool], x: str = "") -> tuple[str, dict[str, Lines]]:
    """The key of the x axis, and each dataset's lines. By default, x is the swept setting."""
    swept = swept_keys(pools)
    if (x := x or "".join(swept[:1])) not in (known := [*swept, *MEASURED]):
        cause = f"{x} was not swept over numbers" if x else "no setting was swept over numbers"
        raise StbenchError(f"{cause}, so there is no curve. Choose --x from: {', '.join(known)}.")
    along = x if x in swept else "".join(swept[:1])
    datasets = grouped(pools, lambda pool: pool.dataset)
    return x, {name: lines for name, own in datasets.items() if (lines := _lines(own, along, x))}
