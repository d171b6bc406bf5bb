"""What all space-time detectors share: the scale grid, suppression and the budget."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.clock import work_seconds
from stbench.core.footage import Footage, Stretch
from stbench.core.parts import Detector
from stbench.core.points import Points, join_points, make_points, shifted, strongest
from stbench.detectors.scales import check_scales_and_budget
from stbench.detectors.suppression import local_maxima
from stbench.detectors.tiles import tiles
from stbench.kernels.filters import (
    Region,
    Scratch,
    Volume,
    blur,
    borrowed_scratch,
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
    most_threads: ClassVar[int] = 8  # each holds a tile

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
    ) -> list[tuple[Volume, float]]:
        """For each of some detectors with these `filters`: its saliency, and its own seconds."""
        return [(self.saliency(blurred, sigma, tau, region, scratch), 0)] * len(detectors)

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
        return _scan_scales([self], footage)[self].points


class Found(NamedTuple):
    points: Points
    seconds_for_others: float = 0  # that were spent on its companions alone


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
) -> dict[Detector, Found]:
    """The points of any detector, and of its companions among the others."""
    if group := companions(detector, others):
        return _scan_scales([cast(ScaleSpaceDetector, detector), *group], footage)
    return {detector: Found(detector(footage))}


class _Strongest:
    """A detector's points so far. No point under `cut` can be among its last."""

    def __init__(self, detector: ScaleSpaceDetector, footage: Footage) -> None:
        budget, self._footage = detector.budget, footage
        self._allowed = math.inf if budget is None else math.ceil(budget * footage.shape[0])
        self._found: list[Points] = []
        self.kind, self.cut, self.seconds_for_others = detector.unlimited(), detector.threshold, 0.0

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
) -> dict[Detector, Found]:
    """Tiles go to as many threads as OpenCV may use, which in a worker is one."""
    first, found = detectors[0], [_Strongest(detector, footage) for detector in detectors]
    in_time, in_space = first.reach(max(first.sigmas), max(first.taus))
    margins = (in_time + 1, in_space + 1, in_space + 1)
    threads = min(cv2.getNumThreads(), first.most_threads)
    with borrowed_scratch() as scratch, ThreadPoolExecutor(threads) as pool:
        for stretch, core in footage.stretches(margins[0], _STRETCH_VOXELS):
            region = (core, *whole(stretch.frames)[1:])
            boxes = tiles(region, margins, stretch.frames.shape, first.tile_voxels)
            scan = partial(_scan_tile, found, stretch, scratch)
            for parts in pool.map(scan, boxes) if threads > 1 else map(scan, boxes):
                for own, points in zip(found, parts, strict=True):
                    own.add(points)
    return {
        detector: Found(own.points(), own.seconds_for_others)
        for detector, own in zip(detectors, found, strict=True)
    }


def _scan_tile(
    found: list[_Strongest], stretch: Stretch, scratch: Scratch, tile: Region
) -> list[Points]:
    kinds = list(dict.fromkeys(own.kind for own in found))
    first, parts = kinds[0], [list[Points]() for _ in found]
    tile = grown(tile, (1, 1, 1), stretch.frames.shape)  # suppression looks one voxel further
    in_time, in_space = first.reach(max(first.sigmas), max(first.taus))
    wide = in_space + radius(max(first.sigmas))
    box = grown(tile, (in_time, wide, wide), stretch.frames.shape)
    frames, region = np.ascontiguousarray(stretch.frames[box]), within(tile, box)  # read often
    for sigma in first.sigmas:
        in_time, in_space = first.reach(sigma, max(first.taus))
        outer = grown(region, (in_time, in_space, in_space), frames.shape)
        blurred = blur(frames, sigma, outer, scratch.by_rows("blurred", extent(outer)))
        for tau in first.taus:
            volumes = first.saliencies(kinds, blurred, sigma, tau, within(region, outer), scratch)
            for own, part in zip(found, parts, strict=True):
                (saliency, seconds), started = volumes[kinds.index(own.kind)], work_seconds()
                t, y, x = local_maxima(saliency, own.cut).T
                part.append(make_points(t, y, x, sigma, tau, saliency[t, y, x]))
                own.seconds_for_others += sum(spent for _, spent in volumes) - seconds
                for other in found:
                    other.seconds_for_others += (work_seconds() - started) * (other is not own)
    corner = stretch.start + tile[0].start, tile[1].start, tile[2].start
    return [shifted(join_points(part), *corner) for part in parts]
