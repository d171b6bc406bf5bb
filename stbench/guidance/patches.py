"""How unusual the 9x9 patch around each pixel is, along the principal axes of chosen patches."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from stbench.core import simd
from stbench.core.compiled import typed_kernel
from stbench.core.simd import LANES

Floats = NDArray[np.float32]

_SIDE = 9
_AREA = _SIDE * _SIDE
_WIDE = 2 * LANES
_BATCH = 2048  # patches that stay in the cache between being gathered and multiplied


def distinctness(image: Floats, chosen: NDArray[np.bool_]) -> Floats:
    """The L1 norm of each patch, less its own mean, in a PCA of the patches at `chosen`."""
    height, width = image.shape
    image = image - image.mean()  # small values keep more digits in the sums
    edge = _SIDE // 2
    # The kernels see the padded rows end to end; the extra rows take reads past the last patch.
    padded = cv2.copyMakeBorder(image, edge, edge + 4, edge, edge, cv2.BORDER_REPLICATE)
    pixels, stride = padded.ravel(), padded.shape[1]
    means = cv2.blur(image, (_SIDE, _SIDE), borderType=cv2.BORDER_REPLICATE)
    places = np.flatnonzero(chosen)
    corners = places + places // width * (stride - width)
    axes, centre = _principal_axes(pixels, stride, corners, means.ravel()[places])
    axes = np.ascontiguousarray(axes - axes.mean(0))  # which takes out each patch's own mean
    scores = np.empty(height * stride + _WIDE, np.float32)
    _project(pixels, stride, axes, -centre @ axes, scores)
    return scores[: height * stride].reshape(height, stride)[:, :width]


def _principal_axes(
    pixels: Floats, stride: int, corners: NDArray[np.intp], means: Floats
) -> tuple[Floats, Floats]:
    """The axes, as columns, and the average patch."""
    room = np.empty((_BATCH + 1, _AREA), np.float32)
    products, sums = np.zeros((_AREA, _AREA), np.float32), np.zeros(_AREA, np.float32)
    for start in range(0, len(corners), _BATCH):
        batch = slice(start, start + _BATCH)
        _gather(pixels, stride, corners[batch], means[batch], room.ravel())
        patches = room[: len(corners[batch])]
        products += patches.T @ patches
        sums += np.ones(len(patches), np.float32) @ patches
    centre = sums / np.float32(len(corners))
    return lapack.ssyevd(products - np.outer(sums, centre))[1], centre


@typed_kernel("void(f4[::1], i8, i8[::1], f4[::1], f4[::1])")
def _gather(
    pixels: Floats, stride: int, corners: NDArray[np.intp], means: Floats, out: Floats
) -> None:
    """Each row of a patch is copied as 16 values, and the next overwrites the 7 too many."""
    for patch in range(len(corners)):
        for row in range(_SIDE):
            values = simd.load(pixels, corners[patch] + row * stride, 16)
            simd.store(out, patch * _AREA + row * _SIDE, values - means[patch])


@typed_kernel("void(f4[::1], i8, f4[:, ::1], f4[::1], f4[::1])")
def _project(pixels: Floats, stride: int, axes: Floats, offsets: Floats, out: Floats) -> None:
    """out[i] = the sum over k of |offsets[k] + axes[:, k] . the patch whose corner is i|."""
    for i in range(0, len(out) - _WIDE, _WIDE):
        norm = simd.splat(0, _WIDE)
        for group in range(_SIDE):  # nine axes at once, so that each load feeds nine sums
            k = group * _SIDE
            a = b = c = d = e = f = g = h = j = simd.splat(0, _WIDE)
            for row in range(_SIDE):
                for column in range(_SIDE):
                    values = simd.load(pixels, i + row * stride + column, _WIDE)
                    tap = row * _SIDE + column
                    a = simd.fma(values, axes[tap, k], a)
                    b = simd.fma(values, axes[tap, k + 1], b)
                    c = simd.fma(values, axes[tap, k + 2], c)
                    d = simd.fma(values, axes[tap, k + 3], d)
                    e = simd.fma(values, axes[tap, k + 4], e)
                    f = simd.fma(values, axes[tap, k + 5], f)
                    g = simd.fma(values, axes[tap, k + 6], g)
                    h = simd.fma(values, axes[tap, k + 7], h)
                    j = simd.fma(values, axes[tap, k + 8], j)
            for axis, coordinate in enumerate((a, b, c, d, e, f, g, h, j)):
                norm += simd.absolute(coordinate + offsets[k + axis])
        simd.store(out, i, norm)
