"""The figures of a run.

`truth` is (clips, classes) and true where a clip has a label; `predicted` is each clip's top
class. `weights`, (..., clips), counts each clip so many times, which is how a resample is scored.
Classes with no test clip are left out of a mean over classes.
"""

from collections.abc import Sequence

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


def average_precisions(truth: NDArray[np.bool_], scores: Floats, weights: Floats) -> Floats:
    """(..., classes): the precision at each relevant clip, averaged; tied scores rank together."""
    columns = []
    for relevant, score in zip(truth.T, scores.T, strict=True):
        order = np.argsort(-score, kind="stable")
        last_tied = np.searchsorted(-score[order], -score[order], side="right") - 1
        hits = weights[..., order] * relevant[order]
        found, seen = hits.cumsum(-1), weights[..., order].cumsum(-1)
        precision = np.nan_to_num(_share(found, seen))[..., last_tied]
        columns.append(_share((hits * precision).sum(-1), hits.sum(-1)))
    return np.stack(columns, -1)


def over_classes(values: Floats) -> Floats:
    return np.nanmean(values, axis=-1)


def mean_class_accuracy(truth: NDArray[np.bool_], scores: Floats) -> float:
    return float(over_classes(class_accuracies(truth, scores.argmax(1), np.ones(len(truth)))))


def mean_average_precision(truth: NDArray[np.bool_], scores: Floats) -> float:
    return float(over_classes(average_precisions(truth, scores, np.ones(len(truth)))))
