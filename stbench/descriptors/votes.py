"""Votes for eight directions, summed over the cells around a path.

A vector is the sum of two non-negative multiples of the directions on either side of it, and
those multiples are its votes: no angle is computed. Votes are kept for blocks of pixels, as
running sums along each row of blocks. Unlike an integral image's, their differences are never
negative, and are exactly zero where nothing voted.
"""

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Stretch
from stbench.descriptors.fields import Plane, VectorField
from stbench.kernels import simd
from stbench.kernels.compiled import kernel, typed_kernel
from stbench.kernels.simd import LANES

_SLOTS = 16  # a block's bins travel as one vector; the slots past them hold nothing of use


def cell_votes(
    stretch: Stretch,
    field: VectorField,
    block: int,
    frames: NDArray[np.int32],
    paths: NDArray[np.float32],
    side: float,
    cells: tuple[int, ...],
) -> NDArray[np.float32]:
    """(path, cell t, cell y, cell x, bin), for a square of `side` pixels that follows each path.

    `paths` (n, length, 2) holds x and y in each of `frames` (n, length). Cells' edges are rounded
    to blocks. Frames beyond the stretch repeat its first or last; pixels beyond it have no vote.
    """
    sums, places = stretch.shared(_running_sums, field, block)
    frames = frames.clip(0, len(places) - 1)
    missing = np.unique(frames[places[frames] < 0])
    for place, t in enumerate(missing.tolist(), places.max() + 1):
        _vote(*field(stretch, t), field.still, block, sums[place])
        places[t] = place
    out = np.zeros((len(paths), *cells, _SLOTS), np.float32)
    _pool(sums, places[frames], paths, side, block, out)
    return out[..., : sums.shape[-1]]


def _running_sums(
    stretch: Stretch, field: VectorField, block: int
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Room for the sums, and each frame's place in it, or -1.

    Frames are added from the front as points need them, so the rest takes no memory.
    """
    count, height, width = stretch.frames.shape
    # One frame is spare, since the last block's vector runs over.
    shape = (count + 1, -(-height // block), -(-width // block) + 1, 9 if field.still else 8)
    return np.zeros(shape, np.float32), np.full(count, -1, np.int32)


@typed_kernel("void(f4[:, ::1], f4[:, ::1], f4, i8, f4[:, :, ::1])")
def _vote(across: Plane, down: Plane, still: float, block: int, sums: NDArray[np.float32]) -> None:
    height, width = across.shape
    planes = np.zeros((_SLOTS, LANES), np.float32)
    columns = np.empty((width + LANES, _SLOTS), np.float32)
    zero, root = simd.splat(0, LANES), np.float32(np.sqrt(2))
    for row in range(len(sums)):
        for x in range(0, width, LANES):
            b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = b8 = zero
            for y in range(row * block, min(row * block + block, height)):
                u = simd.load_part(across, (y, x), width - x)
                v = simd.load_part(down, (y, x), width - x)
                moves = simd.where_greater(still * still, u * u + v * v, zero, 1)
                u, v = u * moves, v * moves
                b0 += simd.maximum(u - simd.absolute(v), zero)
                b1 += simd.maximum(simd.minimum(u, v), zero)
                b2 += simd.maximum(v - simd.absolute(u), zero)
                b3 += simd.maximum(simd.minimum(zero - u, v), zero)
                b4 -= simd.minimum(u + simd.absolute(v), zero)
                b5 -= simd.minimum(simd.maximum(u, v), zero)
                b6 -= simd.minimum(v + simd.absolute(u), zero)
                b7 += simd.maximum(simd.minimum(u, zero - v), zero)
                b8 += 1 - moves
            votes = (b0, b1 * root, b2, b3 * root, b4, b5 * root, b6, b7 * root, b8)
            for k in range(9):
                simd.store(planes, (k, 0), votes[k])
            for k in range(0, _SLOTS, LANES):
                simd.transpose(planes, (k, 0), columns, (x, k))
        running = simd.splat(0, _SLOTS)
        for column in range(sums.shape[1]):
            simd.store_part(sums, (row, column, 0), running, sums.shape[2])
            for x in range(column * block, min(column * block + block, width)):
                running += simd.load(columns, (x, 0), _SLOTS)


@kernel
def _pool(
    sums: NDArray[np.float32],
    frames: NDArray[np.int32],
    paths: NDArray[np.float32],
    side: float,
    block: int,
    out: NDArray[np.float32],
) -> None:
    _, rows, columns, _ = sums.shape
    _, cells_t, cells_y, cells_x, _ = out.shape
    per_cell = paths.shape[1] // cells_t
    tall, wide, scale = side / cells_y / block, side / cells_x / block, 1 / block
    edges = np.empty(cells_x + 1, np.uint64)
    for n in range(len(paths)):
        for cell_t in range(cells_t):
            for step in range(cell_t * per_cell, (cell_t + 1) * per_cell):
                frame = np.uint64(frames[n, step])  # unsigned: no test for negative indices
                left = (paths[n, step, 0] + 0.5 - side / 2) * scale + 0.5
                top = (paths[n, step, 1] + 0.5 - side / 2) * scale + 0.5
                for i in range(cells_x + 1):
                    edges[i] = min(max(int(left + i * wide), 0), columns - 1)
                for j in range(cells_y):
                    first, last = max(int(top + j * tall), 0), min(int(top + (j + 1) * tall), rows)
                    for i in range(cells_x):
                        votes = simd.load(out, (n, cell_t, j, i, 0), _SLOTS)
                        for row in range(first, last):
                            after = simd.load(sums, (frame, row, edges[i + 1], 0), _SLOTS)
                            votes += after - simd.load(sums, (frame, row, edges[i], 0), _SLOTS)
                        simd.store(out, (n, cell_t, j, i, 0), votes)
