"""How unusual the 9x9 patch around each pixel is, along the principal axes of chosen patches.

The PCA sees each chosen patch and its three mirror images. Its axes are then even or odd, both
across and down, so one problem of 81 dimensions falls into four of 25, 20, 20 and 16: a quarter
of the work. The kernels see the padded image's rows end to end, and name a patch by its centre.
"""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from stbench.core import simd
from stbench.core.compiled import helper, typed_kernel
from stbench.core.simd import LANES, aligned_empty

Floats = NDArray[np.float32]

_EDGE = 4
_PARTS = (0, 25, 45, 65, 81)  # even, odd across, odd down, odd both ways
_GROUP = 5  # axes projected on at once, so that each load feeds five sums
_WIDE = 4 * LANES
_BATCH = 65 * LANES  # patches that stay in the cache between being folded and multiplied


def distinctness(image: Floats, chosen: NDArray[np.bool_]) -> Floats:
    """The L1 norm of each patch, less its own mean, in a PCA of the patches at `chosen`."""
    height, width = image.shape
    # The extra rows take the reads of the last vector, which runs past the last patch.
    borders = _EDGE, _EDGE + _WIDE // (width + 2 * _EDGE) + 1, _EDGE, _EDGE
    padded = cv2.copyMakeBorder(image, *borders, cv2.BORDER_REPLICATE)
    means = cv2.blur(padded, (2 * _EDGE + 1, 2 * _EDGE + 1))
    weights, scores = np.zeros((2, *padded.shape), np.float32)
    inside = np.s_[_EDGE : _EDGE + height, _EDGE : _EDGE + width]
    weights[inside] = chosen
    axes, offsets = _principal_axes(padded, means, weights, int(chosen.sum()))
    _project(padded, means, axes, offsets, height, aligned_empty((_PARTS[-1], _WIDE)), scores)
    return scores[inside]


def _principal_axes(
    padded: Floats, means: Floats, weights: Floats, count: int
) -> tuple[Floats, Floats]:
    """Each part's axes, as columns, and minus the average patch along them."""
    parts = [slice(*ends) for ends in pairwise(_PARTS)]
    products = [np.zeros((part.stop - part.start,) * 2, np.float32) for part in parts]
    room, sums = aligned_empty((_PARTS[-1], _BATCH)), np.zeros(_PARTS[1], np.float32)
    start = 0
    while start < padded.size:
        start, filled = _gather(padded, means, weights, start, room)
        sums += room[parts[0], :filled].sum(1)
        for total, part in zip(products, parts, strict=True):
            total += room[part, :filled] @ room[part, :filled].T
    products[0] -= np.outer(sums, sums / count)  # mirror images cancel the odd parts' means
    axes = np.zeros((len(parts), _PARTS[1], _PARTS[1]), np.float32)
    for out, total in zip(axes, products, strict=True):
        out[: len(total), : len(total)] = lapack.ssyevd(total)[1]
    offsets = np.zeros(axes.shape[:2], np.float32)
    offsets[0] = -(sums / count) @ axes[0]
    return axes, offsets


@helper
def _fold(padded: Floats, means: Floats, i: int, weight: float, out: Floats, at: int) -> None:
    """The orthonormal even and odd coordinates of the patches from `i` on, into out[:, at:]."""
    stride = padded.shape[1]
    twice_mean = simd.load(means, (0, i), LANES) * 2
    for y in range(_EDGE + 1):
        for x in range(_EDGE + 1):
            scale = (0.5**0.5 if y else 0.5) * (0.5**0.5 if x else 0.5) * weight
            a = simd.load(padded, (0, i + y * stride + x), LANES)
            b = simd.load(padded, (0, i + y * stride - x), LANES)
            c = simd.load(padded, (0, i - y * stride + x), LANES)
            d = simd.load(padded, (0, i - y * stride - x), LANES)
            low, high = a + b - twice_mean, c + d - twice_mean
            simd.store(out, (5 * y + x, at), (low + high) * scale)
            if x:
                simd.store(out, (_PARTS[1] + 4 * y + x - 1, at), ((a - b) + (c - d)) * scale)
            if y:
                simd.store(out, (_PARTS[2] + 5 * (y - 1) + x, at), (low - high) * scale)
            if x and y:
                simd.store(out, (_PARTS[3] + 4 * y + x - 5, at), ((a - b) - (c - d)) * scale)


@typed_kernel("UniTuple(i8, 2)(f4[:, ::1], f4[:, ::1], f4[:, ::1], i8, f4[:, ::1])")
def _gather(padded: Floats, means: Floats, weights: Floats, i: int, out: Floats) -> tuple[int, int]:
    """Fold the patches from `i` on that have weight. Gives where to go on, and the columns used."""
    filled = 0
    while i < padded.size and filled < _BATCH:
        ahead = simd.greater_bits(simd.load_part(weights, (0, i), padded.size - i), 0)
        if ahead:
            i += simd.lowest_bit(ahead)
            _fold(padded, means, i, simd.load(weights, (0, i), LANES), out, filled)
            filled += LANES
        i += LANES
    return i, filled


@typed_kernel("void(f4[:, ::1], f4[:, ::1], f4[:, :, ::1], f4[:, ::1], i8, f4[:, ::1], f4[:, ::1])")
def _project(
    padded: Floats,
    means: Floats,
    axes: Floats,
    offsets: Floats,
    height: int,
    room: Floats,
    out: Floats,
) -> None:
    stride = padded.shape[1]
    for i in range(_EDGE * stride + _EDGE, (_EDGE + height) * stride - _EDGE, _WIDE):
        for at in range(0, _WIDE, LANES):
            _fold(padded, means, i + at, simd.splat(1, LANES), room, at)
        norm = simd.splat(0, _WIDE)
        for part in range(len(axes)):
            first, size = _PARTS[part], _PARTS[part + 1] - _PARTS[part]
            for group in range(-(-size // _GROUP)):
                k = group * _GROUP
                a = b = c = d = e = simd.splat(0, _WIDE)
                for tap in range(size):
                    values = simd.load(room, (first + tap, 0), _WIDE)
                    a = simd.fma(values, axes[part, tap, k], a)
                    b = simd.fma(values, axes[part, tap, k + 1], b)
                    c = simd.fma(values, axes[part, tap, k + 2], c)
                    d = simd.fma(values, axes[part, tap, k + 3], d)
                    e = simd.fma(values, axes[part, tap, k + 4], e)
                for axis, coordinate in enumerate((a, b, c, d, e)):
                    norm += simd.absolute(coordinate + offsets[part, k + axis])
        simd.store(out, (0, i), norm)
