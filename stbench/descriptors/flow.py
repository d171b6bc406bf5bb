"""Optical flow between consecutive frames, shared by all descriptors of a stretch."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_choice
from stbench.core.footage import Stretch, as_bytes

Field = NDArray[np.float32]

_PRESETS = {
    "ultrafast": cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST,
    "fast": cv2.DISOPTICAL_FLOW_PRESET_FAST,
    "medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM,
}


class Flow(Protocol):
    def __call__(self, stretch: Stretch) -> Field:
        """(t, y, x, 2): (u, v) in pixels from each frame to the next; zeros for the last.

        A field depends on its two frames alone. Call it as `stretch.shared(flow)`.
        """


@dataclass(frozen=True)
class Dis:
    """Dense inverse search (Kroeger et al. 2016), from OpenCV."""

    preset: str

    def __post_init__(self) -> None:
        check_choice("flow.preset", self.preset, _PRESETS)

    def __call__(self, stretch: Stretch) -> Field:
        return solve_pairs(cv2.DISOpticalFlow_create(_PRESETS[self.preset]), stretch, (48, 96))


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
