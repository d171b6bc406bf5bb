"""Cross-validation of an SVM's cost on one kernel matrix.

A search solves many thousands of tiny problems, where LibSVM's time goes into being called. So
this is LibSVM's algorithm (Fan, Chen and Lin 2005) with its tolerance, but each cost starts from
the solution of the one before. The SVM that is kept is fitted by LibSVM itself.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.libsvm import vote_scores
from stbench.core.parts import NEVER
from stbench.kernels import simd
from stbench.kernels.compiled import expect, helper, kernel
from stbench.kernels.simd import LANES

_TOLERANCE = 1e-3
_BARRED = np.float32(1e30)


def held_out_scores(
    gram: NDArray[np.float32],
    truth: NDArray[np.bool_],
    folds: NDArray[np.intp],
    costs: tuple[float, ...],
    pairwise: bool,
) -> NDArray[np.float64]:
    """(costs, clips, classes): each clip's scores from the SVMs of the other folds."""
    scores = np.empty((len(costs), *truth.shape))
    rising = np.sort(np.array(costs, np.float32))
    for fold in range(folds.max() + 1):
        train, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        sizes = truth[train].sum(0)
        if pairwise:
            members = train[np.argsort(truth[train].argmax(1), kind="stable")]
            votes, margins = np.zeros((2, len(costs), len(sizes), len(held)), np.float32)
            _score_pairs(gram, members, np.cumsum([0, *sizes]), held, rising, votes, margins)
            found = vote_scores(votes, margins)
        else:
            found = np.empty((len(sizes), len(costs), len(held)), np.float32)
            _score_classes(gram, train, truth[train].T.copy(), held, rising, found)
            found[sizes == len(train)] = 1
            found = found.swapaxes(0, 1)
        found[:, sizes == 0] = NEVER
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
        lows, highs = simd.splat(_BARRED, LANES), simd.splat(_BARRED, LANES)
        for at in range(0, count, LANES):
            change = simd.load(gram, (i, at), LANES) - simd.load(gram, (j, at), LANES)
            error = simd.fma(change, step, simd.load(errors, at, LANES))
            weight = simd.load(weights, at, LANES)
            rising = simd.where_greater(simd.load(ceilings, at, LANES), weight, error, _BARRED)
            falling = simd.where_greater(weight, simd.load(floors, at, LANES), 0 - error, _BARRED)
            lows, highs = simd.minimum(lows, rising), simd.minimum(highs, falling)
            simd.store(errors, at, error)
            simd.store(work, at, rising)
        low, high = simd.least(lows), -simd.least(highs)
        if high - low < _TOLERANCE:
            break
        i = _position(work, low)
        losses = simd.splat(_BARRED, LANES)
        for at in range(0, count, LANES):
            gap = simd.maximum(simd.load(errors, at, LANES) - low, 0)
            bend = (
                simd.load(diagonal, at, LANES) + diagonal[i] - 2 * simd.load(gram, (i, at), LANES)
            )
            loss = 0 - gap * gap / simd.maximum(bend, 1e-12)
            weight, floor = simd.load(weights, at, LANES), simd.load(floors, at, LANES)
            loss = simd.where_greater(weight, floor, loss, _BARRED)
            losses = simd.minimum(losses, loss)
            simd.store(work, at, loss)
        j = _position(work, simd.least(losses))
        curvature = max(diagonal[i] + diagonal[j] - np.float32(2) * gram[i, j], np.float32(1e-12))
        room_i, room_j = ceilings[i] - weights[i], weights[j] - floors[j]
        step = min((errors[j] - low) / curvature, min(room_i, room_j))
        weights[i] = ceilings[i] if step == room_i else weights[i] + step
        weights[j] = floors[j] if step == room_j else weights[j] - step
    return -(low + high) / 2


@helper
def _gather(gram: Any, rows: Any, columns: Any, out: Any) -> None:
    for i in range(len(rows)):
        for j in range(len(columns)):
            out[i, j] = gram[rows[i], columns[j]]


@helper
def _decide(part: Any, positive: Any, rows: Any, to_held: Any, costs: Any, out: Any) -> None:
    """One SVM's decisions on the held-out clips, at each cost."""
    count = len(rows)
    state = np.zeros((6, count + LANES), np.float32)
    weights, errors, floors, ceilings, diagonal = state[0], state[1], state[2], state[3], state[4]
    for i in range(count):
        errors[i], diagonal[i] = -1 if positive[rows[i]] else 1, part[i, i]
    is_limited = True
    for c in range(len(costs)):
        if not is_limited:  # no weight reached the last cost, so a higher one changes nothing
            for column in range(out.shape[1]):
                out[c, column] = out[c - 1, column]
            continue
        for i in range(count):
            floors[i], ceilings[i] = (0.0, costs[c]) if positive[rows[i]] else (-costs[c], 0.0)
        out[c, :], is_limited = _solve(part, state, count), False
        for i in range(count):
            weight, source, decisions = weights[i], to_held[rows[i]], out[c]
            is_limited |= abs(weight) == costs[c]
            if weight != 0:
                for column in range(len(decisions)):
                    decisions[column] += weight * source[column]


@kernel
def _score_pairs(
    gram: Any, members: Any, ends: Any, held: Any, costs: Any, votes: Any, margins: Any
) -> None:
    """`members` lists the training clips class by class; class i ends at `ends[i + 1]`."""
    to_held = np.empty((len(members), len(held)), np.float32)
    _gather(gram, members, held, to_held)
    decisions = np.empty((len(costs), len(held)), np.float32)
    for first in range(len(ends) - 1):
        positive = np.arange(len(members)) < ends[first + 1]
        for second in range(first + 1, len(ends) - 1):
            ours, theirs = ends[first + 1] - ends[first], ends[second + 1] - ends[second]
            if ours == 0 or theirs == 0:
                continue
            rows, clips = np.empty(ours + theirs, np.intp), np.empty(ours + theirs, np.intp)
            for i in range(len(rows)):
                rows[i] = ends[first] + i if i < ours else ends[second] + i - ours
                clips[i] = members[rows[i]]
            part = np.zeros((len(rows), len(rows) + LANES), np.float32)
            _gather(gram, clips, clips, part)
            _decide(part, positive, rows, to_held, costs, decisions)
            for c in range(len(costs)):
                for column in range(len(held)):
                    margins[c, first, column] += decisions[c, column]
                    margins[c, second, column] -= decisions[c, column]
                for column in range(len(held)):
                    votes[c, first, column] += decisions[c, column] >= 0
                    votes[c, second, column] += decisions[c, column] < 0


expect(_score_pairs, "f4[:, ::1], i8[::1], i8[::1], i8[::1], f4[::1], f4[:, :, ::1], f4[:, :, ::1]")


@kernel
def _score_classes(gram: Any, train: Any, positives: Any, held: Any, costs: Any, out: Any) -> None:
    """Each row of `positives` against the rest, into out[row]."""
    part = np.zeros((len(train), len(train) + LANES), np.float32)
    to_held = np.empty((len(train), len(held)), np.float32)
    _gather(gram, train, train, part)
    _gather(gram, train, held, to_held)
    for label in range(len(positives)):
        _decide(part, positives[label], np.arange(len(train)), to_held, costs, out[label])
