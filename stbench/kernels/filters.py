"""Separable filters on float32 volumes (t, y, x). Borders repeat the edge.

A filter computes only `region`, three slices of its input. Each value is the same whatever the
region, which is what lets a long clip be processed in pieces.
"""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd, strips
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.simd import LANES, aligned_empty
from stbench.kernels.strips import ROWS

Volume = NDArray[np.float32]
Region = tuple[slice, ...]
Places = tuple[int, int, int]  # of the even and odd taps in a strip, and of the strip in time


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


class Scratch(threading.local):
    """Each thread's named buffers. The system takes longer to clear memory than we to filter it."""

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


_SPARE: deque[Scratch] = deque(maxlen=1)


@contextmanager
def borrowed_scratch() -> Iterator[Scratch]:
    """The last user's, unless it is still in use. No value is carried from one to the next."""
    try:
        scratch = _SPARE.pop()
    except IndexError:
        scratch = Scratch()
    yield scratch
    _SPARE.append(scratch)


def radius(scale: float) -> int:
    """Where a Gaussian is cut: at three standard deviations."""
    return int(3 * scale + 0.5)


@cache
def gaussian(scale: float) -> NDArray[np.float32]:
    offsets = np.arange(-radius(scale), radius(scale) + 1)
    taps = np.exp(-0.5 * (offsets / scale) ** 2)
    return (taps / taps.sum()).astype(np.float32)


@cache
def half_gaussian(scale: float) -> NDArray[np.float32]:
    return strips.halved(gaussian(scale))


