"""3D SIFT (Scovanner, Ali and Shah 2007): histograms of gradient directions in 2x2x2 cells."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.footage import Stretch
from stbench.core.parts import Descriptor
from stbench.core.points import Points
from stbench.kernels import simd
from stbench.kernels.compiled import helper, kernel
from stbench.kernels.filters import Volume, blur
from stbench.kernels.simd import LANES, aligned_empty

_FACES = 80
_SIZE = 8 * _FACES
_SIDE = 12  # samples across six standard deviations
_STEPS = (np.arange(_SIDE) - (_SIDE - 1) / 2) / 2
_SAMPLES = _SIDE**3
_RUN = 8  # frames whose points are described together
_GRID = 255  # the side of the table of directions; odd, so that the axes fall on entries


@dataclass(frozen=True)
class Sift3d(Descriptor):
    """640 values over 6 sigma x 6 sigma x 6 tau, as (cell t, cell y, cell x, face)."""

    smoothing: float  # of the frames, in pixels
    clip: float

    size: ClassVar[int] = _SIZE
    byte_scale: ClassVar[float] = 512.0
    stretch_voxels: ClassVar[int] = 160_000_000  # it holds only a few frames as floats

    def __post_init__(self) -> None:
        check_number("descriptor.smoothing", self.smoothing, 0.1, 16)
        check_number("descriptor.clip", self.clip, 0.01, 1)

    def reach(self, tau: float) -> int:
        return math.ceil(_STEPS[-1] * tau) + 2

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        order, count = np.argsort(points["t"], kind="stable"), len(stretch.frames)
        out = np.empty((len(points), _SIZE), np.float32)
        centres = np.stack([points["t"], points["y"], points["x"]], 1).astype(np.int64)
        scales = np.stack([points["tau"], points["sigma"], points["sigma"]], 1)
        tables = (*_lattice(), *_vote_table(), np.float32(self.clip))
        room = (
            np.empty((3, _SIDE), np.uint64),
            aligned_empty((3, _SAMPLES)),
            np.empty(_SAMPLES, np.uint32),
        )

        # Only the frames within reach are held: frame t is at t % len(ring), with a border.
        reach, ready = self.reach(float(points["tau"].max(initial=0))), 0
        height, width = stretch.frames.shape[1:]
        ring = aligned_empty((min(2 * reach + _RUN, count), height + 2, width + 2))
        runs, starts = np.unique(points["t"][order] // _RUN, return_index=True)
        for run, rows in zip(runs.tolist(), np.split(order, starts[1:]), strict=False):
            ready, stop = max(ready, run * _RUN - reach), min((run + 1) * _RUN + reach, count)
            while ready < stop:
                slots = ring[ready % len(ring) :][: stop - ready]
                _blur_with_border(stretch.frames[ready : ready + len(slots)], self.smoothing, slots)
                ready += len(slots)
            _describe(ring, count, rows, centres, scales, *tables, room, out)
        return out


def _blur_with_border(frames: NDArray[Any], smoothing: float, out: Volume) -> None:
    blur(frames, smoothing, None, out[:, 1:-1, 1:-1])
    out[:, 0], out[:, -1] = out[:, 1], out[:, -2]
    out[:, :, 0], out[:, :, -1] = out[:, :, 1], out[:, :, -2]


def _unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def face_normals() -> NDArray[np.float64]:
    """The 80 face centres of an icosahedron subdivided once, in lexical order."""
    golden = (1 + math.sqrt(5)) / 2
    signs = [(0, a, b * golden) for a in (-1, 1) for b in (-1, 1)]
    corners = _unit(np.concatenate([np.roll(signs, turn, 1) for turn in range(3)]))
    triples = np.array(list(combinations(corners, 3)))
    faces = triples[((triples * np.roll(triples, 1, 1)).sum(2) > 0.4).all(1)]
    middles = _unit(faces + np.roll(faces, 1, 1))
    outer = faces + middles + np.roll(middles, -1, 1)
    centres = _unit(np.concatenate([outer.reshape(-1, 3), middles.sum(1)])).round(6)
    return centres[np.lexsort(centres.T[::-1])]


@cache
def _lattice() -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """Each sample's Gaussian weight, and the first bin of its cell."""
    lattice = np.stack(np.meshgrid(_STEPS, _STEPS, _STEPS, indexing="ij"), -1).reshape(-1, 3)
    window = np.exp(-(lattice**2).sum(1) / (2 * 3.0**2))
    return window.astype(np.float32), ((lattice > 0) @ (4, 2, 1) * _FACES).astype(np.uint32)


