"""Optical flow between consecutive frames, shared by all descriptors of a stretch."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Stretch, as_bytes

Field = NDArray[np.float32]


class Flow(Protocol):
    def __call__(self, stretch: Stretch) -> Field:
        """(t, y, x, 2): (u, v) in pixels from each frame to the next; zeros for the last.

        Call it as `stretch.shared(flow)`.
        """


@dataclass(frozen=True)
class Dis:
    """Dense inverse search (Kroeger et al. 2016), from OpenCV."""

    def __call__(self, stretch: Stretch) -> Field:
        frames = as_bytes(stretch.frames)
        solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        flow = np.zeros((*frames.shape, 2), np.float32)
        for t in range(len(frames) - 1):
            flow[t] = solver.calc(frames[t], frames[t + 1], None)
        return flow
