"""The 3D SIFT of Abdulmunem, Lai and Sun (2016): three planar histograms in each of eight cells."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Stretch
from stbench.core.parts import Descriptor
from stbench.core.points import Points, shifted
from stbench.descriptors.batches import unit_rows
from stbench.kernels import simd
from stbench.kernels.compiled import helper, kernel
from stbench.kernels.filters import Volume, blur, grown

_HALF = 4  # a cell's side
_SIDE = 2 * _HALF + 2  # the cube, and a voxel on each side for its gradients
_VOXELS = _HALF**3
_SIZE = 8 * 3 * 8
_TILE = 1024  # larger frames are smoothed in parts
_SLOPE = math.tan(math.pi / 8)  # where one bin meets the next


@dataclass(frozen=True)
class CubeSift(Descriptor):
    """192 values over 8x8x8 voxels, as (cell t, cell y, cell x, plane, bin), whatever the scale.

    The planes are xy, xt and yt. Bin k is centred on k x 45 degrees from the plane's first axis.
    """

    smoothing: float  # of the frames, in pixels
    clip: float

    size: ClassVar[int] = _SIZE
    byte_scale: ClassVar[float] = 255.0

    def __post_init__(self) -> None:
        check_number("descriptor.smoothing", self.smoothing, 0.1, 16)
        check_number("descriptor.clip", self.clip, 0.01, 1)

    def reach(self, tau: float) -> int:
        return _HALF + 1

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        votes = np.empty((len(points), _SIZE), np.float32)
        tiles = points["y"] // _TILE * stretch.frames.shape[2] + points["x"] // _TILE
        for tile in np.unique(tiles):
            votes[tiles == tile] = _votes(stretch.frames, points[tiles == tile], self.smoothing)
        return unit_rows(np.minimum(unit_rows(votes), np.float32(self.clip)))


def _votes(frames: NDArray[Any], points: Points, smoothing: float) -> NDArray[np.float32]:
    """Only the box around the points is smoothed."""
    box = tuple(slice(int(points[axis].min()), int(points[axis].max()) + 1) for axis in "tyx")
    box = grown(box, (_HALF + 1,) * 3, frames.shape)
    votes = np.empty((len(points), _SIZE), np.float32)
    _vote(blur(frames, smoothing, box), shifted(points, *(-side.start for side in box)), votes)
    return votes


@helper
def _cut(volume: Volume, corner: tuple[int, int, int], cube: Volume) -> None:
    """The voxels from `corner` on; outside the volume its edge repeats."""
    count, height, width = volume.shape
    for t in range(_SIDE):
        frame = min(max(corner[0] + t, 0), count - 1)
        for y in range(_SIDE):
            row = min(max(corner[1] + y, 0), height - 1)
            for x in range(_SIDE):
                cube[t, y, x] = volume[frame, row, min(max(corner[2] + x, 0), width - 1)]


@helper
def _cell_gradients(cube: Volume, cell: int, gradients: Volume) -> None:
    for line in range(_HALF * _HALF):
        t = 1 + cell // 4 * _HALF + line // _HALF
        y = 1 + cell // 2 % 2 * _HALF + line % _HALF
        x = 1 + cell % 2 * _HALF
        for axis, (dt, dy, dx) in enumerate(((0, 0, 1), (0, 1, 0), (1, 0, 0))):
            ahead = simd.load(cube, (t + dt, y + dy, x + dx), _HALF)
            behind = simd.load(cube, (t - dt, y - dy, x - dx), _HALF)
            simd.store(gradients, (axis, line * _HALF), ahead - behind)


@helper
def _histogram(gradients: Volume, first: int, second: int, out: Volume) -> None:
    a, b = simd.load(gradients, (first, 0), _VOXELS), simd.load(gradients, (second, 0), _VOXELS)
    length = simd.sqrt(a * a + b * b)
    size_a, size_b = simd.absolute(a), simd.absolute(b)
    along_a = simd.where_greater(size_a * _SLOPE, size_b, length, 0)
    along_b = simd.where_greater(size_b * _SLOPE, size_a, length, 0)
    diagonal = length - along_a - along_b
    above, below = simd.where_greater(b, 0, diagonal, 0), simd.where_greater(b, 0, 0, diagonal)
    # Each pair of bins is told apart by one sign.
    pairs = (along_a, a, 0, 4), (along_b, b, 2, 6), (above, a, 1, 3), (below, a, 7, 5)
    for votes, sign, positive, negative in pairs:
        out[positive] = simd.total(simd.where_greater(sign, 0, votes, 0))
        out[negative] = simd.total(simd.where_greater(sign, 0, 0, votes))


@kernel
def _vote(volume: Volume, points: Points, out: Volume) -> None:
    cube = np.empty((_SIDE, _SIDE, _SIDE), np.float32)
    gradients = np.empty((3, _VOXELS), np.float32)
    for i, point in enumerate(points):
        _cut(volume, (point.t - _HALF - 1, point.y - _HALF - 1, point.x - _HALF - 1), cube)
        for cell in range(8):
            _cell_gradients(cube, cell, gradients)
            for plane, (first, second) in enumerate(((0, 1), (0, 2), (1, 2))):
                _histogram(gradients, first, second, out[i, (cell * 3 + plane) * 8 :])