@cache
def _vote_table() -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """For each direction, its three nearest faces and their shares by cosine²⁰.

    Directions are projected on an octahedron, whose back half is folded out to fill a square.
    """
    y, x = np.mgrid[-1 : 1 : _GRID * 1j, -1 : 1 : _GRID * 1j].reshape(2, -1)
    t = 1 - abs(y) - abs(x)
    y, x = np.where(t < 0, np.copysign([1 - abs(x), 1 - abs(y)], [y, x]), [y, x])
    cosines = (_unit(np.stack([t, y, x], 1)) @ face_normals().T).astype(np.float32)
    faces, nearest = np.zeros((len(t), 4), np.uint8), np.empty((len(t), 3), np.float32)
    for rank in range(3):
        faces[:, rank] = cosines.argmax(1)
        at = np.arange(len(t)), faces[:, rank]
        nearest[:, rank], cosines[at] = cosines[at], -1
    votes = nearest**20
    return faces, votes / votes.sum(1, keepdims=True)


@helper
def _sample_gradients(
    ring: Volume, count: int, centre: NDArray[Any], scale: Volume, at: NDArray[Any], out: Volume
) -> None:
    """Central differences on the lattice; zero where a sample is outside the clip."""
    sizes = (count, ring.shape[1] - 2, ring.shape[2] - 2)
    for axis in range(3):
        for i in range(_SIDE):
            place = centre[axis] + math.floor(_STEPS[i] * scale[axis] + 0.5) + 1
            at[axis, i] = place if 0 < place <= sizes[axis] else 0
    one, sample = np.uint64(1), np.uint64(0)
    for t in at[0]:
        frame: Any = np.int64(t) - 1
        before, now = np.uint64(max(frame - 1, 0) % len(ring)), np.uint64(frame % len(ring))
        after = np.uint64(min(frame + 1, count - 1) % len(ring))
        for y in at[1]:
            for i in range(_SIDE):
                x = at[2, i]
                if t and y and x:
                    out[0, sample] = ring[after, y, x] - ring[before, y, x]
                    out[1, sample] = ring[now, y + one, x] - ring[now, y - one, x]
                    out[2, sample] = ring[now, y, x + one] - ring[now, y, x - one]
                else:
                    out[0, sample] = out[1, sample] = out[2, sample] = 0
                sample += one


@helper
def _to_table_places(samples: Volume, window: Volume) -> None:
    """In place, from (dt, dy, dx) to (weighted magnitude, table row, table column)."""
    for i in range(0, _SAMPLES, LANES):
        t, y = simd.load(samples, (0, i), LANES), simd.load(samples, (1, i), LANES)
        x = simd.load(samples, (2, i), LANES)
        weight = simd.sqrt(t * t + y * y + x * x) * simd.load(window, i, LANES)
        unit = 1 / simd.maximum(simd.absolute(t) + simd.absolute(y) + simd.absolute(x), 1e-30)
        size_y, size_x = simd.absolute(y) * unit, simd.absolute(x) * unit
        row = simd.where_greater(0, t, 1 - size_x, size_y) * (_GRID // 2)
        column = simd.where_greater(0, t, 1 - size_y, size_x) * (_GRID // 2)
        simd.store(samples, (0, i), weight)
        simd.store(samples, (1, i), simd.where_greater(0, y, 0 - row, row) + _GRID / 2)
        simd.store(samples, (2, i), simd.where_greater(0, x, 0 - column, column) + _GRID / 2)


@helper
def _normalise(vector: Volume, clip: float) -> None:
    squares = simd.splat(0, LANES)
    for i in range(0, _SIZE, LANES):
        squares = simd.fma(simd.load(vector, i, LANES), simd.load(vector, i, LANES), squares)
    scale = 1 / max(math.sqrt(simd.total(squares)), 1e-12)
    for i in range(0, _SIZE, LANES):
        simd.store(vector, i, simd.minimum(simd.load(vector, i, LANES) * scale, clip))


@kernel
def _describe(
    ring: Volume,
    count: int,
    rows: NDArray[np.intp],
    centres: NDArray[np.int64],
    scales: Volume,
    window: Volume,
    cells: NDArray[np.uint32],
    faces: NDArray[np.uint8],
    shares: Volume,
    clip: float,
    room: Any,
    out: Volume,
) -> None:
    at, samples, entries = room
    for point in rows:
        _sample_gradients(ring, count, centres[point], scales[point], at, samples)
        _to_table_places(samples, window)
        for i in range(_SAMPLES):
            entries[i] = np.int32(samples[1, i]) * _GRID + np.int32(samples[2, i])
        vector = out[point]
        for i in range(0, _SIZE, LANES):
            simd.store(vector, i, simd.splat(0, LANES))
        for i in range(_SAMPLES // 2):  # two cells at a time, so that fewer votes wait on others
            for sample in (np.uint64(i), np.uint64(i + _SAMPLES // 2)):
                entry, cell, weight = entries[sample], cells[sample], samples[0, sample]
                for rank in range(3):
                    vector[cell + faces[entry, rank]] += weight * shares[entry, rank]
        _normalise(vector, clip)
        _normalise(vector, np.float32(1))
