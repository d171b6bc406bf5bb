"""Ridge regression on class indicators: a linear SVM with squared errors, solved exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.balance import score_share
from stbench.core.checks import check_arrays, check_flag, check_number
from stbench.core.parts import (
    NEVER,
    Arrays,
    Classifier,
    Floats,
    Matrix,
    Scored,
    Scores,
    Split,
    Targets,
)

_SOLVES = 8  # that take as long as one eigendecomposition


@dataclass(frozen=True)
class Ridge(Classifier):
    """Each class against the rest, on joined signatures less their training mean.

    The usual intercept is the class's share of the training clips. It is left out, because a clip
    unlike any seen in training would otherwise go to the largest class. The penalty on the weights
    is the signatures' mean square length over `cost`.
    """

    cost: float
    balanced: bool = False
    splits_at_once: ClassVar[int] = 10**9

    def __post_init__(self) -> None:
        check_number("classifier.cost", self.cost, 1e-6, 1e5)
        check_flag("classifier.balanced", self.balanced)

    def fit(self, signatures: Sequence[Matrix], targets: Targets) -> Arrays:
        duals, intercepts = self._solve(_gram(signatures), targets.truth)
        weights = [own.T @ duals.astype(np.float32) for own in signatures]
        return {"weights": np.concatenate(weights), "intercepts": intercepts}

    def check(self, fitted: Arrays, lengths: Sequence[int], classes: int) -> None:
        check_arrays(fitted, weights=(sum(lengths), classes), intercepts=(classes,))

    def scores(self, fitted: Arrays, signatures: Sequence[Matrix]) -> Scores:
        values: Floats = np.dot(np.hstack(signatures), fitted["weights"]) + fitted["intercepts"]
        return Scores(values, values)

    def score_splits(
        self, signatures: Sequence[Matrix], targets: Targets, splits: Sequence[Split]
    ) -> Iterator[Scored]:
        gram = _gram(signatures)
        if len(splits) > _SOLVES and all(len(own) > 0.8 * len(gram) for own, _ in splits):
            found = self._left_out(gram, targets.truth, splits)
        else:
            found = self._each_solved(gram, targets.truth, splits)
        return ((Scores(values, values), self.parameters({})) for values in found)

    def _each_solved(
        self, gram: Floats, truth: NDArray[np.bool_], splits: Sequence[Split]
    ) -> Iterator[Floats]:
        for training, test in splits:
            duals, intercepts = self._solve(gram[np.ix_(training, training)], truth[training])
            yield gram[np.ix_(test, training)] @ duals + intercepts

    def _left_out(
        self, gram: Floats, truth: NDArray[np.bool_], splits: Sequence[Split]
    ) -> Iterator[Floats]:
        """The same, from one factorisation. With C the inverse for all clips and a = C truth, the
        fit without the clips S predicts truth[S] - C[S, S]⁻¹ a[S] for them."""
        lengths = gram.diagonal().copy()
        _centre(gram)
        variances, axes = np.linalg.eigh(gram)
        axes -= axes.mean(0)  # the constant is the intercept's, which has no penalty
        along = axes.T @ truth
        for training, test in splits:
            out = np.flatnonzero(np.bincount(training, minlength=len(gram)) == 0)
            rows = axes[out] / (variances + self._penalty(lengths[training]))
            predicted: Floats = truth[out] - np.linalg.solve(rows @ axes[out].T, rows @ along)
            known = truth[training]
            values = (predicted[np.searchsorted(out, test)] - known.mean(0)) * self._gains(known)
            yield np.where(known.any(0), values, NEVER)

    def _penalty(self, square_lengths: Floats) -> float:
        return (square_lengths.mean() or 1) / self.cost

    def _gains(self, truth: NDArray[np.bool_]) -> Floats | float:
        return (shares := score_share(truth)).max() / shares if self.balanced else 1

    def _solve(self, gram: Floats, truth: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        penalty, means = self._penalty(gram.diagonal()), _centre(gram)
        gram[np.diag_indices_from(gram)] += penalty
        duals = np.linalg.solve(gram, truth - truth.mean(0)) * self._gains(truth)
        # The duals sum to zero, so centring a new clip's products comes to one constant.
        return duals, np.where(truth.any(0), -means @ duals, NEVER)

    def parameters(self, fitted: Arrays) -> dict[str, float]:
        return {"C": float(self.cost)}


def _gram(signatures: Sequence[Matrix]) -> Floats:
    gram = np.zeros((len(signatures[0]),) * 2)
    for own in signatures:
        gram += own @ own.T
    return gram


def _centre(gram: Floats) -> Floats:
    """In place; gives each column's former mean."""
    means = gram.mean(0)
    gram -= means
    gram -= means[:, None] - means.mean()
    return means
