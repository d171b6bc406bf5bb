"""LibSVM on a given kernel matrix, with the fitted SVM as plain arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.balance import score_share
from stbench.core.checks import check_arrays
from stbench.core.clock import untimed
from stbench.core.parts import NEVER, Arrays, Scores
from stbench.errors import StbenchError

_BALANCE = 1.5  # at this, a class of 2 clips does as well among classes of 6 as among its like


def vote_scores(votes: NDArray[Any], margins: NDArray[Any]) -> NDArray[Any]:
    """Pairwise wins, with ties broken by the summed margins as in scikit-learn."""
    return votes + margins / (3 * (np.abs(margins) + 1))


def _libsvm(gram: NDArray[np.float64], labels: NDArray[Any], cost: float) -> Any:
    with untimed():  # slow to import, and scoring needs none of it
        from sklearn import config_context
        from sklearn.svm import SVC

    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=cost, kernel="precomputed", random_state=0).fit(gram, labels)


def fit_svm(gram: NDArray[Any], truth: NDArray[np.bool_], cost: float, pairwise: bool) -> Arrays:
    """One SVM for each pair of classes, or one for each class against the rest."""
    gram = gram.astype(np.float64)
    known = np.asarray(truth.any(0))
    if pairwise:
        svm = _libsvm(gram, truth.argmax(1), cost)
        sign = -1 if known.sum() == 2 else 1  # scikit-learn turns a two-class SVM around
        return {
            "known": known,
            "support": svm.support_,
            "weights": sign * svm.dual_coef_.T,
            "intercepts": sign * svm.intercept_,
            "class_ends": np.cumsum(svm.n_support_),
        }
    weights, intercepts = np.zeros((len(truth), known.sum())), np.ones(known.sum())
    for column, positive in enumerate(truth.T[known]):
        if not positive.all():
            svm = _libsvm(gram, positive, cost)
            weights[svm.support_, column], intercepts[column] = svm.dual_coef_[0], svm.intercept_[0]
    support = np.flatnonzero(weights.any(1))
    return {
        "known": known,
        "support": support,
        "weights": weights[support],
        "intercepts": intercepts,
    }


def balanced(fitted: Arrays, truth: NDArray[np.bool_]) -> Arrays:
    """With each boundary moved towards the larger class."""
    shares = score_share(truth[:, fitted["known"]])
    if "class_ends" in fitted:
        first, second = np.triu_indices(len(shares), 1)
        shifts = _BALANCE * (shares[first] - shares[second])
        return fitted | {"intercepts": fitted["intercepts"] - shifts}
    gains = (shares.max() / shares) ** _BALANCE  # of the score above -1, which the rest get
    return fitted | {
        "weights": fitted["weights"] * gains,
        "intercepts": (fitted["intercepts"] + 1) * gains - 1,
    }


def svm_scores(fitted: Arrays, to_support: NDArray[Any]) -> Scores:
    """From the kernel between the clips and the support clips."""
    known, weights, intercepts = fitted["known"], fitted["weights"], fitted["intercepts"]
    scores = np.full((len(to_support), len(known)), NEVER)
    if "class_ends" not in fitted:
        scores[:, known] = to_support @ weights + intercepts
        return Scores(scores, scores)
    # LibSVM keeps, for each support clip, its weight against each of the other classes.
    ends = fitted["class_ends"][:-1]
    pulls = list(map(np.matmul, np.split(to_support, ends, 1), np.split(weights, ends)))
    count = len(pulls)
    votes, margins = np.zeros((2, len(to_support), count))
    least = np.full(votes.shape, np.inf)  # a class is as sure as its closest contest
    for first, offsets in enumerate(np.split(intercepts, np.arange(count - 1, 1, -1).cumsum())):
        others = np.stack([pull[:, first] for pull in pulls[first + 1 :]], 1)
        decisions = pulls[first][:, first:] + others + offsets
        votes[:, first] += (decisions >= 0).sum(1)
        votes[:, first + 1 :] += decisions < 0
        margins[:, first] += decisions.sum(1)
        margins[:, first + 1 :] -= decisions
        least[:, first] = np.minimum(least[:, first], decisions.min(1))
        least[:, first + 1 :] = np.minimum(least[:, first + 1 :], -decisions)
    closest = scores.copy()
    scores[:, known], closest[:, known] = vote_scores(votes, margins), least
    return Scores(scores, closest)


def check_svm(fitted: Arrays, classes: int, pairwise: bool) -> int:
    """Gives the number of support clips."""
    check_arrays(fitted, "b", known=(classes,))
    known, support = int(fitted["known"].sum()), np.size(fitted.get("support", ()))
    check_arrays(fitted, "i", support=(support,))
    if not pairwise:
        check_arrays(fitted, weights=(support, known), intercepts=(known,))
        return support
    check_arrays(fitted, weights=(support, known - 1), intercepts=(known * (known - 1) // 2,))
    check_arrays(fitted, "i", class_ends=(known,))
    if (np.diff(fitted["class_ends"], prepend=0) < 0).any() or fitted["class_ends"][-1] != support:
        raise StbenchError("its support clips do not add up to those of its classes")
    return support
