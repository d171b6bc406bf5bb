"""The image saliency of Margolin, Tal and Zelnik-Manor (2013): distinct pattern and colour."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from stbench.core.checks import check_choice, check_integer, check_number
from stbench.core.footage import as_floats
from stbench.guidance.holes import fill_holes
from stbench.guidance.patches import distinctness
from stbench.guidance.superpixels import statistics, superpixels
from stbench.kernels.large_frames import within_memory

Floats = NDArray[np.float32]

_SIZES = ((1.0, 3), (0.5, 2), (0.25, 1))  # with their weights
_COLOURS = 256  # compared with all others at once
_FLAT = 2.0  # a Lab channel that spans less than this holds only rounding noise
_CENTRE_WEIGHT = 5.0  # against each level set's weight, which is its level


@dataclass(frozen=True)
class Margolin:
    """Saliency = pattern distinctness x colour distinctness x a Gaussian prior, frame by frame."""

    region: int
    prior: str
    spread: float
    side: int | None

    def __post_init__(self) -> None:
        check_integer("guidance.saliency.region", self.region, 4, 1000)
        check_choice("guidance.saliency.prior", self.prior, ("centre", "level_sets"))
        check_number("guidance.saliency.spread", self.spread, 0.01)
        if self.side is not None:
            check_integer("guidance.saliency.side", self.side, 16, 4096)

    def __call__(self, frames: NDArray[Any]) -> Floats:
        maps = np.empty(frames.shape[:3], np.float32)
        for out, frame in zip(maps, frames, strict=True):
            out[:] = cv2.resize(self._of_image(self._lab(frame)), out.shape[::-1])
        return maps

    def _lab(self, frame: NDArray[Any]) -> Floats:
        image = as_floats(within_memory(frame))
        if self.side is not None:
            image = _scaled(image, self.side / max(image.shape[:2]))
        if image.ndim == 2:
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        return cv2.cvtColor(image, cv2.COLOR_BGR2Lab)

    def _of_image(self, lab: Floats) -> Floats:
        pattern, colour = np.zeros((2, *lab.shape[:2]), np.float32)
        for size, weight in _SIZES:
            planes = np.ascontiguousarray(_scaled(lab, size).transpose(2, 0, 1))
            cues = pattern_and_colour(planes, superpixels(planes, self.region))
            for total, cue in zip((pattern, colour), cues, strict=True):
                total += weight * cv2.resize(cue, total.shape[::-1])
        distinct = normalise(normalise(pattern) * normalise(colour))
        return normalise(distinct * self._prior(distinct))

    def _prior(self, distinct: Floats) -> Floats:
        height, width = distinct.shape
        gaussians = [((height - 1) / 2, (width - 1) / 2, _CENTRE_WEIGHT)]
        if self.prior == "level_sets":
            for level in np.arange(1, 10) / 10:
                mass = cv2.moments(cv2.threshold(distinct, level, 0, cv2.THRESH_TOZERO)[1])
                if mass["m00"] > 0:
                    gaussians.append((mass["m01"] / mass["m00"], mass["m10"] / mass["m00"], level))
        y, x, weights = np.array(gaussians).T
        down, across = (
            np.exp(-0.5 * ((np.arange(size)[:, None] - centres) / (self.spread * size)) ** 2)
            for size, centres in ((height, y), (width, x))
        )
        return ((down * weights) @ across.T).astype(np.float32)


def pattern_and_colour(lab: Floats, labels: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Both cues at one size, from Lab planes (3, y, x) and their superpixels."""
    areas, means, variances = statistics(lab, labels)
    used = np.flatnonzero(areas)
    pattern, varied = np.zeros(labels.shape, np.float32), np.ptp(lab, (1, 2)) >= _FLAT
    for channel in np.flatnonzero(varied):
        by_variance = used[np.argsort(-variances[used, channel], kind="stable")]
        busiest = np.zeros(len(areas), bool)
        busiest[by_variance[: math.ceil(len(used) / 4)]] = True
        pattern += normalise(distinctness(lab[channel], busiest.take(labels)))
    colours, distances = means[used] * varied, np.zeros(len(areas), np.float32)
    for start in range(0, len(used), _COLOURS):
        some = slice(start, start + _COLOURS)
        distances[used[some]] = cdist(colours[some], colours).sum(1)
    return normalise(fill_holes(pattern)), normalise(distances.take(labels))


def normalise(values: Floats) -> Floats:
    """Divided by the mean of the top 1%, and clipped at 1."""
    count = max(values.size // 100, 1)
    top = np.partition(values, -count, axis=None)[-count:].sum() / count
    return cv2.threshold(values / (top or 1), 1, 1, cv2.THRESH_TRUNC)[1]


def _scaled(image: Floats, factor: float) -> Floats:
    size = [max(round(side * factor), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
