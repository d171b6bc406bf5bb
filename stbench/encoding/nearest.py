"""Exact nearest centres, at a fraction of the arithmetic.

Each vector gets a short *head*: its leading principal coordinates, and the length of the rest.
The distance between two heads is never more than that between the vectors, so one small matrix
product rules out nearly all centres, and only the others are measured in full.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core import simd
from stbench.core.compiled import helper, kernel
from stbench.core.simd import LANES, aligned_empty

Matrix = NDArray[np.float32]

_STEP = 4 * LANES  # vectors are padded to a multiple of this
_PANEL = 64 if LANES == 16 else 16  # 6 x _PANEL sums fill the registers
_ROUNDING = 3e-5  # of squared lengths; bounds are lowered by this much to stay bounds
_BASIS_ROWS = 2500
_BATCH = 512
_FAR = np.float32(3e38)


@dataclass(frozen=True)
class Projected:
    vectors: NDArray[Any]  # uint8 or float32, padded with zeros
    heads: Matrix
    squares: Matrix  # of the heads' lengths


def padded(vectors: NDArray[Any]) -> NDArray[Any]:
    """The vectors as the kernels take them."""
    dtype = np.uint8 if vectors.dtype == np.uint8 else np.float32
    count, size = vectors.shape
    if size % _STEP == 0:
        return np.require(vectors, dtype, "CW")
    out = np.zeros((count, size + -size % _STEP), dtype)
    out[:, :size] = vectors
    return out


class Projection:
    """Principal axes from some typical vectors. They affect the speed, never the answer."""

    def __init__(self, typical: NDArray[Any]) -> None:
        size = typical.shape[1]
        rows = padded(typical[:: -(-len(typical) // _BASIS_ROWS)]).astype(np.float32)
        self._mean = rows.mean(0)
        rows -= self._mean
        rows /= max(np.abs(rows).max(), 1e-30)
        axes = rows[
            np.linspace(0, len(rows) - 1, min(size, max(size // 5, 32), 128) - 1, dtype=int)
        ].T
        for _ in range(3):  # power iteration; float64 keeps the axes orthonormal
            axes = np.linalg.qr((rows.T @ (rows @ axes)).astype(np.float64))[0].astype(np.float32)
        self._axes = axes

    def __call__(self, vectors: NDArray[Any]) -> Projected:
        vectors = padded(vectors)
        heads = np.empty((len(vectors), self._axes.shape[1] + 1), np.float32)
        squares = np.empty(len(vectors), np.float32)
        for start in range(0, len(vectors), _BATCH):
            rows = slice(start, start + _BATCH)
            centred = vectors[rows].astype(np.float32)
            centred -= self._mean
            heads[rows, :-1] = leading = centred @ self._axes
            squares[rows] = np.vecdot(centred, centred)
            rest = squares[rows] * (1 + _ROUNDING) - np.vecdot(leading, leading)
            heads[rows, -1] = np.sqrt(np.maximum(rest, 0))
        return Projected(vectors, heads, squares * np.float32(1 - _ROUNDING))


class Matches:
    """For each vector: its nearest centre so far, and the squared distance to it."""

    def __init__(self, count: int) -> None:
        self.labels = np.full(count, -1, np.int32)
        self.distances = np.full(count, np.inf, np.float32)
        self.runner_up = np.full(count, np.inf, np.float32)  # no other centre is nearer than this


class Centres:
    """Centres to search: all of `centres`, or those listed in `chosen`."""

    def __init__(self, centres: Projected, chosen: NDArray[np.intp] | None = None) -> None:
        self._ids = np.arange(len(centres.vectors)) if chosen is None else chosen
        self._vectors = centres.vectors
        spare = -len(self._ids) % _PANEL
        heads = np.pad(-2 * centres.heads[self._ids], ((0, spare), (0, 0)))
        self._panels = aligned_empty((len(heads) // _PANEL, heads.shape[1], _PANEL))
        self._panels[:] = heads.reshape(-1, _PANEL, heads.shape[1]).swapaxes(1, 2)
        self._squares = np.pad(centres.squares[self._ids], (0, spare), constant_values=_FAR)

    def improve(
        self, points: Projected, rows: NDArray[np.intp], matches: Matches, slack: float = 0
    ) -> None:
        """Update the matches of `rows`. More `slack` costs time and tightens `runner_up`."""
        _improve(
            (points.vectors, points.heads, points.squares),
            rows,
            (self._vectors, self._panels, self._squares, self._ids),
            (matches.labels, matches.distances, matches.runner_up),
            np.float32(1 + slack),
            aligned_empty((6, len(self._squares))),
        )

    def nearest(self, points: Projected) -> Matches:
        matches = Matches(len(points.vectors))
        self.improve(points, np.arange(len(points.vectors)), matches)
        return matches


@helper
def _distance(vectors: NDArray[Any], row: int, centres: Matrix, centre: int) -> float:
    sums = simd.splat(0, _STEP)
    for i in range(0, centres.shape[1], _STEP):
        difference = simd.load(vectors, (row, i), _STEP) - simd.load(centres, (centre, i), _STEP)
        sums = simd.fma(difference, difference, sums)
    return simd.total(sums)


@kernel
def remeasure(
    vectors: NDArray[Any], rows: NDArray[np.intp], centres: Matrix, labels: Any, out: Matrix
) -> None:
    """The squared distance of each of `rows` to its own centre."""
    for row in rows:
        out[row] = _distance(vectors, row, centres, labels[row])


@helper
def _six_bounds(heads: Matrix, rows: Any, panels: Matrix, squares: Matrix, out: Matrix) -> None:
    """Bounds from six points to all centres, less each point's own square."""
    last = len(rows) - 1
    r0, r1, r2 = rows[0], rows[min(1, last)], rows[min(2, last)]
    r3, r4, r5 = rows[min(3, last)], rows[min(4, last)], rows[min(5, last)]
    for panel in range(len(panels)):
        at = panel * _PANEL
        s0 = s1 = s2 = s3 = s4 = s5 = simd.load(squares, at, _PANEL)
        for k in range(heads.shape[1]):
            column = simd.load(panels, (panel, k, 0), _PANEL)
            s0, s1 = simd.fma(column, heads[r0, k], s0), simd.fma(column, heads[r1, k], s1)
            s2, s3 = simd.fma(column, heads[r2, k], s2), simd.fma(column, heads[r3, k], s3)
            s4, s5 = simd.fma(column, heads[r4, k], s4), simd.fma(column, heads[r5, k], s5)
        simd.store(out, (0, at), s0)
        simd.store(out, (1, at), s1)
        simd.store(out, (2, at), s2)
        simd.store(out, (3, at), s3)
        simd.store(out, (4, at), s4)
        simd.store(out, (5, at), s5)


