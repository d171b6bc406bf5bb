"""One level of Brox's flow: linearise the energy, and solve by red-black over-relaxation.

The discrete equations are those that `cv2.VariationalRefinement` solves. The speed comes from the
layout. The frame is cut into upright strips, one a vector lane, and a cell holds the pixels at the
same place in every strip. A cell's neighbours are then whole cells too, so loads are aligned, but
for the first and last cell of a row, which find theirs at the row's other end, one lane along.

Such a load takes one value from the field before, in the last strip's last pixel. That pixel is
always padding, and the fields before `_WEIGHT` and `_INSIDE` are zero there, which ends the frame.

A wide frame is solved in overlapping upright bands, so that the rows in use fit in the L1 cache.
One level moves the flow so little that a band's edge is hardly felt beyond the overlap.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import helper, typed_kernel
from stbench.kernels.simd import LANES, aligned_empty

Floats = NDArray[np.float32]
Workspace = NDArray[np.float32]  # (page, cell x field x lane); sweeps read the first page alone
Places = tuple[int, int, int, int]
Pair = tuple[Any, Any]  # u and v of a cell

# The fields, eight a page. A constraint takes three, (p, q, r), and asks that p u + q v + r = 0.
_U, _V, _WEIGHT, _COUPLING, _RIGHT_U, _RIGHT_V, _STEP_U, _STEP_V = range(8)
_MEAN, _INSIDE, _CHANGE, _START_U, _START_V = range(8, 13)
_SLOPE_X, _SLOPE_Y = _STEP_U, _STEP_V  # needed only before the steps are
_BRIGHTNESS, _GRADIENT_X, _GRADIENT_Y = range(13, 22, 3)
_PAGES, _CELL = 3, 8 * LANES
_MARGIN = 2  # rows of padding above and below

_EPSILON = 0.001**2  # rounds off the absolute value
_ZETA = 0.1**2  # keeps flat regions from dividing by zero, and holds their flow in place
_CACHE_BYTES = 46_000
_BAND, _OVERLAP = 191, 16  # pixels: the widest band, and how much of it is dropped at a cut


def workspace(height: int, width: int) -> Workspace:
    """Memory in which `refine` can work on frames up to this size."""
    cells = min(width, _BAND) // LANES + 2
    work = aligned_empty((_PAGES, (height + 2 * _MARGIN) * cells * _CELL))
    work[:] = 0  # stale values are multiplied by zero, so they must be finite
    return work


@helper
def _at(work: Workspace, field: int, i: int) -> Any:
    return simd.load(work, (field // 8, i + field % 8 * LANES), LANES)


@helper
def _put(work: Workspace, field: int, i: int, values: Any) -> None:
    simd.store(work, (field // 8, i + field % 8 * LANES), values)


@helper
def _around(i: int, start: int, row: int) -> Places:
    """Left, right, above and below the cell `i` of the row at `start`."""
    left = i - _CELL if i > start else i + row - _CELL - 1
    right = i + _CELL if i + _CELL < start + row else start + 1
    return left, right, i - row, i + row


@helper
def _neighbour(work: Workspace, field: int, i: int, j: int) -> Any:
    """The value at `j`, or at `i` where the frame ends."""
    inside = _at(work, _INSIDE, j)
    return simd.where_greater(inside, 0, _at(work, field, j), _at(work, field, i))


@helper
def _slopes(work: Workspace, field: int, i: int, around: Places) -> tuple[Any, Any]:
    left, right, above, below = around
    across = _neighbour(work, field, i, right) - _neighbour(work, field, i, left)
    return across, _neighbour(work, field, i, below) - _neighbour(work, field, i, above)


@helper
def _constrain(work: Workspace, field: int, i: int, p: Any, q: Any, change: Any) -> None:
    """Store p du + q dv + change = 0 in terms of the whole flow, divided by its slope."""
    scale = 1 / simd.sqrt(p * p + q * q + _ZETA)
    _put(work, field, i, p * scale)
    _put(work, field + 1, i, q * scale)
    _put(work, field + 2, i, (change - p * _at(work, _U, i) - q * _at(work, _V, i)) * scale)


@helper
def _set_constraints(work: Workspace, row: int, end: int) -> None:
    for start in range(_MARGIN * row, end, row):
        for i in range(start, start + row, _CELL):
            x, y = _slopes(work, _MEAN, i, _around(i, start, row))
            _put(work, _SLOPE_X, i, x)
            _put(work, _SLOPE_Y, i, y)
            _put(work, _START_U, i, _at(work, _U, i))
            _put(work, _START_V, i, _at(work, _V, i))
            _constrain(work, _BRIGHTNESS, i, x, y, _at(work, _CHANGE, i))
    for start in range(_MARGIN * row, end, row):
        for i in range(start, start + row, _CELL):
            around = _around(i, start, row)
            xx, xy = _slopes(work, _SLOPE_X, i, around)
            _, yy = _slopes(work, _SLOPE_Y, i, around)
            xt, yt = _slopes(work, _CHANGE, i, around)
            _constrain(work, _GRADIENT_X, i, xx, xy, xt)
            _constrain(work, _GRADIENT_Y, i, xy, yy, yt)


@helper
def _set_weights(work: Workspace, start: int, row: int, alpha: float) -> None:
    """How strongly each pixel of a row is tied to its neighbours on the right and below."""
    for i in range(start, start + row, _CELL):
        _, right, _, below = _around(i, start, row)
        energy = simd.splat(_EPSILON, LANES)
        for field in range(_U, _V + 1):
            across = _neighbour(work, field, i, right) - _at(work, field, i)
            down = _neighbour(work, field, i, below) - _at(work, field, i)
            energy += across * across + down * down
        _put(work, _WEIGHT, i, 0.5 * alpha * _at(work, _INSIDE, i) / simd.sqrt(energy))


@helper
def _constraint(work: Workspace, field: int, i: int) -> tuple[Any, Any, Any, Any]:
    """p, q, r and the squared residual."""
    p, q, r = _at(work, field, i), _at(work, field + 1, i), _at(work, field + 2, i)
    residual = simd.fma(p, _at(work, _U, i), simd.fma(q, _at(work, _V, i), r))
    return p, q, r, residual * residual


@helper
def _set_equations(work: Workspace, start: int, row: int, weights: Floats, omega: float) -> None:
    for i in range(start, start + row, _CELL):
        left, right, above, below = _around(i, start, row)
        p, q, r, error = _constraint(work, _BRIGHTNESS, i)
        px, qx, rx, error_x = _constraint(work, _GRADIENT_X, i)
        py, qy, ry, error_y = _constraint(work, _GRADIENT_Y, i)
        b = 0.5 * weights[1] / simd.sqrt(error + _EPSILON)
        g = 0.5 * weights[2] / simd.sqrt(error_x + error_y + _EPSILON)
        ahead = _at(work, _INSIDE, right) + _at(work, _INSIDE, below)
        behind = _at(work, _WEIGHT, left) + _at(work, _WEIGHT, above)
        ties = ahead * _at(work, _WEIGHT, i) + behind + _ZETA
        step = omega * _at(work, _INSIDE, i)
        held_u, held_v = _ZETA * _at(work, _START_U, i), _ZETA * _at(work, _START_V, i)
        _put(work, _STEP_U, i, step / (ties + b * p * p + g * (px * px + py * py)))
        _put(work, _STEP_V, i, step / (ties + b * q * q + g * (qx * qx + qy * qy)))
        _put(work, _RIGHT_U, i, held_u - b * p * r - g * (px * rx + py * ry))
        _put(work, _RIGHT_V, i, held_v - b * q * r - g * (qx * rx + qy * ry))
        _put(work, _COUPLING, i, -1 * (b * p * q + g * (px * qx + py * qy)))


@helper
def _flow(work: Workspace, i: int) -> Pair:
    return _at(work, _U, i), _at(work, _V, i)


@helper
def _pull(ties: tuple[Any, ...], around: tuple[Pair, ...], axis: int, total: Any) -> Any:
    """`total` plus the neighbours' values, each times its tie."""
    left, right, above, below = around
    total = simd.fma(ties[1], above[axis], simd.fma(ties[0], left[axis], total))
    return simd.fma(ties[2], right[axis] + below[axis], total)


