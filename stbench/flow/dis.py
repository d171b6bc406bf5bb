"""Dense inverse search (Kroeger et al. 2016), from OpenCV."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from stbench.core.checks import check_choice, check_integer, check_number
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
    With `least_change`, in grey levels, the flow is 0 outside a box around what changes that much.
    """

    stride: int
    iterations: int
    least_change: float | None = None

    def __post_init__(self) -> None:
        check_integer("flow.stride", self.stride, 1, _PATCH - 1)
        check_integer("flow.iterations", self.iterations, 2, 100)
        if self.least_change is not None:
            check_number("flow.least_change", self.least_change, 0, 255)

    def __call__(self, stretch: Stretch) -> Field:
        solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        solver.setFinestScale(0)
        solver.setPatchSize(_PATCH)
        solver.setPatchStride(self.stride)
        solver.setGradientDescentIterations(self.iterations)
        solver.setVariationalRefinementIterations(0)
        return solve_pairs(solver, stretch, (6 * _PATCH, 6 * _PATCH), self.least_change)


def solve_pairs(
    solver: Any, stretch: Stretch, least: tuple[int, int], least_change: float | None = None
) -> Field:
    """Frames are padded to `least`: on less, OpenCV may refuse them or change its own settings."""
    flow = np.zeros((*stretch.frames.shape, 2), np.float32)
    for t, pair in enumerate(pairwise(map(as_bytes, stretch.frames))):
        box = np.s_[:, :] if least_change is None else _changed(*pair, least_change)
        height, width, _ = flow[t][box].shape
        if height:
            below, right = max(least[0] - height, 0), max(least[1] - width, 0)
            padded = (
                cv2.copyMakeBorder(f[box], 0, below, 0, right, cv2.BORDER_REPLICATE) for f in pair
            )
            flow[t][box] = solver.calc(*padded, None)[:height, :width]
    return flow


def _changed(first: Any, second: Any, least: float) -> tuple[slice, slice]:
    """The box around the pixels whose neighbourhood changes by more than `least` on average."""
    change = cv2.blur(cv2.absdiff(first, second), (7, 7))
    x, y, width, height = cv2.boundingRect((change > least).view(np.uint8))
    margin = 2 * _PATCH * bool(width)
    rows = slice(max(y - margin, 0), y + height + margin)
    return rows, slice(max(x - margin, 0), x + width + margin)
