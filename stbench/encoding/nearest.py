"""Exact nearest centres, at a fraction of the arithmetic.

Each vector gets a short *head*: its leading principal coordinates, and the length of the rest.
The distance between two heads is never more than that between the vectors, so one small matrix
product rules out nearly all centres, and only the others are measured in full. When the centres
move a little, as in k-means, most of that product need not be done again: see `Tiles`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_spread, check_vectors
from stbench.kernels import simd
from stbench.kernels.compiled import expect, helper, kernel
from stbench.kernels.simd import LANES, aligned_empty

Matrix = NDArray[np.float32]

_STEP = 4 * LANES  # vectors are padded to a multiple of this
_TILE = 2 * LANES  # vectors that are searched together, one a lane
_AT_ONCE = 6  # centres whose sums for a tile stay in registers
_BITS = 64  # slacks that are tested at once
_MOST_SLACKS = 200_000_000
_SAFE = np.float32(1 - 2e-5)  # makes a measured square a bound
_LABEL, _BEST, _LENGTH = range(3)  # the rows of a tile's state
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

    def take(self, rows: NDArray[np.intp], out: "Projected") -> "Projected":
        for source, target in zip(vars(self).values(), vars(out).values(), strict=True):
            source.take(rows, 0, target, "clip")  # the default mode writes through a copy
        return out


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
    """For each vector: its nearest centre, or -1 if unknown, and the squared distance to it."""

    def __init__(self, count: int) -> None:
        self.labels = np.full(count, -1, np.int32)
        self.distances = np.full(count, np.inf, np.float32)


class Tiles:
    """Vectors in groups that are searched together, and what their last search showed.

    A centre's *slack* is how far it must move, at the least, to win any vector of a tile. It is
    large for most centres if like vectors are neighbours. Where it is not remembered, it counts
    as 0.
    """

    def __init__(self, count: int, words: int, *, remember: bool) -> None:
        self.rows = np.arange(count + -count % _TILE).clip(0, count - 1).reshape(-1, _TILE)
        remember &= len(self.rows) * words <= _MOST_SLACKS
        self.slacks = aligned_empty((len(self.rows) if remember else 0, words + -words % _BITS))
        self.slacks[:] = 0


class Centres:
    def __init__(self, centres: Projected) -> None:
        self._centres = centres

    def improve(self, points: Projected, tiles: Tiles, drifts: Matrix, matches: Matches) -> None:
        """Bring the matches up to date, after each centre has moved by its drift."""
        centres, columns = self._centres, tiles.slacks.shape[1]
        drifts = np.pad(drifts, (0, columns - len(drifts)), constant_values=-np.inf)
        _improve(
            (points.vectors, points.heads, points.lengths),
            (centres.vectors, centres.heads, centres.lengths),
            (tiles.rows, tiles.slacks, drifts),
            (matches.labels, matches.distances),
            (
                aligned_empty((points.heads.shape[1] + LANES, _TILE)),
                aligned_empty((LANES, LANES)),
                aligned_empty((columns + _AT_ONCE, _TILE)),
                aligned_empty((3, _TILE)),
                np.zeros(columns + _AT_ONCE, np.uint32),
                aligned_empty((columns,)),
            ),
        )

    def nearest(self, points: Projected) -> Matches:
        count, words = len(points.vectors), len(self._centres.vectors)
        matches, tiles = Matches(count), Tiles(count, words, remember=False)
        self.improve(points, tiles, np.zeros(words, np.float32), matches)
        return matches


@helper
def _row(matrix: Matrix, row: int) -> Any:
    return simd.load(matrix, (row, 0), _TILE)


@helper
def _fetch(matrix: NDArray[Any], row: int) -> None:
    for i in range(0, matrix.shape[1], 64 // matrix.itemsize):
        simd.prefetch(matrix, (row, i))


@helper
def _distance(vectors: NDArray[Any], row: int, centres: Matrix, centre: int) -> float:
    sums = simd.splat(0, _STEP)
    for i in range(0, centres.shape[1], _STEP):
        difference = simd.load(vectors, (row, i), _STEP) - simd.load(centres, (centre, i), _STEP)
        sums = simd.fma(difference, difference, sums)
    return simd.total(sums)


@helper
def _use_up(slack: Matrix, drifts: Matrix, growth: float, ids: Any) -> int:
    """List the centres whose slack has run out, and give their number."""
    count = 0
    for at in range(0, len(slack), _BITS):
        left = simd.load(slack, at, _BITS) - simd.load(drifts, at, _BITS) - growth
        simd.store(slack, at, left)
        bits = simd.greater_bits(0, left)
        while bits:
            ids[np.uint64(count)] = at + simd.lowest_bit(bits)
            count, bits = count + 1, bits & (bits - 1)
    return count


@helper
def _gather(heads: Matrix, rows: Any, square: Matrix, tile: Matrix) -> None:
    """The heads of `rows` become the tile's columns."""
    for first in range(0, _TILE, LANES):
        for k in range(0, heads.shape[1], LANES):
            for i in range(LANES):
                part = simd.load_part(heads, (rows[first + i], k), heads.shape[1] - k)
                simd.store(square, (i, 0), part)
            simd.transpose(square, (0, 0), tile, (k, first))


@helper
def _bound(sums: Any, length: float, own: Any, factor: Any) -> Any:
    rest = simd.fma(simd.from_integers(sums), factor, length * np.float32(1 - _ROUNDING))
    return simd.fma(rest, length, own)


