"""The second-moment matrix M: products of the first derivatives, smoothed in space and time.

A few frames are done at once, so that their six products stay in the cache. The products are
smoothed along t and turned, which leaves a frame in each lane; then along x; then along y.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from stbench.core.clock import work_seconds
from stbench.detectors.derivatives import smoothed_with_border
from stbench.detectors.tiles import cut
from stbench.kernels import simd, strips
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.filters import (
    Region,
    Scratch,
    Volume,
    extent,
    grown,
    half_gaussian,
    radius,
    within,
)
from stbench.kernels.simd import LANES
from stbench.kernels.strips import ROWS

Measure = Callable[[Volume, Volume], None]
"""From rows of M's entries tt, yy, xx, ty, tx and yx, into a row of saliencies."""

_RUN = 16  # frames done at once
_GROUPS = _RUN // LANES
_SIDE = 400  # larger frames are done in pieces
_MEASURED = 24_000  # voxels whose matrices are measured at once


def measure_moments(
    measures: Sequence[Measure],
    blurred: Volume,
    sigma: float,
    tau: float,
    region: Region,
    scratch: Scratch,
) -> list[tuple[Volume, float]]:
    """Each measure of M at each voxel of the region, with the seconds that measuring took.

    Derivatives are scaled by sigma and tau, and their products smoothed at 2 sigma and 2 tau.
    """
    count, height, width = extent(region)
    out = scratch.volume("saliency", (len(measures), width, height, count + -count % _RUN))
    pieces = cut(region[1], -(-height // _SIDE)), cut(region[2], -(-width // _SIDE))
    seconds = np.zeros(len(measures))
    for rows, columns in product(*pieces):
        piece = (region[0], rows, columns)
        _, y, x = within(piece, region)
        seconds += _measure_piece(measures, blurred, sigma, tau, piece, scratch, out[:, x, y])
    return [(own.T[:count], spent) for own, spent in zip(out, seconds.tolist(), strict=True)]


def _measure_piece(
    measures: Sequence[Measure],
    blurred: Volume,
    sigma: float,
    tau: float,
    region: Region,
    scratch: Scratch,
    out: Volume,
) -> list[float]:
    """`out` is (measure, x, y, t), with room for whole runs. Gives each measure's seconds."""
    window = grown(region, (radius(2 * tau), radius(2 * sigma), radius(2 * sigma)), blurred.shape)
    smoothed = smoothed_with_border(blurred, tau, window, scratch)
    first, top, left = (side.start for side in within(region, window))
    count, height, width = extent(region)
    _, rows, columns = extent(window)
    in_time, in_space = half_gaussian(2 * tau), half_gaussian(2 * sigma)
    scales = np.array([tau, sigma], np.float32) / 2

    products = strips.new_strip(6 * (_RUN + 2 * len(in_time)))
    turned = strips.new_strip(6 * _GROUPS * strips.room(columns, in_space))
    square, column = strips.new_strip(0), strips.new_strip(strips.room(rows, in_space))
    # An odd number of cache lines from one column to the next spreads them over the cache.
    tall = -(-rows // _GROUPS) | 1
    upright = scratch.volume("upright", (6 * _GROUPS, width, tall * _GROUPS, LANES))
    whole_rows = height + -height % ROWS
    step = max(_MEASURED // (whole_rows * _RUN), 1)
    moments = scratch.volume("moments", (6, step * whole_rows * _RUN))
    values = scratch.volume("values", (step, whole_rows, _RUN))
    seconds, outs = [0.0] * len(measures), list(out)
    for t in range(0, count, _RUN):
        _smooth_rows(
            smoothed, first + t, left, scales, in_time, in_space, products, square, turned, upright
        )
        for x in range(0, width, step):
            some = min(step, width - x)
            _smooth_columns(upright, x, some, rows, top, whole_rows, in_space, column, moments)
            for index, measure in enumerate(measures):
                started = work_seconds()
                measure(moments, values[:some].reshape(-1))
                _place(values, x, t, outs[index])
                seconds[index] += work_seconds() - started
    return seconds


@helper
def _gradient_products(
    v: Volume, at: tuple[int, int, int], scales: Volume, out: Volume, row: int, apart: int
) -> None:
    y, t, x = at
    n = v.shape[2] - 1 - x
    dt = (simd.load_part(v, (y, t + 1, x), n) - simd.load_part(v, (y, t - 1, x), n)) * scales[0]
    dy = (simd.load_part(v, (y + 1, t, x), n) - simd.load_part(v, (y - 1, t, x), n)) * scales[1]
    dx = (simd.load_part(v, (y, t, x + 1), n) - simd.load_part(v, (y, t, x - 1), n)) * scales[1]
    products = dt * dt, dy * dy, dx * dx, dt * dy, dt * dx, dy * dx
    for entry in range(6):
        strips.put(out, entry * apart + row, products[entry])


@typed_kernel(
    "void(f4[:, :, ::1], i8, i8, f4[::1], f4[::1], f4[::1],"
    "f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, :, ::1])"
)
def _smooth_rows(
    smoothed: Volume,
    first: int,
    left: int,
    scales: Volume,
    in_time: Volume,
    in_space: Volume,
    products: Volume,
    square: Volume,
    turned: Volume,
    out: Volume,
) -> None:
    """The run's products, smoothed along t and x, as (entry and group, x, y, frame)."""
    rows, frames, columns = smoothed.shape[0] - 2, smoothed.shape[1] - 2, smoothed.shape[2] - 2
    lead, pad, width = len(in_time) - 1, len(in_space) - 1, out.shape[1]
    span, length = _RUN + 2 * lead, len(turned) // len(out)
    for y in range(rows):
        for x in range(0, columns, LANES):
            for row in range(span):
                t = min(max(first - lead + row, 0), frames - 1)
                _gradient_products(smoothed, (y + 1, t + 1, x + 1), scales, products, row, span)
            for part in range(len(out)):
                start = part // _GROUPS * span + lead + part % _GROUPS * LANES
                strips.smooth_square(products, start, in_time, square)
                simd.transpose(square, (0, 0), turned, (part * length + pad + x, 0))
        fetched = 0  # of the next row's frames, a little at a time
        for part in range(len(out)):
            start = part * length + pad
            strips.repeat_edges(turned, start, start + columns, pad, pad)
            for x in range(0, width, ROWS):
                sums = strips.smoothed(turned, start + left + x, in_space)
                for i in range(ROWS):
                    simd.prefetch(smoothed, (y + 3, max(first - lead, 0), fetched))
                    fetched = min(fetched + LANES, (span + 2) * smoothed.shape[2])
                    if x + i < width:
                        simd.prefetch(out, (part, x + i, y + _GROUPS, 0))
                        simd.store(out, (part, x + i, y, 0), sums[i])


@typed_kernel("void(f4[:, :, :, ::1], i8, i8, i8, i8, i8, f4[::1], f4[:, ::1], f4[:, ::1])")
def _smooth_columns(
    upright: Volume,
    first: int,
    count: int,
    rows: int,
    top: int,
    height: int,
    half: Volume,
    strip: Volume,
    out: Volume,
) -> None:
    """Some columns of `_smooth_rows`, smoothed along y. A row of `out` runs over (x, y, frame)."""
    pad = len(half) - 1
    for part in range(len(upright)):
        entry, lane = part // _GROUPS, part % _GROUPS * LANES
        for x in range(count):
            for y in range(rows):
                strips.put(strip, pad + y, simd.load(upright, (part, first + x, y, 0), LANES))
            strips.repeat_edges(strip, pad, pad + rows, pad, pad + ROWS)
            for y in range(0, height, ROWS):
                sums = strips.smoothed(strip, pad + top + y, half)
                for i in range(ROWS):
                    simd.prefetch(upright, (part, first + x + 1, top + y + i, 0))
                    simd.store(out, (entry, (x * height + y + i) * _RUN + lane), sums[i])


@typed_kernel("void(f4[:, :, ::1], i8, i8, f4[:, :, :])")
def _place(values: Volume, first: int, t: int, out: Volume) -> None:
    for x in range(min(len(values), len(out) - first)):
        for y in range(out.shape[1]):
            simd.prefetch(out, (first + x + len(values), y, t))
            simd.store(out, (first + x, y, t), simd.load(values, (x, y, 0), _RUN))
