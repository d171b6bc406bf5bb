"""How many of a detector's points are found again after a known change to the clip."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree

from stbench.core.checks import check_integer, check_number
from stbench.core.footage import Frames
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.evaluation.repeatability import RANDOM, Trial
from stbench.inspection.changes import Change, Positions
from stbench.pipeline.features import Extraction

_BORDER = np.array([2, 4, 4])  # in (t, y, x); nearer the edge, a point is not counted


def matches(first: Positions, second: Positions) -> int:
    """The most pairs within a distance of 1, when no point may be in two pairs."""
    near = KDTree(first).sparse_distance_matrix(KDTree(second), 1, output_type="ndarray")
    graph = csr_array((np.ones(len(near)), (near["i"], near["j"])), (len(first), len(second)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())


def _ranked(
    detectors: Mapping[str, ScaleSpaceDetector], frames: NDArray[np.uint8]
) -> dict[str, Positions]:
    """All local maxima, strongest first; a threshold would leave detectors with unequal counts."""
    extraction, ranked = Extraction(lambda _: frames), {}
    unlimited = {name: detector.unlimited() for name, detector in detectors.items()}
    for name, detector in unlimited.items():
        points = extraction.points(detector, unlimited.values())
        points = points[np.argsort(-points["saliency"], kind="stable")]
        ranked[name] = np.stack([points[axis] for axis in "tyx"], 1).astype(float)
    return ranked


def _inside(positions: Positions, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    return ((positions >= _BORDER) & (positions < shape - _BORDER)).all(1)


@dataclass(frozen=True)
class Repeatability:
    """Compares the `density` x frames strongest points of a clip's first `frames` frames.

    A point is found again if its partner lies in the ellipsoid of `pixels` and `lag` around it.
    """

    density: float
    frames: int
    pixels: float
    lag: float
    seed: int

    def __post_init__(self) -> None:
        check_number("--density", self.density, 0.01, 100)
        check_integer("--frames", self.frames, 10)
        check_number("--pixels", self.pixels, 0.1, 50)
        check_number("--lag", self.lag, 0.1, 50)
        check_integer("seed", self.seed, 0)

    def __call__(
        self,
        name: str,
        video: Frames,
        detectors: Mapping[str, ScaleSpaceDetector],
        changes: Sequence[Change],
    ) -> Iterable[Trial]:
        frames: NDArray[Any] = video[0 : min(self.frames, video.shape[0])]
        rng, wanted = np.random.default_rng(self.seed), math.ceil(self.density * len(frames))
        originals = _ranked(detectors, frames)
        for change in changes:
            changed = change.apply(frames, rng)
            pairs = {
                key: (originals[key], change.backward(positions, frames.shape))
                for key, positions in _ranked(detectors, changed).items()
            }
            pairs[RANDOM] = tuple(rng.random((2, 20 * wanted + 100, 3)) * frames.shape)
            shapes = frames.shape, changed.shape
            visible = {
                key: [self._in_both(side, change, *shapes) for side in pair]
                for key, pair in pairs.items()
            }
            count = min(wanted, *(len(side) for pair in visible.values() for side in pair))
            found = {key: matches(a[:count], b[:count]) for key, (a, b) in visible.items()}
            yield Trial(clip=name, change=change.name, points=count, found=found)

    def _in_both(
        self, positions: Positions, change: Change, before: tuple[int, ...], after: tuple[int, ...]
    ) -> Positions:
        """The positions that both clips show, in units of the tolerance."""
        shown = _inside(positions, before) & _inside(change.forward(positions, before), after)
        return positions[shown] / (self.lag, self.pixels, self.pixels)
