"""Cheap optical flow with sharp motion boundaries."""

from dataclasses import dataclass

import cv2

from stbench.core.checks import check_integer
from stbench.core.footage import Stretch
from stbench.descriptors.flow import Field, solve_pairs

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
        return solve_pairs(solver, stretch, (6 * _PATCH, 6 * _PATCH))