@helper
def _lower_bounds(
    tile: Matrix, length: Any, heads: Matrix, lengths: Matrix, ids: Any, count: int, out: Matrix
) -> None:
    """Of the squared distances from a tile's vectors to the first `count` centres in `ids`."""
    own, factor = length * length * (1 - _ROUNDING), length * (-2 / _HEAD_LENGTH**2)
    for i in range(0, count, _AT_ONCE):
        c0, c1, c2, c3, c4, c5 = ids[i], ids[i + 1], ids[i + 2], ids[i + 3], ids[i + 4], ids[i + 5]
        s0 = s1 = s2 = s3 = s4 = s5 = simd.splat(0, _TILE)
        for k in range(heads.shape[1]):
            column = _row(tile, k)
            s0 = simd.add_pair_products(column, heads[c0, k], s0)
            s1 = simd.add_pair_products(column, heads[c1, k], s1)
            s2 = simd.add_pair_products(column, heads[c2, k], s2)
            s3 = simd.add_pair_products(column, heads[c3, k], s3)
            s4 = simd.add_pair_products(column, heads[c4, k], s4)
            s5 = simd.add_pair_products(column, heads[c5, k], s5)
        simd.store(out, (i, 0), _bound(s0, lengths[c0], own, factor))
        simd.store(out, (i + 1, 0), _bound(s1, lengths[c1], own, factor))
        simd.store(out, (i + 2, 0), _bound(s2, lengths[c2], own, factor))
        simd.store(out, (i + 3, 0), _bound(s3, lengths[c3], own, factor))
        simd.store(out, (i + 4, 0), _bound(s4, lengths[c4], own, factor))
        simd.store(out, (i + 5, 0), _bound(s5, lengths[c5], own, factor))


@helper
def _most_promising(bounds: Matrix, count: int) -> Any:
    lowest, labels = simd.splat(_FAR, _TILE), simd.splat(0, _TILE)
    for centre in range(count):
        labels = simd.where_greater(lowest, _row(bounds, centre), centre, labels)
        lowest = simd.minimum(lowest, _row(bounds, centre))
    return labels


@helper
def _as_rival(centre: int, bound: Any, labels: Any) -> Any:
    """The centre's bound, but for the vectors that it has already."""
    return simd.where_greater(simd.absolute(labels - centre), 0, bound, _FAR)


@kernel
def _improve(points: Any, among: Any, tiles: Any, matches: Any, room: Any) -> None:
    vectors, heads, lengths = points
    centres, centre_heads, centre_lengths = among
    order, slacks, drifts = tiles
    labels, distances = matches
    tile, square, bounds, state, ids, spare = room
    for number in range(len(order)):
        rows, remembers = order[number], number < len(slacks)
        slack = slacks[number] if remembers else spare
        if remembers:
            _fetch(slacks, number + 1)
        else:
            for at in range(0, len(spare), _BITS):
                simd.store(spare, at, simd.splat(0, _BITS))

        growth = -_FAR  # the most that any vector's own centre has receded
        for lane in range(_TILE):
            row, later = rows[lane], order[min(number + 1, len(order) - 1), lane]
            _fetch(heads, later)
            if labels[later] < 0 or drifts[labels[later]] > 0:
                _fetch(vectors, later)
            label, best = labels[row], distances[row]
            if label < 0:
                growth = _FAR
            else:
                if drifts[label] > 0:
                    best = _distance(vectors, row, centres, label)
                growth = max(growth, np.sqrt(best) - np.sqrt(distances[row]))
            state[_LABEL, lane], state[_BEST, lane] = label, best
            state[_LENGTH, lane] = lengths[row]

        count = _use_up(slack, drifts, growth, ids)
        if count:
            _gather(heads, rows, square, tile)
        _lower_bounds(tile, _row(state, _LENGTH), centre_heads, centre_lengths, ids, count, bounds)
        if growth == _FAR:
            simd.store(state, (_LABEL, 0), _most_promising(bounds, count))
            for lane in range(_TILE):
                label = int(state[_LABEL, lane])
                state[_BEST, lane] = _distance(vectors, rows[lane], centres, label)

        for i in range(count):
            centre = ids[i]
            bound = _as_rival(centre, _row(bounds, i), _row(state, _LABEL))
            bits = simd.greater_bits(_row(state, _BEST), bound)
            while bits:
                lane, bits = simd.lowest_bit(bits), bits & (bits - 1)
                label, best = int(state[_LABEL, lane]), state[_BEST, lane]
                distance = _distance(vectors, rows[lane], centres, centre)
                bounds[i, lane] = distance * _SAFE
                if distance < best or (distance == best and centre < label):
                    state[_LABEL, lane], state[_BEST, lane], slack[label] = centre, distance, 0

        reach = simd.sqrt(_row(state, _BEST))
        for i in range(count if remembers else 0):
            bound = _as_rival(ids[i], simd.maximum(_row(bounds, i), 0), _row(state, _LABEL))
            slack[ids[i]] = simd.least(simd.maximum(simd.sqrt(bound) - reach, 0))
        for lane in range(_TILE):
            labels[rows[lane]], distances[rows[lane]] = state[_LABEL, lane], state[_BEST, lane]


expect(
    _improve,
    "Tuple((u1[:, ::1], f4[:, ::1], f4[::1])), Tuple((f4[:, ::1], f4[:, ::1], f4[::1])),"
    "Tuple((i8[:, ::1], f4[:, ::1], f4[::1])), Tuple((i4[::1], f4[::1])),"
    "Tuple((f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], u4[::1], f4[::1]))",
)
