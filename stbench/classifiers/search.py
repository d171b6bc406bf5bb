"""Cross-validation of an SVM's cost on one kernel matrix.

A search solves many thousands of tiny problems, where LibSVM's time goes into being called. So
this is LibSVM's algorithm (Fan, Chen and Lin 2005) with its tolerance, but each cost starts from
the solution of the one before. The machine that is kept is fitted by LibSVM itself.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.machine import NEVER, vote_scores
from stbench.core import simd
from stbench.core.compiled import helper, kernel
from stbench.core.simd import LANES

_TOLERANCE = 1e-3
_BLOCKED = np.float32(1e30)


def deal_folds(
    truth: NDArray[np.bool_], groups: NDArray[np.intp], count: int, seed: int
) -> NDArray[np.intp]:
    """Each clip's fold. Groups stay whole, and are dealt class by class."""
    if (groups == groups[0]).all():
        groups = np.arange(len(groups))
    _, first, number = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.argsort(first)[np.random.default_rng(seed).permutation(len(first))]
    order = shuffled[np.argsort(truth[first[shuffled]].argmax(1), kind="stable")]
    return (np.argsort(order) % count)[number]


def held_out_scores(
    gram: NDArray[np.float32],
    truth: NDArray[np.bool_],
    folds: NDArray[np.intp],
    costs: tuple[float, ...],
    pairwise: bool,
) -> NDArray[np.float64]:
    """(costs, clips, classes): each clip's scores from the machines of the other folds."""
    scores = np.empty((len(costs), *truth.shape))
    rising = np.sort(np.array(costs, np.float32))
    for fold in range(folds.max() + 1):
        train, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        votes, margins = np.zeros((2, len(costs), truth.shape[1], len(held)), np.float32)
        _score_fold(gram, truth, train, held, rising, pairwise, votes, margins)
        found = vote_scores(votes, margins) if pairwise else margins
        found[:, ~truth[train].any(0)] = NEVER
        scores[:, held] = found.swapaxes(1, 2)
    return scores[np.searchsorted(rising, np.array(costs, np.float32))]


@helper
def _position(values: Any, lowest: float) -> int:
    for at in range(0, len(values), LANES):
        bits = ~simd.greater_bits(simd.load(values, at, LANES), lowest) & ((1 << LANES) - 1)
        if bits:
            return at + simd.lowest_bit(bits)
    return 0


@helper
def _solve(gram: Any, state: Any, count: int) -> np.float32:
    """Sequential minimal optimisation of the signed coefficients, in place; gives the intercept.

    `errors` is the decision without its intercept, less the label. At the optimum no coefficient
    that can rise has a lower error than one that can fall.
    """
    weights, errors, floors, ceilings, diagonal, work = (
        state[0], state[1], state[2], state[3], state[4], state[5]
    )  # fmt: skip
    i = j = 0
    step = low = high = np.float32(0)
    for _ in range(100_000 + 100 * count):
        lows, highs = simd.splat(_BLOCKED, LANES), simd.splat(_BLOCKED, LANES)
        for at in range(0, count, LANES):
            change = simd.load(gram, (i, at), LANES) - simd.load(gram, (j, at), LANES)
            error = simd.fma(change, step, simd.load(errors, at, LANES))
            weight = simd.load(weights, at, LANES)
            rising = simd.where_greater(simd.load(ceilings, at, LANES), weight, error, _BLOCKED)
            falling = simd.where_greater(weight, simd.load(floors, at, LANES), 0 - error, _BLOCKED)
            lows, highs = simd.minimum(lows, rising), simd.minimum(highs, falling)
            simd.store(errors, at, error)
            simd.store(work, at, rising)
        low, high = simd.least(lows), -simd.least(highs)
        if high - low < _TOLERANCE:
            break
        i = _position(work, low)
        losses = simd.splat(_BLOCKED, LANES)
        for at in range(0, count, LANES):
            gap = simd.maximum(simd.load(errors, at, LANES) - low, 0)
            bend = (
                simd.load(diagonal, at, LANES) + diagonal[i] - 2 * simd.load(gram, (i, at), LANES)
            )
            loss = 0 - gap * gap / simd.maximum(bend, 1e-12)
            weight, floor = simd.load(weights, at, LANES), simd.load(floors, at, LANES)
            loss = simd.where_greater(weight, floor, loss, _BLOCKED)
            losses = simd.minimum(losses, loss)
            simd.store(work, at, loss)
        j = _position(work, simd.least(losses))
        curvature = max(diagonal[i] + diagonal[j] - np.float32(2) * gram[i, j], np.float32(1e-12))
        room_i, room_j = ceilings[i] - weights[i], weights[j] - floors[j]
        step = min((errors[j] - low) / curvature, min(room_i, room_j))
        weights[i] = ceilings[i] if step == room_i else weights[i] + step
        weights[j] = floors[j] if step == room_j else weights[j] - step
    return -(low + high) / 2


@kernel
def _score_fold(
    gram: Any, truth: Any, train: Any, held: Any, costs: Any, pairwise: bool, votes: Any, sums: Any
) -> None:
    classes = truth.shape[1]
    members, sizes = np.empty((classes, len(train)), np.int64), np.zeros(classes, np.int64)
    to_held = np.empty((len(train), len(held)), np.float32)
    for row in range(len(train)):
        for column in range(len(held)):
            to_held[row, column] = gram[train[row], held[column]]
        for label in range(classes):
            if truth[train[row], label]:
                members[label, sizes[label]] = row
                sizes[label] += 1
    most = 0
    for size in sizes:
        most = max(most, min(2 * size, len(train)) if pairwise else len(train))
    part, rows = np.zeros((most, most + LANES), np.float32), np.empty(most, np.int64)
    state, decisions = np.empty((6, most + LANES), np.float32), np.empty(len(held), np.float32)
    count = 0
    for first in range(classes):
        for second in range(first + 1, classes if pairwise else first + 2):
            if sizes[first] == 0 or (pairwise and sizes[second] == 0):
                continue
            if pairwise or count == 0:  # machines against the rest all share one matrix
                count = sizes[first] + sizes[second] if pairwise else len(train)
                for i in range(count):
                    later = i - sizes[first]
                    rows[i] = (
                        i
                        if not pairwise
                        else members[first, i]
                        if later < 0
                        else members[second, later]
                    )
                for i in range(count):
                    source = gram[train[rows[i]]]
                    for j in range(count):
                        part[i, j] = source[train[rows[j]]]
            state[:] = 0
            for i in range(count):
                state[1, i], state[4, i] = -1 if truth[train[rows[i]], first] else 1, part[i, i]
            for c in range(len(costs)):
                for i in range(count):
                    positive = truth[train[rows[i]], first]
                    state[3 if positive else 2, i] = costs[c] if positive else -costs[c]
                decisions[:] = _solve(part, state, count) if sizes[first] < count else 1
                for i in range(count):
                    weight, source = state[0, i], to_held[rows[i]]
                    if weight != 0:
                        for column in range(len(held)):
                            decisions[column] += weight * source[column]
                for column in range(len(held)):
                    sums[c, first, column] += decisions[column]
                    if pairwise:
                        sums[c, second, column] -= decisions[column]
                        votes[c, first, column] += decisions[column] >= 0
                        votes[c, second, column] += decisions[column] < 0
