"""What all space-time detectors share: the scale grid, tiles, suppression and the budget."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Footage
from stbench.core.points import Points, join_points, make_points, shifted, strongest
from stbench.detectors.scales import check_scales_and_budget
from stbench.detectors.suppression import local_maxima
from stbench.kernels.filters import (
    Region,
    Scratch,
    Volume,
    blur,
    extent,
    grown,
    whole,
    within,
)

_STRETCH_VOXELS = 80_000_000  # a stretch stays uint8, so it can be longer than usual


@dataclass(frozen=True)
class ScaleSpaceDetector(ABC):
    """Strict local maxima of a saliency, at each pair of a spatial and a temporal scale.

    A clip keeps its strongest `budget` x frames points; all of them if `budget` is None.
    """

    sigmas: tuple[float, ...]
    taus: tuple[float, ...]
    threshold: float
    budget: float | None

    tile_voxels: ClassVar[int] = 4_000_000

    def __post_init__(self) -> None:
        check_scales_and_budget(self)
        check_number("detector.threshold", self.threshold)

    @abstractmethod
    def saliency(
        self, blurred: Volume, sigma: float, tau: float, region: Region, scratch: Scratch
    ) -> Volume:
        """The saliency in `region`, from frames that are already blurred at `sigma`."""

    @abstractmethod
    def reach(self, sigma: float, tau: float) -> tuple[int, int]:
        """How far `saliency` looks around a voxel, in frames and in pixels."""

    def at_density(self, density: float) -> Self:
        return replace(self, threshold=0, budget=density)

    def saliency_volume(self, frames: NDArray[Any], sigma: float, tau: float) -> Volume:
        """The saliency of frames that fit in memory."""
        return self.saliency(blur(frames, sigma), sigma, tau, whole(frames), Scratch())

    def __call__(self, footage: Footage) -> Points:
        frames = footage.shape[0]
        allowed = None if self.budget is None else math.ceil(self.budget * frames)
        in_time, in_space = self.reach(max(self.sigmas), max(self.taus))
        margins = (in_time + 1, in_space + 1, in_space + 1)
        found: list[Points] = []
        scratch, cut = Scratch(), self.threshold
        for stretch, core in footage.stretches(margins[0], _STRETCH_VOXELS):
            region = (core, *whole(stretch.frames)[1:])
            for tile in _tiles(region, margins, stretch.frames.shape, self.tile_voxels):
                points = join_points(list(self._detect(stretch.frames, tile, cut, scratch)))
                points = shifted(points, stretch.start)
                found.append(points[footage.is_foreground(points)])
                if allowed is not None and sum(map(len, found)) > 2 * allowed:
                    found = [strongest(join_points(found), allowed)]
                    # None weaker can stay.
                    cut = max(cut, 0.999 * float(found[0]["saliency"].min()))
        points = join_points(found)
        return strongest(points, len(points) if allowed is None else allowed)

    def _detect(
        self, frames: NDArray[Any], tile: Region, cut: float, scratch: Scratch
    ) -> Iterator[Points]:
        region = grown(tile, (1, 1, 1), frames.shape)  # suppression looks one voxel further
        for sigma in self.sigmas:
            in_time, in_space = self.reach(sigma, max(self.taus))
            outer = grown(region, (in_time, in_space, in_space), frames.shape)
            blurred = blur(frames, sigma, outer, scratch.by_rows("blurred", extent(outer)))
            for tau in self.taus:
                saliency = self.saliency(blurred, sigma, tau, within(region, outer), scratch)
                t, y, x = local_maxima(saliency, cut).T
                points = make_points(t, y, x, sigma, tau, saliency[t, y, x])
                yield shifted(points, *(side.start for side in region))


def _tiles(
    region: Region, margins: tuple[int, ...], shape: tuple[int, ...], voxels: int
) -> Iterator[Region]:
    """Boxes that tile the region and, with their margins, hold at most about `voxels` each."""
    sizes, counts = extent(region), [1, 1, 1]

    def padded(axis: int) -> int:
        return min(math.ceil(sizes[axis] / counts[axis]) + 2 * margins[axis], shape[axis])

    def slack(axis: int) -> float:
        return sizes[axis] / counts[axis] / (margins[axis] + 8)

    while math.prod(map(padded, range(3))) > voxels and max(map(slack, range(3))) > 1:
        counts[max(range(3), key=slack)] += 1
    cuts = (
        np.linspace(side.start, side.stop, count + 1).astype(int).tolist()
        for side, count in zip(region, counts, strict=True)
    )
    return product(*([slice(*ends) for ends in pairwise(edges)] for edges in cuts))
