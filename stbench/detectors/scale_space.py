"""What all space-time detectors share: the scale grid, tiles, suppression and the budget."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Footage
from stbench.core.parts import Detector
from stbench.core.points import Points, join_points, make_points, strongest
from stbench.detectors.scales import check_scales_and_budget
from stbench.detectors.suppression import local_maxima
from stbench.kernels.filters import (
    Region,
    Scratch,
    Volume,
    blur,
    extent,
    grown,
    radius,
    whole,
    within,
)

_STRETCH_VOXELS = 80_000_000  # a stretch stays uint8, so it can be longer than usual
_MOST_SALIENCIES = 2  # that are computed together; each takes a tile's memory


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

    def saliencies(
        self,
        detectors: Sequence[Self],
        blurred: Volume,
        sigma: float,
        tau: float,
        region: Region,
        scratch: Scratch,
    ) -> list[Volume]:
        """The `saliency` of each of some detectors that have this one's `filters`."""
        return [self.saliency(blurred, sigma, tau, region, scratch)] * len(detectors)

    @property
    def filters(self) -> Hashable:
        """Detectors for which this is equal can share most of their work."""
        return self.unlimited()

    def unlimited(self) -> Self:
        return replace(self, threshold=0, budget=None)

    def at_density(self, density: float) -> Self:
        return replace(self, threshold=0, budget=density)

    def saliency_volume(self, frames: NDArray[Any], sigma: float, tau: float) -> Volume:
        """The saliency of frames that fit in memory."""
        return self.saliency(blur(frames, sigma), sigma, tau, whole(frames), Scratch())

    def __call__(self, footage: Footage) -> Points:
        return _scan_scales([self], footage)[self]


def companions(detector: Detector, others: Iterable[Detector]) -> list[ScaleSpaceDetector]:
    """Those of the others whose points cost little more when they are found with its own."""
    if not isinstance(detector, ScaleSpaceDetector):
        return []
    alike = [
        other
        for other in dict.fromkeys([detector, *others])
        if isinstance(other, ScaleSpaceDetector) and other.filters == detector.filters
    ]
    kinds = list(dict.fromkeys(other.unlimited() for other in alike))[:_MOST_SALIENCIES]
    return [other for other in alike[1:] if other.unlimited() in kinds]


def detect_with(
    detector: Detector, others: Iterable[Detector], footage: Footage
) -> dict[Detector, Points]:
    """The points of any detector, and of its companions among the others."""
    if group := companions(detector, others):
        return _scan_scales([cast(ScaleSpaceDetector, detector), *group], footage)
    return {detector: detector(footage)}


class _Strongest:
    """A detector's points so far. No point under `cut` can be among its last."""

    def __init__(self, detector: ScaleSpaceDetector, footage: Footage) -> None:
        budget, self._footage = detector.budget, footage
        self._allowed = math.inf if budget is None else math.ceil(budget * footage.shape[0])
        self._found: list[Points] = []
        self.kind, self.cut = detector.unlimited(), detector.threshold

    def add(self, points: Points) -> None:
        self._found.append(points[self._footage.is_foreground(points)])
        if self._allowed < math.inf and sum(map(len, self._found)) > 2 * self._allowed:
            self._found = [self.points()]
            self.cut = max(self.cut, 0.999 * float(self._found[0]["saliency"].min()))

    def points(self) -> Points:
        points = join_points(self._found)
        return strongest(points, int(min(len(points), self._allowed)))


def _scan_scales(
    detectors: Sequence[ScaleSpaceDetector], footage: Footage
) -> dict[Detector, Points]:
    first, scratch = detectors[0], Scratch()
    found = {detector: _Strongest(detector, footage) for detector in detectors}
    in_time, in_space = first.reach(max(first.sigmas), max(first.taus))
    margins = (in_time + 1, in_space + 1, in_space + 1)
    wide = in_space + 1 + radius(max(first.sigmas))
    for stretch, core in footage.stretches(margins[0], _STRETCH_VOXELS):
        region = (core, *whole(stretch.frames)[1:])
        for tile in _tiles(region, margins, stretch.frames.shape, first.tile_voxels):
            box = grown(tile, (margins[0], wide, wide), stretch.frames.shape)
            frames = np.ascontiguousarray(stretch.frames[box])  # quicker to read at each sigma
            corner = [stretch.start + box[0].start, box[1].start, box[2].start]
            _scan_tile(list(found.values()), frames, corner, within(tile, box), scratch)
    return {detector: own.points() for detector, own in found.items()}


def _scan_tile(
    found: list[_Strongest], frames: NDArray[Any], corner: list[int], tile: Region, scratch: Scratch
) -> None:
    """`corner` is the place of `frames` in the clip."""
    kinds = list(dict.fromkeys(own.kind for own in found))
    first, parts = kinds[0], {own: list[Points]() for own in found}
    region = grown(tile, (1, 1, 1), frames.shape)  # suppression looks one voxel further
    origin = np.add(corner, [side.start for side in region])[:, None]
    for sigma in first.sigmas:
        in_time, in_space = first.reach(sigma, max(first.taus))
        outer = grown(region, (in_time, in_space, in_space), frames.shape)
        blurred = blur(frames, sigma, outer, scratch.by_rows("blurred", extent(outer)))
        for tau in first.taus:
            volumes = first.saliencies(kinds, blurred, sigma, tau, within(region, outer), scratch)
            for own in found:
                saliency = volumes[kinds.index(own.kind)]
                places = local_maxima(saliency, own.cut).T
                t, y, x = places + origin
                parts[own].append(make_points(t, y, x, sigma, tau, saliency[tuple(places)]))
    for own in found:
        own.add(join_points(parts[own]))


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
