"""A detector whose saliency is a function from outside the package."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from stbench.core.checks import check_function, check_number
from stbench.core.wording import name_of
from stbench.detectors.scale_space import ScaleSpaceDetector
from stbench.errors import StbenchError
from stbench.kernels.filters import Region, Scratch, Volume, grown, radius, within


@dataclass(frozen=True)
class OutsideDetector(ScaleSpaceDetector):
    """`function(blurred, sigma, tau)` gives the saliency of each voxel of `blurred`.

    It may look `support` standard deviations around a voxel, and two voxels more.
    """

    function: Callable[..., Any]
    support: float

    most_threads: ClassVar[int] = 1  # the function may not be safe in more

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("detector.support", self.support, 0, 100)
        check_function("a detector", self.function, "blurred", "sigma", "tau")

    def saliency(
        self, blurred: Volume, sigma: float, tau: float, region: Region, scratch: Scratch
    ) -> Volume:
        in_time, in_space = self.reach(sigma, tau)
        outer = grown(region, (in_time, in_space, in_space), blurred.shape)
        frames = blurred[outer].copy()  # the function is free to write to it
        saliency = np.asarray(self.function(frames, sigma, tau), np.float32)
        if saliency.shape != frames.shape or not np.isfinite(saliency).all():
            raise StbenchError(
                f"{name_of(self.function)} must return finite numbers in its input's shape "
                f"{frames.shape}; it returned the shape {saliency.shape}, or NaN or infinity"
            )
        return saliency[within(region, outer)].copy()

    def reach(self, sigma: float, tau: float) -> tuple[int, int]:
        return radius(self.support * tau / 3) + 2, radius(self.support * sigma / 3) + 2
