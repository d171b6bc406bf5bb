"""Non-maximum suppression: the one step from saliency to points, for every detector."""

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.filters import Volume
from stbench.kernels.simd import LANES


def local_maxima(saliency: Volume, threshold: float) -> NDArray[np.int32]:
    """Rows of (t, y, x): the voxels above the threshold and above all 26 neighbours."""
    if min(saliency.shape) < 3:
        return np.empty((0, 3), np.int32)
    axes = np.argsort(saliency.strides)[::-1]  # scan in the order of memory
    found = np.empty((saliency.size // 8 + 1, 3), np.int32)  # no 2x2x2 cube holds two maxima
    return found[: _scan(saliency.transpose(axes), threshold, found), np.argsort(axes)]


@helper
def _row_maximum(saliency: Volume, i: int, j: int, x: int, count: int) -> float:
    left = simd.load_part(saliency, (i, j, x - 1), count)
    right = simd.load_part(saliency, (i, j, x + 1), count)
    return simd.maximum(simd.maximum(left, right), simd.load_part(saliency, (i, j, x), count))


@typed_kernel("i8(f4[:, :, :], f4, i4[:, ::1])")
def _scan(saliency: Volume, threshold: float, found: NDArray[np.int32]) -> int:
    planes, rows, width = saliency.shape
    total = 0
    for i in range(1, planes - 1):
        for j in range(1, rows - 1):
            for x in range(1, width - 1, LANES):
                simd.prefetch(saliency, (i + 2, j, x))
                count = min(width - 1 - x, LANES)
                centre = simd.load_part(saliency, (i, j, x), count)
                bits = simd.greater_bits(centre, threshold) & ((1 << count) - 1)
                # The six nearest neighbours rule out nearly everything.
                rival = simd.load_part(saliency, (i, j, x - 1), count)
                for at in ((i, j, x + 1), (i, j - 1, x), (i, j + 1, x), (i - 1, j, x)):
                    rival = simd.maximum(rival, simd.load_part(saliency, at, count))
                rival = simd.maximum(rival, simd.load_part(saliency, (i + 1, j, x), count))
                bits &= simd.greater_bits(centre, rival)
                if not bits:
                    continue
                for a in range(i - 1, i + 2):
                    for b in range(j - 1, j + 2):
                        if a != i or b != j:
                            rival = simd.maximum(rival, _row_maximum(saliency, a, b, x, count))
                bits &= simd.greater_bits(centre, rival)
                while bits:
                    found[total, 0], found[total, 1] = i, j
                    found[total, 2] = x + simd.lowest_bit(bits)
                    total += 1
                    bits &= bits - 1
    return total
