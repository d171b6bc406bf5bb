"""Optical flow between consecutive frames, shared by all descriptors of a stretch."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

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
# Frames are padded to this size. On less, OpenCV may refuse them, or change its own settings.
_LEAST_HEIGHT, _LEAST_WIDTH = 48, 96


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
        _, height, width = stretch.frames.shape
        below, right = max(_LEAST_HEIGHT - height, 0), max(_LEAST_WIDTH - width, 0)
        frames = (
            cv2.copyMakeBorder(as_bytes(frame), 0, below, 0, right, cv2.BORDER_REPLICATE)
            for frame in stretch.frames
        )
        solver = cv2.DISOpticalFlow_create(_PRESETS[self.preset])
        flow = np.zeros((*stretch.frames.shape, 2), np.float32)
        for t, (first, second) in enumerate(pairwise(frames)):
            flow[t] = solver.calc(first, second, None)[:height, :width]
        return flow
