"""Derivatives by central differences, and measures of the 3x3 matrices that they form."""

from typing import Any

from stbench.kernels import simd
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.filters import Region, Scratch, Volume, extent, grown, smooth_in_time, within
from stbench.kernels.simd import LANES

_WIDE = 4 * LANES  # one register's divisions overlap with the others'


def smoothed_with_border(blurred: Volume, tau: float, region: Region, scratch: Scratch) -> Volume:
    """The region smoothed in time, as (y, t, x), with a border of one voxel for derivatives."""
    outer = grown(region, (1, 1, 1), blurred.shape)
    padded = scratch.by_rows("smoothed", tuple(size + 2 for size in extent(region)))
    inner = within(outer, tuple(slice(side.start - 1, side.stop + 1) for side in region))
    smooth_in_time(blurred, tau, outer, padded[inner])
    for axis, side in enumerate(inner):
        layers = padded.swapaxes(0, axis)
        layers[: side.start], layers[side.stop :] = layers[side.start], layers[side.stop - 1]
    return padded.swapaxes(0, 1)


def measure_hessian(
    scale: float, blurred: Volume, tau: float, region: Region, scratch: Scratch
) -> Volume:
    """`scale` times |det H| at each voxel of the region."""
    out = scratch.by_rows("saliency", extent(region))
    hessian_determinant(
        smoothed_with_border(blurred, tau, region, scratch), scale, out.swapaxes(0, 1)
    )
    return out


@helper
def _determinant(tt: Any, yy: Any, xx: Any, ty: Any, tx: Any, yx: Any) -> Any:
    return tt * (yy * xx - yx * yx) - ty * (ty * xx - yx * tx) + tx * (ty * yx - yy * tx)


@helper
def _sum(v: Volume, at: tuple[int, ...], step: tuple[int, ...], count: int) -> Any:
    """The voxels one step after and one step before those at `at`, added."""
    after = simd.load_part(v, (at[0] + step[0], at[1] + step[1], at[2] + step[2]), count)
    return after + simd.load_part(v, (at[0] - step[0], at[1] - step[1], at[2] - step[2]), count)


@typed_kernel("void(f4[:, :, ::1], f4, f4[:, :, ::1])")
def hessian_determinant(v: Volume, scale: float, out: Volume) -> None:
    height, frames, width = out.shape
    for y in range(height):
        for t in range(frames):
            for x in range(0, width, LANES):
                at, n = (y + 1, t + 1, x + 1), width - x
                simd.prefetch(v, (y + 3, t + 1, x))
                simd.prefetch(out, (y + 1, t, x))
                twice = 2 * simd.load_part(v, at, n)
                yy = _sum(v, at, (1, 0, 0), n) - twice
                tt = _sum(v, at, (0, 1, 0), n) - twice
                xx = _sum(v, at, (0, 0, 1), n) - twice
                ty = (_sum(v, at, (1, 1, 0), n) - _sum(v, at, (1, -1, 0), n)) * 0.25
                tx = (_sum(v, at, (0, 1, 1), n) - _sum(v, at, (0, 1, -1), n)) * 0.25
                yx = (_sum(v, at, (1, 0, 1), n) - _sum(v, at, (1, 0, -1), n)) * 0.25
                saliency = simd.absolute(_determinant(tt, yy, xx, ty, tx, yx)) * scale
                simd.store_part(out, (y, t, x), saliency, n)


@helper
def _three(moments: Volume, row: int, i: int) -> tuple[Any, Any, Any]:
    first, second = simd.load(moments, (row, i), _WIDE), simd.load(moments, (row + 1, i), _WIDE)
    return first, second, simd.load(moments, (row + 2, i), _WIDE)


@typed_kernel("void(f4[:, ::1], f4, f4[::1])")
def cornerness(moments: Volume, k: float, out: Volume) -> None:
    assert len(out) >= _WIDE
    for start in range(0, len(out), _WIDE):
        i = min(start, len(out) - _WIDE)
        (tt, yy, xx), (ty, tx, yx) = _three(moments, 0, i), _three(moments, 3, i)
        trace = tt + yy + xx
        saliency = _determinant(tt, yy, xx, ty, tx, yx) - k * trace * trace * trace
        simd.store(out, i, saliency)


@typed_kernel("void(f4[:, ::1], f4[::1])")
def smallest_eigenvalue(moments: Volume, out: Volume) -> None:
    """Laguerre's method on the characteristic cubic, which climbs from 0 to the least root.

    The closed form loses in float32 the digits of an eigenvalue far below the others. This does
    not, because the determinant comes from elimination.
    """
    assert len(out) >= _WIDE
    for start in range(0, len(out), _WIDE):
        i = min(start, len(out) - _WIDE)
        (tt, yy, xx), (ty, tx, yx) = _three(moments, 0, i), _three(moments, 3, i)
        trace = tt + yy + xx
        unit = 1 / simd.maximum(trace, 1e-30)
        tt, yy, xx, ty, tx, yx = tt * unit, yy * unit, xx * unit, ty * unit, tx * unit, yx * unit
        first, second, mixed = tt * yy - ty * ty, tt * xx - tx * tx, tt * yx - ty * tx
        value = simd.maximum(first * second - mixed * mixed, 0) / simd.maximum(tt, 1e-30)
        slope = first + second + yy * xx - yx * yx
        root, bend, limit = simd.splat(0, _WIDE), simd.splat(1, _WIDE), simd.splat(1 / 3, _WIDE)
        while simd.greater_bits(limit, 0):  # left to solve: value - slope s + bend s² - s³ = 0
            spread = simd.sqrt(simd.maximum(slope * slope - 3 * value * bend, 0))
            step = simd.minimum(3 * value / simd.maximum(slope + 2 * spread, 1e-30), limit)
            value = simd.maximum(value - step * (slope - step * (bend - step)), 0)
            slope = slope - step * (2 * bend - 3 * step)
            root, bend = root + step, bend - 3 * step
            # True steps shrink faster than this; rounding could leap past a double root.
            limit = simd.where_greater(step, 3e-4 * root, 0.5 * step, 0)
        simd.store(out, i, root * trace)
