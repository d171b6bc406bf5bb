"""Separable filters on float32 volumes (t, y, x). Borders repeat the edge.

A filter computes only `region`, three slices of its input. Each value is the same whatever the
region, which is what lets a long clip be processed in pieces.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.simd import LANES, aligned_empty

Volume = NDArray[np.float32]
Region = tuple[slice, ...]

_ROWS = 8  # independent sums that keep both multiply-add units busy
_WIDE = _ROWS * LANES
_LINE = 16  # floats in a cache line
CACHED_VOXELS = 80_000  # an intermediate of this size stays in the L2 cache


def whole(volume: NDArray[np.generic]) -> Region:
    return tuple(slice(0, size) for size in volume.shape)


def extent(region: Region) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in region)


def grown(region: Region, margins: tuple[int, ...], shape: tuple[int, ...]) -> Region:
    """The region with margins around it, as far as a volume of `shape` goes."""
    sides = zip(region, margins, shape, strict=True)
    return tuple(slice(max(s.start - m, 0), min(s.stop + m, size)) for s, m, size in sides)


def within(region: Region, outer: Region) -> Region:
    """The region in the coordinates of `outer`."""
    sides = zip(region, outer, strict=True)
    return tuple(slice(s.start - o.start, s.stop - o.start) for s, o in sides)


class Scratch:
    """Named buffers to use again: the system takes longer to clear new memory than to filter it."""

    def __init__(self) -> None:
        self._buffers: dict[str, Volume] = {}

    def volume(self, name: str, shape: tuple[int, ...]) -> Volume:
        size = math.prod(shape)
        if len(self._buffers.get(name, ())) <= size:
            self._buffers.pop(name, None)
            self._buffers[name] = aligned_empty((2 * size + 1,))  # untouched pages cost nothing
        return self._buffers[name][:size].reshape(shape)

    def by_rows(self, name: str, shape: tuple[int, ...]) -> Volume:
        """A volume stored as (y, t, x), so that filters along time read memory in order."""
        return self.volume(name, (shape[1], shape[0], shape[2])).swapaxes(0, 1)


def radius(scale: float) -> int:
    """Where a Gaussian is cut: at three standard deviations."""
    return int(3 * scale + 0.5)


@cache
def gaussian(scale: float) -> NDArray[np.float32]:
    offsets = np.arange(-radius(scale), radius(scale) + 1)
    taps = np.exp(-0.5 * (offsets / scale) ** 2)
    return (taps / taps.sum()).astype(np.float32)


def blur(
    volume: NDArray[Any], sigma: float, region: Region | None = None, out: Volume | None = None
) -> Volume:
    """Each frame smoothed by a Gaussian of `sigma` pixels. uint8 comes out in [0, 1]."""
    frames, rows, columns = region = region or whole(volume)
    taps, margin = gaussian(sigma), radius(sigma)
    out = aligned_empty(extent(region)) if out is None else out
    _, taller, wider = grown(region, (0, margin, margin), volume.shape)
    source = volume[frames, taller, wider]
    top, left = rows.start - taller.start - margin, columns.start - wider.start - margin
    is_ready = source.dtype == np.float32 and source.strides[2] == 4 and source.flags.writeable
    batch = len(out) if is_ready else CACHED_VOXELS // (source.shape[1] * source.shape[2])
    batch = max(batch, 1)
    down = taps / np.float32(255) if source.dtype == np.uint8 else taps
    for t in range(0, len(out), batch):
        part = source if is_ready else np.array(source[t : t + batch], np.float32, order="C")
        _filter_planes(part, down, taps, top, left, out[t : t + batch])
    return out


def smooth_in_time(
    volume: Volume, tau: float, region: Region | None = None, out: Volume | None = None
) -> Volume:
    """Each pixel smoothed by a Gaussian of `tau` frames."""
    frames, rows, columns = region = region or whole(volume)
    out = Scratch().by_rows("out", extent(region)) if out is None else out
    source = volume[:, rows, columns].swapaxes(0, 1)
    _filter_down(source, gaussian(tau), frames.start - radius(tau), out.swapaxes(0, 1))
    return out


def energy_in_time(
    volume: Volume, taps: NDArray[np.complex128], lead: int, region: Region, out: Volume
) -> Volume:
    """|sum over k of taps[k] * volume[t + k - lead]|², at each voxel."""
    frames, rows, columns = region
    even, odd = taps.real.astype(np.float32), taps.imag.astype(np.float32)
    used = np.flatnonzero(np.abs(even) > 1e-12)  # the asymmetric filter's even part is shorter
    start, stop = (used[0], used[-1] + 1) if len(used) else (0, 0)
    source = volume[:, rows, columns].swapaxes(0, 1)
    _energy_down(source, even, odd, start, stop, frames.start - lead, out.swapaxes(0, 1))
    return out


# The kernels copy a strip one register wide into a buffer, with its borders. There a filter is a
# plain sum of aligned loads from the L1 cache, whatever the volume's strides. The processor cannot
# foresee that order of access, so the kernels fetch the next plane while they work on this one.


@helper
def _buffer(rows: int, width: int) -> Volume:
    raw = np.empty(rows * width + LANES, np.float32)
    start = (LANES - raw.ctypes.data // 4 % LANES) % LANES
    return raw[start : start + rows * width].reshape((rows, width))


@helper
def _strip(rows: int) -> Volume:
    strip = _buffer(rows + 2 * LANES, LANES)
    for row in range(len(strip)):  # leftovers in the spare rows could be slow denormal numbers
        simd.store(strip, (row, 0), simd.splat(0, LANES))
    return strip


@helper
def _fill_strip(source: Volume, plane: int, first: int, x: int, rows: int, strip: Volume) -> None:
    last, count = source.shape[1] - 1, source.shape[2] - x
    start, stop = min(max(-first, 0), rows), min(last + 1 - first, rows)
    for row in range(start, stop):
        simd.store(strip, (row, 0), simd.load_part(source, (plane, first + row, x), count))
    for row in range(start):
        simd.store(strip, (row, 0), simd.load(strip, (start, 0), LANES))
    for row in range(stop, rows):
        simd.store(strip, (row, 0), simd.load(strip, (stop - 1, 0), LANES))


@helper
def _fetch_ahead(volume: Volume, plane: int, row: int, share: float) -> int:
    """Ask for a plane's rows from `row` on, up to a share of them all. Gives the next row."""
    stop = int(share * volume.shape[1]) if plane < len(volume) else 0
    while row < stop:
        for x in range(0, volume.shape[2], _LINE):
            simd.prefetch(volume, (plane, row, x))
        row += 1
    return row


