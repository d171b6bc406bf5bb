"""Cheap optical flow with sharp motion boundaries."""

from dataclasses import dataclass

import cv2
import numpy as np

from stbench.core.checks import check_integer
from stbench.core.footage import Stretch, as_bytes
from stbench.descriptors.flow import Field

_PATCH = 8  # the only size for which OpenCV has vector code


@dataclass(frozen=True)
class FineDis:
    """Dense inverse search down to full resolution, without the variational smoothing.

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
        count, height, width = stretch.frames.shape
        padding = [(0, 0), *((0, max(6 * _PATCH - size, 0)) for size in (height, width))]
        frames = np.pad(as_bytes(stretch.frames), padding, "edge")  # OpenCV fails on small frames
        flow = np.zeros((count, height, width, 2), np.float32)
        for t in range(count - 1):
            flow[t] = solver.calc(frames[t], frames[t + 1], None)[:height, :width]
        return flow