@helper
def _relaxed(
    work: Workspace, i: int, left: int, row: int, around: tuple[Pair, ...], keep: float
) -> Pair:
    (u, v), coupling = _flow(work, i), _at(work, _COUPLING, i)
    ties = _at(work, _WEIGHT, left), _at(work, _WEIGHT, i - row), _at(work, _WEIGHT, i)
    pull_u = _pull(ties, around, 0, simd.fma(coupling, v, _at(work, _RIGHT_U, i)))
    pull_v = _pull(ties, around, 1, _at(work, _RIGHT_V, i))
    u = simd.fma(_at(work, _STEP_U, i), pull_u, keep * u)
    return u, simd.fma(_at(work, _STEP_V, i), simd.fma(coupling, u, pull_v), keep * v)


@helper
def _relax_row(work: Workspace, start: int, first: int, row: int, keep: float) -> None:
    """Each red cell from `first` on, with the black one above it. Loads are what takes the time,
    so a value stays in its register until its last use."""
    left = _around(first, start, row)[0]
    before, upper_before = _flow(work, left), _flow(work, left - row)
    for i in range(first, start + row, 2 * _CELL):
        _, right, above, below = _around(i, start, row)
        after, upper_after = _flow(work, right), _flow(work, right - row)
        around = before, after, _flow(work, above), _flow(work, below)
        red = _relaxed(work, i, left, row, around, keep)
        around = upper_before, upper_after, _flow(work, above - row), red
        black = _relaxed(work, above, left - row, row, around, keep)
        for axis in range(2):
            _put(work, axis, i, red[axis])
            _put(work, axis, above, black[axis])
        left, before, upper_before = right, after, upper_after


