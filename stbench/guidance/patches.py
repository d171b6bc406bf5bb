"""How unusual the 9x9 patch around each pixel is, along the principal axes of chosen patches.

The PCA sees each chosen patch and its left-right mirror image. Its axes are then even or odd, so
one problem of 81 dimensions falls into two of 45 and 36, which is half the work. The kernels see
the padded image's rows end to end, and name a patch by its centre.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from stbench.kernels import simd
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.simd import LANES, aligned_empty

Floats = NDArray[np.float32]

_EDGE = 4
_SIDE = 2 * _EDGE + 1
_PARTS = (0, 45, 81)  # even, then odd
_WIDE = 2 * LANES
_BATCH = 33 * LANES  # patches that stay in the cache between being folded and multiplied


def distinctness(image: Floats, chosen: NDArray[np.bool_]) -> Floats:
    """The L1 norm of each patch, less its own mean, in a PCA of the patches at `chosen`."""
    height, width = image.shape
    # The extra rows take the reads of the last vector, which runs past the last patch.
    borders = _EDGE, _EDGE + _WIDE // (width + 2 * _EDGE) + 1, _EDGE, _EDGE
    padded = cv2.copyMakeBorder(image, *borders, cv2.BORDER_REPLICATE)
    means = cv2.blur(padded, (_SIDE, _SIDE))
    weights, scores = np.zeros((2, *padded.shape), np.float32)
    inside = np.s_[_EDGE : _EDGE + height, _EDGE : _EDGE + width]
    weights[inside] = chosen
    axes, offsets = _principal_axes(padded, means, weights, int(np.count_nonzero(chosen)))
    _project(padded, means, axes, offsets, height, aligned_empty((_PARTS[-1], _WIDE)), scores)
    return scores[inside]


def _principal_axes(
    padded: Floats, means: Floats, weights: Floats, count: int
) -> tuple[Floats, Floats]:
    """Each part's axes, as columns, and minus the average patch along them."""
    axes = np.zeros((len(_PARTS) - 1, _PARTS[1], _PARTS[1]), np.float32)
    room, sums = aligned_empty((_PARTS[-1], _BATCH)), np.zeros(_PARTS[1], np.float32)
    products = np.zeros_like(axes)
    _moments(padded, means, weights, room, sums, products)
    products[0] -= sums[:, None] * (sums / count)  # mirror images cancel the odd part's mean
    for part, size in enumerate((_PARTS[1], _PARTS[2] - _PARTS[1])):
        axes[part, :size, :size] = lapack.ssyevd(products[part, :size, :size], lower=1)[1]
    offsets = np.zeros(axes.shape[:2], np.float32)
    offsets[0] = -(sums / count) @ axes[0]
    return axes, offsets


@helper
def _fold(padded: Floats, means: Floats, i: int, weight: float, out: Floats, at: int) -> None:
    """The orthonormal even and odd coordinates of the patches from `i` on, into out[:, at:]."""
    stride = padded.shape[1]
    mean, scale = simd.load(means, (0, i), LANES), weight * 0.5**0.5
    for y in range(_SIDE):
        middle = i + (y - _EDGE) * stride
        simd.store(out, (y, at), (simd.load(padded, (0, middle), LANES) - mean) * weight)
        for x in range(1, _EDGE + 1):
            left = simd.load(padded, (0, middle - x), LANES) - mean
            right = simd.load(padded, (0, middle + x), LANES) - mean
            simd.store(out, (x * _SIDE + y, at), (right + left) * scale)
            simd.store(out, ((x + _EDGE) * _SIDE + y, at), (right - left) * scale)


@helper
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


@helper
def _multiply(room: Floats, first: int, second: int, filled: int, out: Floats) -> None:
    """Add to out[:3, :3] the dot products of three rows of `room` with three others."""
    a = b = c = d = e = f = g = h = j = simd.splat(0, LANES)
    for at in range(0, filled, LANES):
        p, q, r = _three(room, first, at)
        x, y, z = _three(room, second, at)
        a, b, c = simd.fma(p, x, a), simd.fma(p, y, b), simd.fma(p, z, c)
        d, e, f = simd.fma(q, x, d), simd.fma(q, y, e), simd.fma(q, z, f)
        g, h, j = simd.fma(r, x, g), simd.fma(r, y, h), simd.fma(r, z, j)
    for k, total in enumerate((a, b, c, d, e, f, g, h, j)):
        out[k // 3, k % 3] += simd.total(total)


@helper
def _three(room: Floats, row: int, at: int) -> tuple[Any, Any, Any]:
    first, second = simd.load(room, (row, at), LANES), simd.load(room, (row + 1, at), LANES)
    return first, second, simd.load(room, (row + 2, at), LANES)


@typed_kernel("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[::1], f4[:, :, ::1])")
def _moments(
    padded: Floats, means: Floats, weights: Floats, room: Floats, sums: Floats, products: Floats
) -> None:
    """Over the patches that have weight: the even part's sums, and each part's lower products."""
    i = 0
    while i < padded.size:
        i, filled = _gather(padded, means, weights, i, room)
        for row in range(len(sums)):
            total = simd.splat(0, LANES)
            for at in range(0, filled, LANES):
                total += simd.load(room, (row, at), LANES)
            sums[row] += simd.total(total)
        for part in range(len(products)):
            first = _PARTS[part]
            for y in range(0, _PARTS[part + 1] - first, 3):
                for x in range(0, y + 1, 3):
                    _multiply(room, first + y, first + x, filled, products[part, y:, x:])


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
            for group in range(size // _SIDE):  # nine axes at once, so a load feeds nine sums
                k = group * _SIDE
                a = b = c = d = e = f = g = h = j = simd.splat(0, _WIDE)
                for tap in range(size):
                    values = simd.load(room, (first + tap, 0), _WIDE)
                    a = simd.fma(values, axes[part, tap, k], a)
                    b = simd.fma(values, axes[part, tap, k + 1], b)
                    c = simd.fma(values, axes[part, tap, k + 2], c)
                    d = simd.fma(values, axes[part, tap, k + 3], d)
                    e = simd.fma(values, axes[part, tap, k + 4], e)
                    f = simd.fma(values, axes[part, tap, k + 5], f)
                    g = simd.fma(values, axes[part, tap, k + 6], g)
                    h = simd.fma(values, axes[part, tap, k + 7], h)
                    j = simd.fma(values, axes[part, tap, k + 8], j)
                for axis, coordinate in enumerate((a, b, c, d, e, f, g, h, j)):
                    norm += simd.absolute(coordinate + offsets[part, k + axis])
        simd.store(out, (0, i), norm)
