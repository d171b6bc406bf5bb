"""The second-moment matrix M: products of the first derivatives, smoothed in space and time."""

import math
from collections.abc import Iterator

from stbench.detectors.derivatives import gradient_products, smoothed_with_border
from stbench.kernels.filters import (
    Region,
    Scratch,
    Volume,
    blur,
    extent,
    grown,
    radius,
    smooth_in_time,
    within,
)

_RUN = 100  # frames whose six products are held at once


def second_moments(
    blurred: Volume, sigma: float, tau: float, region: Region, scratch: Scratch
) -> Iterator[Volume]:
    """For each frame of the region, rows of M's entries tt, yy, xx, ty, tx and yx.

    Derivatives are scaled by sigma and tau, and their products smoothed at 2 sigma and 2 tau.
    """
    window = grown(region, (radius(2 * tau), radius(2 * sigma), radius(2 * sigma)), blurred.shape)
    smoothed = smoothed_with_border(blurred, tau, window, scratch)
    frames, rows, columns = within(region, window)
    count, *plane = extent(region)
    moments = scratch.volume("moments", (6, *plane))
    step = math.ceil(count / math.ceil(count / _RUN))
    for first in range(frames.start, frames.stop, step):
        run = slice(first, min(first + step, frames.stop))
        for products in _products_smoothed_in_time(smoothed, sigma, tau, run, scratch):
            yield blur(products, 2 * sigma, (slice(0, 6), rows, columns), moments).reshape(6, -1)


def _products_smoothed_in_time(
    smoothed: Volume, sigma: float, tau: float, frames: slice, scratch: Scratch
) -> Volume:
    """(t, product, y, x) for some frames, from `smoothed_with_border`; a row at a time."""
    height, length, width = (size - 2 for size in smoothed.shape)
    (span,) = grown((frames,), (radius(2 * tau),), (length,))
    out = scratch.volume("in time", (frames.stop - frames.start, 6, height, width))
    products = scratch.volume("products", (6, span.stop - span.start, width))
    by_time = products.swapaxes(0, 1)
    region = (*within((frames,), (span,)), slice(0, 6), slice(0, width))
    for y in range(height):
        gradient_products(smoothed[y : y + 3], span.start, sigma / 2, tau / 2, products)
        smooth_in_time(by_time, 2 * tau, region, out[:, :, y])
    return out