@helper
def _sweep(work: Workspace, height: int, row: int, sweeps: int, keep: float) -> None:
    """Several sweeps at once, each two rows behind the last, so that they share the cache.

    A pixel still sees the very values that it would in whole sweeps.
    """
    depth = max(_CACHE_BYTES // (8 * row) - 1, 2)
    for done in range(0, sweeps, depth):
        lag = 2 * min(depth, sweeps - done)
        for front in range(height + lag - 1):
            y = front if front <= height else height - (front - height) % 2
            while y >= 0 and y > front - lag:
                start = (_MARGIN + y) * row
                _relax_row(work, start, start + front % 2 * _CELL, row, keep)
                y -= 2


def refine(first: Floats, warped: Floats, flow: Floats, out: Floats, *settings: Any) -> None:
    """Improve `flow`, by which `warped` was warped, into `out`. See `_solve_band` for settings."""
    width = first.shape[1]
    count = max(-(-(width - 2 * _OVERLAP) // (_BAND - 2 * _OVERLAP)), 1)
    cuts = [_OVERLAP + (width - 2 * _OVERLAP) * i // count for i in range(1, count)]
    for left, right in pairwise([0, *cuts, width]):
        band = max(left - _OVERLAP, 0), min(right + _OVERLAP, width)
        _solve_band(first, warped, flow, band, (left, right), out, *settings)


@typed_kernel(
    "void(f4[:, ::1], f4[:, ::1], f4[:, :, ::1], UniTuple(i8, 2), UniTuple(i8, 2), f4[:, :, ::1],"
    "f4[::1], i8, i8, f4, f4[:, ::1])"
)
def _solve_band(
    first: Floats,
    warped: Floats,
    flow: Floats,
    band: tuple[int, int],
    kept: tuple[int, int],
    out: Floats,
    weights: Floats,
    linearisations: int,
    sweeps: int,
    omega: float,
    work: Workspace,
) -> None:
    """`band` and `kept` are columns. `weights` are those of smoothness, brightness and gradient."""
    height, width = len(first), band[1] - band[0]
    cells = max(width // LANES + 1, 2)
    row = cells * _CELL
    end = (_MARGIN + height) * row
    for i in range(0, end + _MARGIN * row, _CELL):
        for field in (_U, _V, _WEIGHT, _STEP_U, _STEP_V, _MEAN, _INSIDE, _CHANGE):
            _put(work, field, i, simd.splat(0, LANES))
    places = (np.arange(width) % cells * _CELL + np.arange(width) // cells).astype(np.uint64)
    for y in range(height):
        near, far = work[0, (_MARGIN + y) * row :], work[1, (_MARGIN + y) * row :]
        for column, i in enumerate(places):
            x = np.uint64(band[0] + column)
            near[i], near[i + np.uint64(LANES)] = flow[y, x, 0], flow[y, x, 1]
            far[i] = np.float32(0.5) * (first[y, x] + warped[y, x])
            far[i + np.uint64(LANES)] = 1
            far[i + np.uint64(2 * LANES)] = warped[y, x] - first[y, x]
    _set_constraints(work, row, end)
    for _ in range(linearisations):
        for start in range(_MARGIN * row, end, row):
            _set_weights(work, start, row, weights[0])
            _set_equations(work, start, row, weights, omega)
        _sweep(work, height, row, sweeps, np.float32(1) - omega)
    for y in range(height):
        near = work[0, (_MARGIN + y) * row :]
        for column, i in enumerate(places[kept[0] - band[0] : kept[1] - band[0]]):
            x = np.uint64(kept[0] + column)
            out[y, x, 0], out[y, x, 1] = near[i], near[i + np.uint64(LANES)]