@helper
def _pace(width: int, rows: int) -> float:
    """The share of a plane that `_ROWS` rows of one strip are."""
    return 1 / (-(-width // LANES) * -(-rows // _ROWS))


@helper
def _filter_rows(strip: Volume, taps: Volume, row: int) -> None:
    """In place, for `_ROWS` rows: row i becomes the sum over k of taps[k] * row (i + k)."""
    sums = simd.splat(0, _WIDE)
    for k in range(len(taps)):
        sums = simd.fma(simd.load(strip, (row + k, 0), _WIDE), taps[k], sums)
    simd.store(strip, (row, 0), sums)


@helper
def _empty_strip(strip: Volume, out: Volume, plane: int, x: int) -> None:
    for row in range(out.shape[1]):
        simd.store_part(out, (plane, row, x), simd.load(strip, (row, 0), LANES), out.shape[2] - x)


@typed_kernel("void(f4[:, :, :], f4[::1], i8, f4[:, :, :])")
def _filter_down(source: Volume, taps: Volume, first: int, out: Volume) -> None:
    """out[:, i] = the sum over k of taps[k] * source[:, first + i + k]."""
    planes, rows, width = out.shape
    strip, pace = _strip(rows + len(taps)), _pace(width, rows)
    for plane in range(planes):
        reading, writing, done = 0, 0, 0.0
        for x in range(0, width, LANES):
            _fill_strip(source, plane, first, x, rows + len(taps) - 1, strip)
            for row in range(0, rows, _ROWS):
                done += pace
                reading = _fetch_ahead(source, plane + 1, reading, done)
                writing = _fetch_ahead(out, plane + 1, writing, done)
                _filter_rows(strip, taps, row)
            _empty_strip(strip, out, plane, x)


@typed_kernel("void(f4[:, :, :], f4[::1], f4[::1], i8, i8, i8, f4[:, :, :])")
def _energy_down(
    source: Volume, even: Volume, odd: Volume, start: int, stop: int, first: int, out: Volume
) -> None:
    """As `_filter_down` with two filters, squared and added. `even` is 0 outside start:stop."""
    planes, rows, width = out.shape
    strip, pace = _strip(rows + len(odd)), _pace(width, rows)
    for plane in range(planes):
        reading, writing, done = 0, 0, 0.0
        for x in range(0, width, LANES):
            _fill_strip(source, plane, first, x, rows + len(odd) - 1, strip)
            for row in range(0, rows, _ROWS):
                done += pace
                reading = _fetch_ahead(source, plane + 1, reading, done)
                writing = _fetch_ahead(out, plane + 1, writing, done)
                real = imaginary = simd.splat(0, _WIDE)
                for k in range(len(odd)):
                    values = simd.load(strip, (row + k, 0), _WIDE)
                    imaginary = simd.fma(values, odd[k], imaginary)
                    if start <= k < stop:
                        real = simd.fma(values, even[k], real)
                simd.store(strip, (row, 0), simd.fma(real, real, imaginary * imaginary))
            _empty_strip(strip, out, plane, x)


@typed_kernel("void(f4[:, :, :], f4[::1], f4[::1], i8, i8, f4[:, :, :])")
def _filter_planes(
    source: Volume, down: Volume, across: Volume, top: int, left: int, out: Volume
) -> None:
    """As `_filter_down`, then the same along x: squares are turned, so that x runs down too."""
    planes, height, width = out.shape
    columns, pad = source.shape[2], len(across) // 2
    bands, length = -(-height // LANES), columns + 2 * pad + 2 * LANES
    strip, square = _strip(height + len(down)), _strip(0)
    turned = _buffer(bands * length, LANES)
    pace_down, pace_across = _pace(columns, height), _pace(height, width)
    for plane in range(planes):
        writing, done = 0, 0.0
        for x in range(0, columns, LANES):
            _fill_strip(source, plane, top, x, height + len(down) - 1, strip)
            for row in range(0, height, _ROWS):
                done += pace_down
                writing = _fetch_ahead(out, plane, writing, done)
                _filter_rows(strip, down, row)
            for band in range(bands):
                simd.transpose(strip, (band * LANES, 0), turned, (band * length + pad + x, 0))
        target, reading, done = out[plane], 0, 0.0
        for band in range(bands):
            y, start = band * LANES, band * length + pad
            first = simd.load(turned, (start, 0), LANES)
            last = simd.load(turned, (start + columns - 1, 0), LANES)
            for row in range(pad):
                simd.store(turned, (start - 1 - row, 0), first)
            for row in range(pad + LANES):
                simd.store(turned, (start + columns + row, 0), last)
            used = turned[start + left :]
            for row in range(0, width, _ROWS):
                done += pace_across
                reading = _fetch_ahead(source, plane + 1, reading, done)
                _filter_rows(used, across, row)
            for x in range(0, width, LANES):
                if y + LANES <= height and x + LANES <= width:
                    simd.transpose(used, (x, 0), target, (y, x))
                else:
                    simd.transpose(used, (x, 0), square, (0, 0))
                    for row in range(min(LANES, height - y)):
                        values = simd.load(square, (row, 0), LANES)
                        simd.store_part(target, (y + row, x), values, width - x)
