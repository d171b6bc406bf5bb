"""Cutting a volume into boxes that are filtered one at a time."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from stbench.kernels.filters import Region, extent


def cut(side: slice, count: int) -> list[slice]:
    """Into so many parts of about equal length."""
    edges = np.linspace(side.start, side.stop, count + 1).astype(int).tolist()
    return [slice(*ends) for ends in pairwise(edges)]


def tiles(
    region: Region, margins: tuple[int, ...], shape: tuple[int, ...], voxels: int
) -> Iterator[Region]:
    """Boxes that tile the region and, with their margins, hold at most about `voxels` each."""
    sizes, counts = extent(region), [1, 1, 1]

    def padded(axis: int) -> int:
        is_halved = counts[axis] == 2 and sizes[axis] == shape[axis]  # then each has one margin
        margin = margins[axis] * (1 if is_halved else 2)
        return min(math.ceil(sizes[axis] / counts[axis]) + margin, shape[axis])

    def slack(axis: int) -> float:
        return sizes[axis] / counts[axis] / (margins[axis] + 8)

    while math.prod(map(padded, range(3))) > voxels and max(map(slack, range(3))) > 1:
        counts[max(range(3), key=slack)] += 1
    return product(*map(cut, region, counts))
