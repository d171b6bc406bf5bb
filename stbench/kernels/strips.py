"""Pieces of kernels that filter down a *strip*: a buffer one register wide, with its borders.

There a filter is a plain sum of aligned loads from the L1 cache, whatever the volume's strides.
`ROWS` results are summed at once, `_TAPS` taps at a time, so that a loaded row serves several.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import helper
from stbench.kernels.simd import LANES, REGISTERS, aligned_empty

Floats = NDArray[np.float32]

ROWS = 8  # independent sums that keep both multiply-add units busy
_TAPS = 3 if REGISTERS >= 32 else 2  # each takes a register, and two more for its rows


def new_strip(rows: int) -> Floats:
    """With spare rows, since results come in whole groups."""
    strip = aligned_empty((rows + 2 * LANES, LANES))
    strip[:] = 0  # leftovers could be slow denormal numbers
    return strip


def room(rows: int, half: Floats) -> int:
    """The length of a strip that holds `rows`, their borders, and spare rows."""
    return rows + 2 * len(half) + 2 * LANES


def padded(taps: NDArray[Any]) -> Floats:
    """Any taps, as `filtered` takes them."""
    return np.concatenate([taps, np.zeros(-len(taps) % _TAPS)], dtype=np.float32)


def halved(taps: NDArray[Any]) -> Floats:
    """Symmetric taps, as `smoothed` takes them: from the middle on."""
    middle = len(taps) // 2
    return np.concatenate([taps[middle : middle + 1], padded(taps[middle + 1 :])], dtype=np.float32)


@helper
def get(strip: Floats, row: int) -> Any:
    return simd.load(strip, (0, row * LANES), LANES)  # a constant stride lets LLVM share loads


@helper
def put(strip: Floats, row: int, values: Any) -> None:
    simd.store(strip, (0, row * LANES), values)


@helper
def repeat_edges(strip: Floats, start: int, stop: int, before: int, after: int) -> None:
    """Give the rows start:stop borders of these lengths."""
    first, last = get(strip, start), get(strip, stop - 1)
    for row in range(start - before, start):
        put(strip, row, first)
    for row in range(stop, stop + after):
        put(strip, row, last)


@helper
def _add_taps(total: Any, strip: Floats, row: int, taps: Floats, k: int) -> Any:
    for j in range(_TAPS):
        total = simd.fma(get(strip, row + k + j), simd.spread(taps, k + j), total)
    return simd.in_turn(total)


@helper
def _add_pairs(total: Any, strip: Floats, row: int, half: Floats, k: int) -> Any:
    for j in range(_TAPS):
        pair = get(strip, row + k + j) + get(strip, row - k - j)
        total = simd.fma(pair, simd.spread(half, k + j), total)
    return simd.in_turn(total)


@helper
def _add_differences(total: Any, strip: Floats, row: int, half: Floats, k: int) -> Any:
    for j in range(_TAPS):
        difference = get(strip, row + k + j) - get(strip, row - k - j)
        total = simd.fma(difference, simd.spread(half, k + j), total)
    return simd.in_turn(total)


@helper
def _add_middle(total: Any, strip: Floats, row: int, half: Floats, k: int) -> Any:
    return get(strip, row) * simd.spread(half, 0)


def _for_rows(add: Any) -> Any:
    @helper
    def run(s: Any, strip: Floats, row: int, taps: Floats, k: int) -> Any:
        return (
            add(s[0], strip, row, taps, k),
            add(s[1], strip, row + 1, taps, k),
            add(s[2], strip, row + 2, taps, k),
            add(s[3], strip, row + 3, taps, k),
            add(s[4], strip, row + 4, taps, k),
            add(s[5], strip, row + 5, taps, k),
            add(s[6], strip, row + 6, taps, k),
            add(s[7], strip, row + 7, taps, k),
        )

    return run


_with_taps, _with_pairs, _with_middle = map(_for_rows, (_add_taps, _add_pairs, _add_middle))
_with_differences = _for_rows(_add_differences)


@helper
def _zeros() -> Any:
    zero = simd.splat(0, LANES)
    return zero, zero, zero, zero, zero, zero, zero, zero


@helper
def filtered(strip: Floats, row: int, taps: Floats) -> Any:
    """`ROWS` vectors; number i is the sum over k of taps[k] * strip[row + i + k]."""
    sums = _zeros()
    for k in range(0, len(taps), _TAPS):
        sums = _with_taps(sums, strip, row, taps, k)
    return sums


@helper
def smoothed(strip: Floats, row: int, half: Floats) -> Any:
    """`ROWS` vectors; number i is the sum over ±k of half[|k|] * strip[row + i + k]."""
    sums = _with_middle(_zeros(), strip, row, half, 0)
    for k in range(1, len(half), _TAPS):
        sums = _with_pairs(sums, strip, row, half, k)
    return sums


@helper
def contrasted(strip: Floats, row: int, half: Floats) -> Any:
    """As `smoothed`, but the taps before the middle are negative, and the middle is 0."""
    sums = _zeros()
    for k in range(1, len(half), _TAPS):
        sums = _with_differences(sums, strip, row, half, k)
    return sums


@helper
def smooth_square(strip: Floats, row: int, half: Floats, square: Floats) -> None:
    """`LANES` rows of `smoothed`, ready to be turned."""
    for first in range(0, LANES, ROWS):
        sums = smoothed(strip, row + first, half)
        for i in range(ROWS):
            put(square, first + i, sums[i])
