"""Dense inverse search (Kroeger et al. 2016), from OpenCV."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from stbench.core.checks import check_choice, check_integer
from stbench.core.footage import Stretch, as_bytes
from stbench.core.parts import Field

_PATCH = 8  # the only size for which OpenCV has vector code
_PRESETS = {
    "ultrafast": cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST,
    "fast": cv2.DISOPTICAL_FLOW_PRESET_FAST,
    "medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM,
}


@dataclass(frozen=True)
class Dis:
    preset: str

    def __post_init__(self) -> None:
        check_choice("flow.preset", self.preset, _PRESETS)

    def __call__(self, stretch: Stretch) -> Field:
        return solve_pairs(cv2.DISOpticalFlow_create(_PRESETS[self.preset]), stretch, (48, 96))


@dataclass(frozen=True)
class FineDis:
    """Down to full resolution, without the variational smoothing.

    OpenCV's presets stop at half size or less, which blurs a limb's motion into its surroundings.
    """

    stride: int
    iterations: int

    def __post_init__(self) -> None:
        check_integer("flow.stride", self.stride, 1, _PATCH - 1)
        check_integer("flow.iterations", self.iterations, 2, 100)

    def __call__(self, stretch: Stretch) -> Field:
        solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        solver.setFinestScale(0)
        solver.setPatchSize(_PATCH)
        solver.setPatchStride(self.stride)
        solver.setGradientDescentIterations(self.iterations)
        solver.setVariationalRefinementIterations(0)
        return solve_pairs(solver, stretch, (6 * _PATCH, 6 * _PATCH))


def solve_pairs(solver: Any, stretch: Stretch, least: tuple[int, int]) -> Field:
    """Frames are padded to `least`: on less, OpenCV may refuse them or change its own settings."""
    _, height, width = stretch.frames.shape
    below, right = max(least[0] - height, 0), max(least[1] - width, 0)
    frames = (
        cv2.copyMakeBorder(as_bytes(frame), 0, below, 0, right, cv2.BORDER_REPLICATE)
        for frame in stretch.frames
    )
    flow = np.zeros((*stretch.frames.shape, 2), np.float32)
    for t, (first, second) in enumerate(pairwise(frames)):
        flow[t] = solver.calc(first, second, None)[:height, :width]
    return flow
