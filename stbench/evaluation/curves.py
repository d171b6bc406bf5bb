"""Numeric sweeps as curves: a line for each of the other settings."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from stbench.errors import StbenchError
from stbench.evaluation.pools import Pool, find_pools
from stbench.evaluation.run import Run, grouped
from stbench.evaluation.settings import number

MEASURED = {"points_per_frame": "Points per frame", "seconds": "Seconds on one core"}

Lines = dict[str, list[tuple[float, Pool]]]
"""By name, each line's pools with their x, from left to right."""


def _sweeping(pools: Sequence[Pool], key: str) -> list[list[Pool]]:
    """The lines along which the setting takes several numbers."""
    lines = _lines(pools, key, key).values()
    return [[pool for _, pool in line] for line in lines if line[0][0] < line[-1][0]]


def swept_keys(pools: Sequence[Pool]) -> list[str]:
    """The settings that were swept over numbers, those with the longest line first."""
    keys = dict.fromkeys(key for pool in pools for key in pool.varied)
    lengths = {key: max(map(len, _sweeping(pools, key)), default=0) for key in keys}
    return sorted((key for key in keys if lengths[key]), key=lambda key: -lengths[key])


def find_sweeps(runs: Sequence[Run]) -> Iterator[tuple[str, list[Pool]]]:
    """Each swept key of each dataset, with only its own pools, named among themselves."""
    for pools in grouped(find_pools(runs), lambda pool: pool.dataset).values():
        for key in swept_keys(pools):
            own = [run for line in _sweeping(pools, key) for pool in line for run in pool.runs]
            yield key, find_pools(own)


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
