"""One level of Brox's flow: linearise the energy, and solve by red-black over-relaxation.

The discrete equations are those that `cv2.VariationalRefinement` solves. The speed comes from the
layout. Rows are padded to an odd length and laid end to end, so that the red pixels are the even
ones and the black pixels the odd ones. Each colour is then one flat array, whose four neighbours
lie in the other colour's array at fixed offsets, and every step is a loop over whole registers.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core import simd
from stbench.core.compiled import helper, typed_kernel
from stbench.core.simd import LANES, aligned_empty

Floats = NDArray[np.float32]
Board = NDArray[np.float32]  # (colour, field, pixel)

# The fields. A constraint takes three, (p, q, r), and asks that p u + q v + r = 0.
_U, _V, _WEIGHT, _COUPLING, _RIGHT_U, _RIGHT_V, _STEP_U, _STEP_V = range(8)
_INSIDE, _MEAN, _CHANGE, _START_U, _START_V = range(8, 13)
_SLOPE_X, _SLOPE_Y = _STEP_U, _STEP_V  # needed only before the steps are
_BRIGHTNESS, _GRADIENT_X, _GRADIENT_Y = range(13, 22, 3)
_FIELDS = 22

_EPSILON = 0.001**2  # rounds off the absolute value
_ZETA = 0.1**2  # keeps flat regions from dividing by zero, and holds their flow in place
_BLOCK = 256  # pixels of one colour that are swept many times while they are in the cache


@helper
def _layout(height: int, width: int) -> tuple[int, int, int]:
    """Half a padded row, rounded down; and each colour's margin and length without margins."""
    half = (width + 1) // 2
    margin = (half // LANES + 1) * LANES
    return half, margin, (height * (2 * half + 1) // (2 * LANES) + 1) * LANES


def workspace(height: int, width: int) -> Floats:
    """Memory in which `refine` can work on frames up to this size."""
    _, margin, length = _layout.py_func(height, width)  # type: ignore[attr-defined]
    return aligned_empty((2 * _FIELDS * (length + 2 * margin + LANES),))


@helper
def _at(board: Board, colour: int, field: int, i: int) -> Any:
    return simd.load(board, (colour, field, i), LANES)


@helper
def _neighbour(board: Board, colour: int, field: int, i: int, step: int) -> Any:
    """A neighbour's value, or the pixel's own where the frame ends."""
    inside = _at(board, 1 - colour, _INSIDE, i + colour + step)
    value = _at(board, 1 - colour, field, i + colour + step)
    return simd.where_greater(inside, 0, value, _at(board, colour, field, i))


@helper
def _slopes(board: Board, colour: int, field: int, i: int, half: int) -> tuple[Any, Any]:
    left, right = _neighbour(board, colour, field, i, -1), _neighbour(board, colour, field, i, 0)
    above = _neighbour(board, colour, field, i, -half - 1)
    return right - left, _neighbour(board, colour, field, i, half) - above


@helper
def _constrain(board: Board, colour: int, field: int, i: int, p: Any, q: Any, change: Any) -> None:
    """Store p du + q dv + change = 0 in terms of the whole flow, divided by its slope."""
    scale = 1 / simd.sqrt(p * p + q * q + _ZETA)
    r = change - p * _at(board, colour, _START_U, i) - q * _at(board, colour, _START_V, i)
    simd.store(board, (colour, field, i), p * scale)
    simd.store(board, (colour, field + 1, i), q * scale)
    simd.store(board, (colour, field + 2, i), r * scale)


@helper
def _set_constraints(board: Board, half: int, start: int, stop: int) -> None:
    for colour in range(2):
        for i in range(start, stop, LANES):
            x, y = _slopes(board, colour, _MEAN, i, half)
            simd.store(board, (colour, _SLOPE_X, i), x)
            simd.store(board, (colour, _SLOPE_Y, i), y)
            simd.store(board, (colour, _START_U, i), _at(board, colour, _U, i))
            simd.store(board, (colour, _START_V, i), _at(board, colour, _V, i))
            _constrain(board, colour, _BRIGHTNESS, i, x, y, _at(board, colour, _CHANGE, i))
    for colour in range(2):
        for i in range(start, stop, LANES):
            xx, xy = _slopes(board, colour, _SLOPE_X, i, half)
            _, yy = _slopes(board, colour, _SLOPE_Y, i, half)
            xt, yt = _slopes(board, colour, _CHANGE, i, half)
            _constrain(board, colour, _GRADIENT_X, i, xx, xy, xt)
            _constrain(board, colour, _GRADIENT_Y, i, xy, yy, yt)


@helper
def _set_weights(board: Board, colour: int, half: int, start: int, stop: int, alpha: float) -> None:
    """How strongly each pixel is tied to its neighbours on the right and below."""
    for i in range(start, stop, LANES):
        energy = simd.splat(_EPSILON, LANES)
        for field in range(_U, _V + 1):
            across = _neighbour(board, colour, field, i, 0) - _at(board, colour, field, i)
            down = _neighbour(board, colour, field, i, half) - _at(board, colour, field, i)
            energy += across * across + down * down
        weight = alpha * _at(board, colour, _INSIDE, i) / simd.sqrt(energy)
        simd.store(board, (colour, _WEIGHT, i), weight)


@helper
def _constraint(board: Board, colour: int, field: int, i: int) -> tuple[Any, Any, Any, Any]:
    """p, q, r and the squared residual."""
    p, q = _at(board, colour, field, i), _at(board, colour, field + 1, i)
    r = _at(board, colour, field + 2, i)
    residual = simd.fma(p, _at(board, colour, _U, i), simd.fma(q, _at(board, colour, _V, i), r))
    return p, q, r, residual * residual


@helper
def _set_equations(
    board: Board, colour: int, half: int, start: int, stop: int, weights: Floats, omega: float
) -> None:
    other, delta, gamma = 1 - colour, weights[1], weights[2]
    for i in range(start, stop, LANES):
        p, q, r, error = _constraint(board, colour, _BRIGHTNESS, i)
        px, qx, rx, error_x = _constraint(board, colour, _GRADIENT_X, i)
        py, qy, ry, error_y = _constraint(board, colour, _GRADIENT_Y, i)
        b = 0.5 * delta / simd.sqrt(error + _EPSILON)
        g = 0.5 * gamma / simd.sqrt(error_x + error_y + _EPSILON)
        j = i + colour
        ahead = _at(board, other, _INSIDE, j) + _at(board, other, _INSIDE, j + half)
        behind = _at(board, other, _WEIGHT, j - 1) + _at(board, other, _WEIGHT, j - half - 1)
        ties = ahead * _at(board, colour, _WEIGHT, i) + behind + _ZETA
        step = omega * _at(board, colour, _INSIDE, i)
        step_u = step / (ties + b * p * p + g * (px * px + py * py))
        step_v = step / (ties + b * q * q + g * (qx * qx + qy * qy))
        right_u = _ZETA * _at(board, colour, _START_U, i) - b * p * r - g * (px * rx + py * ry)
        right_v = _ZETA * _at(board, colour, _START_V, i) - b * q * r - g * (qx * rx + qy * ry)
        simd.store(board, (colour, _COUPLING, i), -1 * (b * p * q + g * (px * qx + py * qy)))
        simd.store(board, (colour, _STEP_U, i), step_u)
        simd.store(board, (colour, _STEP_V, i), step_v)
        simd.store(board, (colour, _RIGHT_U, i), right_u)
        simd.store(board, (colour, _RIGHT_V, i), right_v)


@helper
def _pull(board: Board, colour: int, field: int, i: int, half: int, total: Any) -> Any:
    """`total` plus the neighbours' values, each times its tie."""
    other, right = 1 - colour, i + colour
    left, above = right - 1, right - half - 1
    ahead = _at(board, other, field, right) + _at(board, other, field, right + half)
    total = simd.fma(_at(board, colour, _WEIGHT, i), ahead, total)
    total = simd.fma(_at(board, other, _WEIGHT, left), _at(board, other, field, left), total)
    return simd.fma(_at(board, other, _WEIGHT, above), _at(board, other, field, above), total)


@helper
def _relax(board: Board, colour: int, half: int, start: int, stop: int, omega: float) -> None:
    for i in range(start, stop, LANES):
        u, v = _at(board, colour, _U, i), _at(board, colour, _V, i)
        coupling = _at(board, colour, _COUPLING, i)
        pull_u = _pull(board, colour, _U, i, half, _at(board, colour, _RIGHT_U, i))
        pull_v = _pull(board, colour, _V, i, half, _at(board, colour, _RIGHT_V, i))
        u = simd.fma(_at(board, colour, _STEP_U, i), simd.fma(coupling, v, pull_u), (1 - omega) * u)
        v = simd.fma(_at(board, colour, _STEP_V, i), simd.fma(coupling, u, pull_v), (1 - omega) * v)
        simd.store(board, (colour, _U, i), u)
        simd.store(board, (colour, _V, i), v)


@helper
def _sweep(board: Board, half: int, start: int, stop: int, sweeps: int, omega: float) -> None:
    """Each half-sweep trails the one before by a margin, which gives what whole sweeps give."""
    for front in range(start, stop + 2 * sweeps * start, _BLOCK):
        for turn in range(2 * sweeps):
            first = front - turn * start
            _relax(board, turn % 2, half, max(first, start), min(first + _BLOCK, stop), omega)


@typed_kernel("void(f4[:, ::1], f4[:, ::1], f4[:, :, ::1], f4[::1], i8, i8, f4, f4[::1])")
def refine(
    first: Floats,
    warped: Floats,
    flow: Floats,
    weights: Floats,
    linearisations: int,
    sweeps: int,
    omega: float,
    room: Floats,
) -> None:
    """Improve `flow` in place. `weights` are those of smoothness, brightness and gradient."""
    height, width = first.shape
    half, start, length = _layout(height, width)
    stop = start + length
    size = ((stop + start) // LANES | 1) * LANES  # odd, so that fields use different cache sets
    board = room[: 2 * _FIELDS * size].reshape((2, _FIELDS, size))
    for colour in range(2):
        for field in (_U, _V, _WEIGHT, _INSIDE, _MEAN, _CHANGE):
            for i in range(0, size, LANES):
                simd.store(board, (colour, field, i), simd.splat(0, LANES))
    for y in range(height):
        for side in range(2):
            index = y * (2 * half + 1) + side
            colour, at = index % 2, np.uint64(start + index // 2)
            for k in range(np.uint64((width - side + 1) // 2)):
                i, x = at + k, np.uint64(side) + k + k
                board[colour, _INSIDE, i] = 1
                board[colour, _MEAN, i] = np.float32(0.5) * (first[y, x] + warped[y, x])
                board[colour, _CHANGE, i] = warped[y, x] - first[y, x]
                board[colour, _U, i], board[colour, _V, i] = flow[y, x, 0], flow[y, x, 1]
    _set_constraints(board, half, start, stop)
    for _ in range(linearisations):
        for colour in range(2):
            _set_weights(board, colour, half, start, stop, 0.5 * weights[0])
        for colour in range(2):
            _set_equations(board, colour, half, start, stop, weights, omega)
        _sweep(board, half, start, stop, sweeps, omega)
    for y in range(height):
        for x in range(width):
            index = y * (2 * half + 1) + x
            colour, i = index & 1, np.uint64(start + (index >> 1))
            flow[y, x, 0], flow[y, x, 1] = board[colour, _U, i], board[colour, _V, i]
