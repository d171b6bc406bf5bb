"""Points spread over whatever moves, as the seeds of tracks."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Footage, Stretch
from stbench.core.parts import Field, Flow
from stbench.core.points import Points, join_points, make_points, shifted, strongest
from stbench.detectors.scales import check_scales_and_budget
from stbench.flow.working_size import at_working_size, carried_over, check_side
from stbench.kernels.compiled import kernel

_BATCH = 8  # frames between two rises of the cut
# Multiples of these, modulo 1, fill a cube evenly: the powers of 1 / g, where g⁴ = g + 1.
_IN_TIME, _DOWN, _ACROSS = (round(2**32 / 1.2207440846057596**power) for power in (1, 2, 3))


@dataclass(frozen=True)
class Moving:
    """A sample of every second row and column, with chances in proportion to |gradient · flow|.

    That is the change of brightness that the flow accounts for, so flow counts only where there is
    contrast to measure it by. It must exceed `threshold`, and the speed must exceed `still`.
    A point's saliency is this weight over a quasi-random number in (0, 1], and a clip keeps the
    most salient `budget` x frames points (priority sampling). Each point gets one pair of scales.
    Sigmas and speeds count pixels of frames whose shorter side is at most `side`.
    """

    sigmas: tuple[float, ...]
    taus: tuple[float, ...]
    flow: Flow
    threshold: float
    still: float
    budget: float | None
    side: int | None

    def __post_init__(self) -> None:
        check_scales_and_budget(self)
        check_number("detector.threshold", self.threshold)
        check_number("detector.still", self.still)
        check_side("detector.side", self.side)

    def at_density(self, density: float) -> "Moving":
        return replace(self, threshold=0, still=0, budget=density)

    def __call__(self, footage: Footage) -> Points:
        count = footage.shape[0]
        allowed = math.ceil(self.budget * count) if self.budget else math.prod(footage.shape)
        found: list[Points] = []
        held, cut = 0, 0.0
        for stretch, core in footage.stretches(1):
            small = at_working_size(stretch, self.side)
            for start in range(core.start, core.stop, _BATCH):
                points = self._above(cut, small, slice(start, min(start + _BATCH, core.stop)))
                points = carried_over(points, small, stretch)
                found.append(points[footage.is_foreground(points)])
                if (held := held + len(found[-1])) > 2 * allowed:
                    saliency = (points := join_points(found))["saliency"]
                    cut = np.partition(saliency, -allowed)[-allowed]
                    found, held = [points[saliency >= cut]], allowed
        return strongest(join_points(found), allowed)

    def _above(self, cut: float, stretch: Stretch, frames: slice) -> Points:
        pixels, flow = stretch.frames[frames], stretch.flow(self.flow)[frames]
        first, unit = stretch.start + frames.start, 1 / 255 if pixels.dtype == np.uint8 else 1.0
        saliency = np.empty((len(pixels), *(size // 2 for size in pixels.shape[1:])), np.float32)
        _prioritise(pixels, flow, first, unit, float(self.threshold), float(self.still), saliency)
        chosen = np.flatnonzero(saliency > cut)
        t, row, column = np.unravel_index(chosen, saliency.shape)
        scales = np.array(list(product(self.sigmas, self.taus)))
        sigma, tau = scales[(first + t + row + column) % len(scales)].T
        points = make_points(t, 2 * row + 1, 2 * column + 1, sigma, tau, saliency.ravel()[chosen])
        return shifted(points, first)


@kernel
def _prioritise(
    frames: NDArray[Any],
    flow: Field,
    first: int,
    unit: float,
    threshold: float,
    still: float,
    out: NDArray[np.float32],
) -> None:
    count, height, width = frames.shape
    for t in range(count):
        for row in range(out.shape[1]):
            y = 2 * row + 1
            above, here, below = frames[t, y - 1], frames[t, y], frames[t, min(y + 1, height - 1)]
            for column in range(out.shape[2]):
                x = 2 * column + 1
                u, v = flow[t, y, x, 0], flow[t, y, x, 1]
                across = np.float32(here[min(x + 1, width - 1)]) - np.float32(here[x - 1])
                down = np.float32(below[x]) - np.float32(above[x])
                weight = abs(across * u + down * v) * (unit / 2)
                draw = ((first + t) * _IN_TIME + row * _DOWN + column * _ACROSS) & 0xFFFFFFFF
                counts = (weight > threshold) & (u * u + v * v > still * still)
                out[t, row, column] = counts * weight * 2.0**32 / (2**32 - draw)
