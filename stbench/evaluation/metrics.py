"""The figures of a run.

`truth` is (clips, classes) and true where a clip has a label; `predicted` is each clip's top
class. `weights`, (..., clips), counts each clip so many times, which is how a resample is scored.
Classes with no test clip are left out of a mean over classes.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stbench.core.parts import Floats


def truth_table(labels: Sequence[Sequence[int]], classes: int) -> NDArray[np.bool_]:
    truth = np.zeros((len(labels), classes), bool)
    for row, indices in zip(truth, labels, strict=True):
        row[list(indices)] = True
    return truth


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def accuracy(truth: NDArray[np.bool_], predicted: NDArray[np.intp], weights: Floats) -> Floats:
    """The share of clips whose top class is one of their labels."""
    return weights @ truth[np.arange(len(truth)), predicted] / weights.sum(-1)


def class_accuracies(
    truth: NDArray[np.bool_], predicted: NDArray[np.intp], weights: Floats
) -> Floats:
    """(..., classes): the accuracy on each class's clips; NaN for a class with none."""
    right = truth[np.arange(len(truth)), predicted]
    return _share((weights * right) @ truth, weights @ truth)


def _ranked(
    truth: NDArray[np.bool_], scores: Floats, weights: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """For each class, the hits and the precision down its ranking; tied scores rank together."""
    for relevant, score in zip(truth.T, scores.T, strict=True):
        order = np.argsort(-score, kind="stable")
        last_tied = np.searchsorted(-score[order], -score[order], side="right") - 1
        hits = weights[..., order] * relevant[order]
        found, seen = hits.cumsum(-1), weights[..., order].cumsum(-1)
        yield hits, np.nan_to_num(_share(found, seen))[..., last_tied]


def average_precisions(truth: NDArray[np.bool_], scores: Floats, weights: Floats) -> Floats:
    """(..., classes): the precision at each relevant clip, averaged."""
    rankings = _ranked(truth, scores, weights)
    return np.stack([_share((hits * p).sum(-1), hits.sum(-1)) for hits, p in rankings], -1)


def eleven_point_precisions(truth: NDArray[np.bool_], scores: Floats, weights: Floats) -> Floats:
    """(..., classes): the best precision at a recall of 0, 0.1, ... 1 or more, averaged."""
    columns = []
    for hits, precision in _ranked(truth, scores, weights):
        found = hits.cumsum(-1)
        best = [(precision * (10 * found >= n * found[..., -1:])).max(-1) for n in range(11)]
        columns.append(np.where(found[..., -1] > 0, np.mean(best, 0), np.nan))
    return np.stack(columns, -1)


def over_classes(values: Floats) -> Floats:
    return np.nanmean(values, axis=-1)


def mean_class_accuracy(truth: NDArray[np.bool_], scores: Floats) -> float:
    return float(over_classes(class_accuracies(truth, scores.argmax(1), np.ones(len(truth)))))


def mean_average_precision(truth: NDArray[np.bool_], scores: Floats) -> float:
    return float(over_classes(average_precisions(truth, scores, np.ones(len(truth)))))
