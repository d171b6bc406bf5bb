"""Exact nearest centres, at a fraction of the arithmetic.

Each vector gets a short *head*: its leading principal coordinates, and the length of the rest.
The distance between two heads is never more than that between the vectors, so one small matrix
product rules out nearly all centres, and only the others are measured in full.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_spread, check_vectors
from stbench.kernels import simd
from stbench.kernels.compiled import helper, kernel
from stbench.kernels.simd import LANES, aligned_empty

Matrix = NDArray[np.float32]

_STEP = 4 * LANES  # vectors are padded to a multiple of this
_PANEL = 64 if LANES == 16 else 16  # 6 x _PANEL sums fill the registers
_HEAD = 128  # coordinates at the most
_HEAD_LENGTH = 32_000  # heads are scaled to this length and rounded to int16
_ROUNDING = 5e-4  # of squared lengths; bounds are lowered by this much to stay bounds
_BASIS_ROWS = 2500
_BATCH = 512
_FAR = np.float32(3e38)


@dataclass(frozen=True)
class Projected:
    vectors: NDArray[Any]  # uint8 or float32, padded with zeros
    heads: Matrix  # each float32 holds two int16
    lengths: Matrix  # from the mean


def padded(vectors: NDArray[Any]) -> NDArray[Any]:
    """The vectors as the kernels take them."""
    dtype = np.uint8 if vectors.dtype == np.uint8 else np.float32
    count, size = vectors.shape
    if size % _STEP == 0:
        return np.require(vectors, dtype, ["C", "W"])
    out = np.zeros((count, size + -size % _STEP), dtype)
    out[:, :size] = vectors
    return out


class Projection:
    """Principal axes from some typical vectors. They affect the speed, never the answer."""

    def __init__(self, typical: NDArray[Any]) -> None:
        check_spread(typical)
        self._size = size = typical.shape[1]
        rows = padded(typical[:: -(-len(typical) // _BASIS_ROWS)]).astype(np.float32)
        self._mean = rows.mean(0)
        rows -= self._mean
        rows /= max(np.abs(rows).max(), 1e-30)
        axes = rows[
            np.linspace(0, len(rows) - 1, min(size, max(size // 5, 32), _HEAD) - 1, dtype=int)
        ].T
        for _ in range(3):  # power iteration; float64 keeps the axes orthonormal
            axes = np.linalg.qr((rows.T @ (rows @ axes)).astype(np.float64))[0].astype(np.float32)
        self._axes = axes

    def __call__(self, vectors: NDArray[Any]) -> Projected:
        check_vectors(vectors, self._size)
        vectors = padded(vectors)
        width = self._axes.shape[1]
        heads = np.zeros((len(vectors), width // 2 * 2 + 2), np.int16)
        lengths = np.empty(len(vectors), np.float32)
        for start in range(0, len(vectors), _BATCH):
            rows = slice(start, start + _BATCH)
            centred = vectors[rows].astype(np.float32)
            centred -= self._mean
            lengths[rows] = np.sqrt(np.vecdot(centred, centred))
            leading = centred @ self._axes / np.maximum(lengths[rows, None], 1e-30)
            rest = np.sqrt(np.maximum(1 + 3e-5 - np.vecdot(leading, leading), 0))
            heads[rows, :width] = np.rint(leading * _HEAD_LENGTH)
            heads[rows, -1] = np.rint(rest * _HEAD_LENGTH)
        return Projected(vectors, heads.view(np.float32), lengths)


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
        heads = np.pad(centres.heads[self._ids], ((0, spare), (0, 0)))
        self._panels = aligned_empty((len(heads) // _PANEL, heads.shape[1], _PANEL))
        self._panels[:] = heads.reshape(-1, _PANEL, heads.shape[1]).swapaxes(1, 2)
        lengths = centres.lengths[self._ids]
        self._terms = aligned_empty((2, len(heads)))  # a bound's constant, and its factor
        self._terms[0] = np.pad(lengths**2 * (1 - _ROUNDING), (0, spare), constant_values=_FAR)
        self._terms[1] = np.pad(lengths * (-2 / _HEAD_LENGTH**2), (0, spare))

    def improve(self, points: Projected, rows: NDArray[np.intp], matches: Matches) -> None:
        """Update the matches of `rows`, wherever one of these centres is nearer."""
        _improve(
            (points.vectors, points.heads, points.lengths),
            rows,
            (self._vectors, self._panels, self._terms, self._ids),
            (matches.labels, matches.distances, matches.runner_up),
            aligned_empty((6, self._terms.shape[1])),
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
def _six_bounds(
    heads: Matrix, lengths: Matrix, rows: Any, panels: Matrix, terms: Matrix, out: Matrix
) -> None:
    """Bounds from six points to all centres, less each point's own square."""
    last = len(rows) - 1
    r0, r1, r2 = rows[0], rows[min(1, last)], rows[min(2, last)]
    r3, r4, r5 = rows[min(3, last)], rows[min(4, last)], rows[min(5, last)]
    for panel in range(len(panels)):
        s0 = s1 = s2 = s3 = s4 = s5 = simd.splat(0, _PANEL)
        for k in range(heads.shape[1]):
            column = simd.load(panels, (panel, k, 0), _PANEL)
            s0 = simd.add_pair_products(column, heads[r0, k], s0)
            s1 = simd.add_pair_products(column, heads[r1, k], s1)
            s2 = simd.add_pair_products(column, heads[r2, k], s2)
            s3 = simd.add_pair_products(column, heads[r3, k], s3)
            s4 = simd.add_pair_products(column, heads[r4, k], s4)
            s5 = simd.add_pair_products(column, heads[r5, k], s5)
        _store_bounds(s0, lengths[r0], terms, out, (0, panel * _PANEL))
        _store_bounds(s1, lengths[r1], terms, out, (1, panel * _PANEL))
        _store_bounds(s2, lengths[r2], terms, out, (2, panel * _PANEL))
        _store_bounds(s3, lengths[r3], terms, out, (3, panel * _PANEL))
        _store_bounds(s4, lengths[r4], terms, out, (4, panel * _PANEL))
        _store_bounds(s5, lengths[r5], terms, out, (5, panel * _PANEL))


@helper
def _store_bounds(sums: Any, length: float, terms: Matrix, out: Matrix, at: Any) -> None:
    products = simd.from_integers(sums) * simd.load(terms, (1, at[1]), _PANEL)
    simd.store(out, at, simd.fma(products, length, simd.load(terms, (0, at[1]), _PANEL)))


@helper
def _lowest(bounds: Matrix, i: int) -> float:
    lowest = simd.load(bounds, (i, 0), _PANEL)
    for at in range(_PANEL, bounds.shape[1], _PANEL):
        lowest = simd.minimum(lowest, simd.load(bounds, (i, at), _PANEL))
    return simd.least(lowest)


@kernel
def _improve(points: Any, rows: Any, among: Any, matches: Any, bounds: Any) -> None:
    vectors, heads, lengths = points
    centres, panels, terms, ids = among
    labels, distances, runner_up = matches
    for first in range(0, len(rows), 6):
        _six_bounds(heads, lengths, rows[first : first + 6], panels, terms, bounds)
        for i in range(min(6, len(rows) - first)):
            row = rows[first + i]
            label, best, second = labels[row], distances[row], runner_up[row]
            own = lengths[row] * lengths[row] * np.float32(1 - _ROUNDING)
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
                bits = simd.greater_bits(best - own, values)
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