def blur(
    volume: NDArray[Any], sigma: float, region: Region | None = None, out: Volume | None = None
) -> Volume:
    """Each frame smoothed by a Gaussian of `sigma` pixels. uint8 comes out in [0, 1]."""
    frames, rows, columns = region = region or whole(volume)
    half, margin = half_gaussian(sigma), radius(sigma)
    out = aligned_empty(extent(region)) if out is None else out
    _, taller, wider = grown(region, (0, margin, margin), volume.shape)
    source = volume[frames, taller, wider]
    top, left = rows.start - taller.start, columns.start - wider.start
    is_bytes = source.dtype == np.uint8
    if source.strides[2] != (1 if is_bytes else 4) or not (is_bytes or source.dtype == np.float32):
        source = np.array(source, np.uint8 if is_bytes else np.float32, order="C")
    kernel, down = (_blur_bytes, half / np.float32(255)) if is_bytes else (_blur_floats, half)
    strip, square = strips.new_strip(out.shape[1] + 2 * len(half)), strips.new_strip(0)
    turned = strips.new_strip(-(-out.shape[1] // LANES) * strips.room(source.shape[2], half))
    kernel(source, down, half, top, left, strip, square, turned, out)
    return out


def smooth_in_time(
    volume: Volume, tau: float, region: Region | None = None, out: Volume | None = None
) -> Volume:
    """Each pixel smoothed by a Gaussian of `tau` frames."""
    frames, rows, columns = region = region or whole(volume)
    out = Scratch().by_rows("out", extent(region)) if out is None else out
    source, half = volume[:, rows, columns].swapaxes(0, 1), half_gaussian(tau)
    strip = strips.new_strip(len(out) + 2 * len(half))
    _filter_down(source, half, frames.start, strip, out.swapaxes(0, 1))
    return out


def energy_in_time(
    volume: Volume, taps: NDArray[np.complex128], lead: int, region: Region, out: Volume
) -> Volume:
    """|sum over k of taps[k] * volume[t + k - lead]|², at each voxel."""
    frames, rows, columns = region
    source, strip = volume[:, rows, columns].swapaxes(0, 1), strips.new_strip(len(out) + len(taps))
    if abs(taps - taps[::-1].conj()).max() < 1e-12:  # as a Gabor pair is; it halves the work
        even, odd = strips.halved(taps.real), strips.halved(taps.imag)
        pad = len(odd) - 1
        kernel, places = _mirrored_energy, (pad, pad, frames.start - lead + len(taps) // 2 - pad)
    else:
        used = np.flatnonzero(np.abs(taps.real) > 1e-12)  # the even part may be shorter
        even, odd = strips.padded(taps.real[used[0] : used[-1] + 1]), strips.padded(taps.imag)
        kernel, places = _any_energy, (used[0], 0, frames.start - lead)
    kernel(source, even, odd, places, strip, out.swapaxes(0, 1))
    return out


# The processor cannot foresee the order in which strips are read and written, so the kernels
# fetch the next plane while they work on this one.


@helper
def _fill_strip(source: Volume, plane: int, first: int, x: int, rows: int, strip: Volume) -> None:
    start, stop = max(-first, 0), min(source.shape[1] - first, rows)
    for row in range(start, stop):
        strips.put(strip, row, simd.load_part(source, (plane, first + row, x), source.shape[2] - x))
    strips.repeat_edges(strip, start, stop, start, rows - stop)


@helper
def _write(values: Any, source: Volume, first: int, out: Volume, at: tuple[int, int, int]) -> None:
    plane, row, x = at
    simd.prefetch(source, (plane + 1, first + row, x))
    simd.prefetch(out, (plane + 1, row, x))
    if row < out.shape[1]:
        simd.store_part(out, at, values, out.shape[2] - x)


@typed_kernel("void(f4[:, :, :], f4[::1], i8, f4[:, ::1], f4[:, :, :])")
def _filter_down(source: Volume, half: Volume, first: int, strip: Volume, out: Volume) -> None:
    """out[:, i] = the sum over ±k of half[|k|] * source[:, first + i + k]."""
    (planes, rows, width), pad = out.shape, len(half) - 1
    for plane in range(planes):
        for x in range(0, width, LANES):
            _fill_strip(source, plane, first - pad, x, rows + 2 * pad, strip)
            for row in range(0, rows, ROWS):
                sums = strips.smoothed(strip, pad + row, half)
                for i in range(ROWS):
                    _write(sums[i], source, first, out, (plane, row + i, x))


def _energy_down(real_part: Any, imaginary_part: Any) -> Any:
    @helper
    def run(
        source: Volume, even: Volume, odd: Volume, places: Places, strip: Volume, out: Volume
    ) -> None:
        """Two filters, squared and added."""
        (planes, rows, width), (at_even, at_odd, first) = out.shape, places
        length = at_odd + len(odd)
        for plane in range(planes):
            for x in range(0, width, LANES):
                _fill_strip(source, plane, first, x, rows + length, strip)
                for row in range(0, rows, ROWS):
                    real = real_part(strip, at_even + row, even)
                    imaginary = imaginary_part(strip, at_odd + row, odd)
                    for i in range(ROWS):
                        energy = simd.fma(real[i], real[i], imaginary[i] * imaginary[i])
                        _write(energy, source, first + length // 2, out, (plane, row + i, x))

    return run


_one_by_one = _energy_down(strips.filtered, strips.filtered)
_in_pairs = _energy_down(strips.smoothed, strips.contrasted)
_ENERGY = "void(f4[:, :, :], f4[::1], f4[::1], UniTuple(i8, 3), f4[:, ::1], f4[:, :, :])"


@typed_kernel(_ENERGY)
def _any_energy(source: Any, even: Any, odd: Any, places: Places, strip: Any, out: Any) -> None:
    _one_by_one(source, even, odd, places, strip, out)


@typed_kernel(_ENERGY)
def _mirrored_energy(
    source: Any, even: Any, odd: Any, places: Places, strip: Any, out: Any
) -> None:
    _in_pairs(source, even, odd, places, strip, out)


def _filter_planes(
    source: Volume,
    down: Volume,
    across: Volume,
    top: int,
    left: int,
    strip: Volume,
    square: Volume,
    turned: Volume,
    out: Volume,
) -> None:
    """As `_filter_down`, then the same along x: squares are turned, so that x runs down too."""
    (planes, height, width), columns, pad = out.shape, source.shape[2], len(down) - 1
    length = len(turned) // -(-height // LANES)
    for plane in range(planes):
        for x in range(0, columns, LANES):
            _fill_strip(source, plane, top - pad, x, height + 2 * pad, strip)
            for y in range(0, height, LANES):
                strips.smooth_square(strip, pad + y, down, square)
                simd.transpose(square, (0, 0), turned, (y // LANES * length + pad + x, 0))
        for y in range(0, height, LANES):
            start = y // LANES * length + pad
            strips.repeat_edges(turned, start, start + columns, pad, pad)
            for x in range(0, width, LANES):
                strips.smooth_square(turned, start + left + x, across, square)
                simd.transpose(square, (0, 0), square, (0, 0))
                for row in range(LANES):
                    _write(strips.get(square, row), source, top, out, (plane, y + row, x))


_blur_bytes, _blur_floats = (
    typed_kernel(
        f"void(Array({kind}, 3, 'A', readonly=True), f4[::1], f4[::1], i8, i8,"
        "f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, :])"
    )(_filter_planes)
    for kind in ("u1", "f4")
)
