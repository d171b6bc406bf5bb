"""SLIC superpixels (Achanta et al. 2012): k-means on colour and position, searched locally."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.simd import LANES

Floats = NDArray[np.float32]

_COMPACTNESS = 300.0  # the squared Lab distance that counts as much as one region's width
_ROUNDS = 10
_FAR = 1e30


def superpixels(lab: Floats, region: int) -> NDArray[np.intp]:
    """A label for each pixel of `lab` (3, y, x). Regions need not be connected; some are empty."""
    _, height, width = lab.shape
    rows, columns = max(round(height / region), 1), max(round(width / region), 1)
    # Rows are whole registers long. The padding is so far from any colour that it joins nothing.
    planes = simd.aligned_empty((5, height, -(-width // LANES) * LANES))
    planes[:3, :, :width], planes[:3, :, width:], planes[4, :, width:] = lab, _FAR**0.55, -1
    cell_y, cell_x = np.arange(height) * rows // height, np.arange(width) * columns // width
    planes[4, :, :width] = cell_y[:, None] * columns + cell_x
    centres = np.zeros((rows * columns, 5), np.float32)
    centres[:, 3] = np.repeat((np.arange(rows) + 0.5) * height / rows, columns)
    centres[:, 4] = np.tile((np.arange(columns) + 0.5) * width / columns, rows)
    _cluster(planes, centres, region)
    return planes[4, :, :width].astype(np.intp)


def statistics(lab: Floats, labels: NDArray[np.intp]) -> tuple[NDArray[np.float64], ...]:
    """For each label its area, and each channel's mean and variance (label, channel)."""
    sums = np.zeros((labels.max() + 1, 7))
    _add_up(lab, labels, sums)
    means, squares = np.hsplit(sums[:, 1:] / np.maximum(sums[:, :1], 1), 2)
    return sums[:, 0], means, squares - means**2


@typed_kernel("void(f4[:, :, ::1], i8[:, ::1], f8[:, ::1])")
def _add_up(lab: Floats, labels: NDArray[np.intp], sums: NDArray[np.float64]) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = np.uint64(labels[y, x])
            sums[label, 0] += 1
            for channel in range(3):
                value = np.float64(lab[channel, y, x])
                sums[label, 1 + channel] += value
                sums[label, 4 + channel] += value * value


@helper
def _window(planes: Floats, centre: Floats, region: int) -> tuple[int, int, int, int]:
    y, x = int(centre[3]), int(centre[4])
    top, bottom = max(y - region, 0), min(y + region + 1, planes.shape[1])
    return top, bottom, max(x - region, 0) // LANES * LANES, min(x + region + 1, planes.shape[2])


@helper
def _claim(planes: Floats, centre: Floats, label: int, region: int, ramp: Any) -> None:
    """Give the centre the pixels near it that no closer centre has."""
    top, bottom, left, right = _window(planes, centre, region)
    pull = np.float32(_COMPACTNESS / region**2)
    lightness, a, b, centre_y, centre_x = centre[0], centre[1], centre[2], centre[3], centre[4]
    for x in range(left, right, LANES):
        across = ramp + (x - centre_x)
        across = across * across * pull
        for y in range(top, bottom):
            down = np.float32(y) - centre_y
            distance = across + down * down * pull
            for channel, mean in enumerate((lightness, a, b)):
                gap = simd.load(planes, (channel, y, x), LANES) - mean
                distance = simd.fma(gap, gap, distance)
            best, owner = simd.load(planes, (3, y, x), LANES), simd.load(planes, (4, y, x), LANES)
            simd.store(planes, (4, y, x), simd.where_greater(best, distance, label, owner))
            simd.store(planes, (3, y, x), simd.minimum(best, distance))


@helper
def _move(planes: Floats, centre: Floats, label: int, region: int, ramp: Any) -> None:
    """Move the centre to the mean of its pixels."""
    top, bottom, left, right = _window(planes, centre, region)
    count = lightness = a = b = sum_y = sum_x = simd.splat(0, LANES)
    for x in range(left, right, LANES):
        for y in range(top, bottom):
            gap = simd.absolute(simd.load(planes, (4, y, x), LANES) - label)
            owned = simd.where_greater(gap, 0, 0, 1)
            count += owned
            lightness = simd.fma(owned, simd.load(planes, (0, y, x), LANES), lightness)
            a = simd.fma(owned, simd.load(planes, (1, y, x), LANES), a)
            b = simd.fma(owned, simd.load(planes, (2, y, x), LANES), b)
            sum_y, sum_x = simd.fma(owned, y, sum_y), simd.fma(owned, ramp + x, sum_x)
    if simd.total(count) > 0:
        for axis, sums in enumerate((lightness, a, b, sum_y, sum_x)):
            centre[axis] = simd.total(sums) / simd.total(count)


@typed_kernel("void(f4[:, :, ::1], f4[:, ::1], i8)")
def _cluster(planes: Floats, centres: Floats, region: int) -> None:
    """`planes` are L, a, b, distance and label; a centre is L, a, b, y and x."""
    ramp = simd.load(np.arange(LANES).astype(np.float32), 0, LANES)
    for _ in range(_ROUNDS):
        for label in range(len(centres)):
            _move(planes, centres[label], label, region, ramp)
        for y in range(planes.shape[1]):
            for x in range(0, planes.shape[2], LANES):
                simd.store(planes, (3, y, x), simd.splat(_FAR, LANES))
        for label in range(len(centres)):
            _claim(planes, centres[label], label, region, ramp)
