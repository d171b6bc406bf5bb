"""Space-time gradients on a lattice around each point, for HOG3D and cuboids."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Stretch
from stbench.core.parts import Mirrorable
from stbench.core.points import Points
from stbench.descriptors.batches import batches_by_scale
from stbench.kernels.compiled import typed_kernel
from stbench.kernels.filters import Volume, blur, radius, smooth_in_time

Steps = NDArray[np.int32]  # from a point to its samples, along one axis


@dataclass(frozen=True)
class GradientLattice(Mirrorable):
    """A patch `width` * sigma pixels square and `duration` * tau frames long, in a clip smoothed
    at `smoothing` times the point's scales."""

    width: float
    duration: float
    smoothing: float

    def __post_init__(self) -> None:
        check_number("descriptor.width", self.width, 1, 100)
        check_number("descriptor.duration", self.duration, 1, 100)
        check_number("descriptor.smoothing", self.smoothing, 0.01, 4)

    def reach(self, tau: float) -> int:
        return lattice_reach(self, tau)

    def gradients(
        self, stretch: Stretch, points: Points, in_time: int, in_space: int
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
        """Some of the points' rows, and their gradients (point, t, y, x, axis), per sigma and tau.

        The patch is cut into equal boxes, and each gives the central differences at the voxel
        nearest its middle; zeros if that is outside the clip.
        """
        for rows, volume, (sigma, tau), steps in lattices(self, stretch, points, in_time, in_space):
            centres = np.stack([points[axis][rows] for axis in "tyx"], 1)
            out = np.zeros((len(rows), in_time, in_space, in_space, 3), np.float32)
            _sample(volume, centres, *steps, tau / 2, sigma / 2, out)
            yield rows, out


def lattice_reach(patch: Any, tau: float) -> int:
    return int(patch.duration * tau / 2 + 0.5) + 1 + radius(patch.smoothing * tau)


def lattices(
    patch: Any, stretch: Stretch, points: Points, in_time: int, in_space: int
) -> Iterator[tuple[NDArray[np.intp], Volume, tuple[float, float], tuple[Steps, Steps]]]:
    """Rows of points that share their scales; the smoothed clip; the scales; and the lattice."""
    blurred_at = smoothed_at = None
    for sigma, tau, rows in batches_by_scale(points, 64):
        if blurred_at != sigma:
            blurred, blurred_at = blur(stretch.frames, patch.smoothing * sigma), sigma
        if smoothed_at != (sigma, tau):
            volume, smoothed_at = smooth_in_time(blurred, patch.smoothing * tau), (sigma, tau)
            steps = _middles(patch.duration * tau, in_time), _middles(patch.width * sigma, in_space)
        yield rows, volume, (sigma, tau), steps


def _middles(side: float, count: int) -> NDArray[np.int32]:
    return np.rint((np.arange(count) - (count - 1) / 2) * side / count).astype(np.int32)


@typed_kernel("void(f4[:, :, :], i4[:, ::1], i4[::1], i4[::1], f4, f4, f4[:, :, :, :, ::1])")
def _sample(
    volume: Volume,
    centres: NDArray[np.int32],
    frames: NDArray[np.int32],
    pixels: NDArray[np.int32],
    in_time: float,
    in_space: float,
    out: NDArray[np.float32],
) -> None:
    count, height, width = volume.shape
    for n in range(len(centres)):
        for i in range(len(frames)):
            t = centres[n, 0] + frames[i]
            for j in range(len(pixels)):
                y = centres[n, 1] + pixels[j]
                if not (0 <= t < count and 0 <= y < height):
                    continue
                earlier, later = max(t - 1, 0), min(t + 1, count - 1)
                above, below = max(y - 1, 0), min(y + 1, height - 1)
                for k in range(len(pixels)):
                    x = centres[n, 2] + pixels[k]
                    if 0 <= x < width:
                        at = np.uint64(x)  # unsigned indices skip numba's test for negative ones
                        left, right = np.uint64(max(x - 1, 0)), np.uint64(min(x + 1, width - 1))
                        out[n, i, j, k, 0] = in_time * (
                            volume[later, y, at] - volume[earlier, y, at]
                        )
                        out[n, i, j, k, 1] = in_space * (
                            volume[t, below, at] - volume[t, above, at]
                        )
                        out[n, i, j, k, 2] = in_space * (volume[t, y, right] - volume[t, y, left])