@helper
def _lowest(bounds: Matrix, i: int) -> float:
    lowest = simd.load(bounds, (i, 0), _PANEL)
    for at in range(_PANEL, bounds.shape[1], _PANEL):
        lowest = simd.minimum(lowest, simd.load(bounds, (i, at), _PANEL))
    return simd.least(lowest)


@kernel
def _improve(points: Any, rows: Any, among: Any, matches: Any, slack: float, bounds: Any) -> None:
    vectors, heads, own_squares = points
    centres, panels, squares, ids = among
    labels, distances, runner_up = matches
    for first in range(0, len(rows), 6):
        _six_bounds(heads, rows[first : first + 6], panels, squares, bounds)
        for i in range(min(6, len(rows) - first)):
            row = rows[first + i]
            label, best, second, own = labels[row], distances[row], runner_up[row], own_squares[row]
            if label < 0:  # start from the most promising centre
                lowest, at = _lowest(bounds, i), 0
                while simd.least(simd.load(bounds, (i, at), _PANEL)) > lowest:
                    at += _PANEL
                at += simd.lowest_bit(
                    ~simd.greater_bits(simd.load(bounds, (i, at), _PANEL), lowest)
                )
                label = ids[at]
                best = _distance(vectors, row, centres, label)
            for at in range(0, bounds.shape[1], _PANEL):
                values = simd.load(bounds, (i, at), _PANEL)
                bits = simd.greater_bits(best * slack - own, values)
                while bits:
                    lane = at + simd.lowest_bit(bits)
                    bits &= bits - 1
                    bounds[i, lane], centre = _FAR, ids[lane]
                    if centre != label:
                        distance = _distance(vectors, row, centres, centre)
                        second = min(second, max(distance, best))
                        if distance < best or (distance == best and centre < label):
                            label, best = centre, distance
            labels[row], distances[row] = label, best
            runner_up[row] = min(second, _lowest(bounds, i) + own)
