"""Ridge regression on class indicators: a linear SVM with squared errors, solved exactly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.comparisons import Matrix, dot_products
from stbench.classifiers.machine import machine_scores
from stbench.core.checks import check_number
from stbench.core.stages import Arrays


@dataclass(frozen=True)
class Ridge:
    """Each class against the rest, on joined signatures less their training mean.

    The usual intercept is the class's share of the training clips. It is left out, because a clip
    unlike any seen in training would otherwise go to the largest class. The penalty on the weights
    is the signatures' mean square length over `cost`.
    """

    cost: float

    def __post_init__(self) -> None:
        check_number("classifier.cost", self.cost, 1e-6, 1e5)

    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix:
        return dot_products(np.hstack(a), np.hstack(b))[None]

    def fit(self, comparisons: Matrix, truth: NDArray[np.bool_], *_: object) -> Arrays:
        """As `Svm.fit`, but with nothing to cross-validate."""
        from scipy.linalg import solve  # slow to import, and scoring needs none of it

        gram, known = comparisons[0].astype(np.float64), truth.any(0)
        penalty = (gram.diagonal().mean() or 1) / self.cost
        means = gram.mean(0)
        gram -= means
        gram -= means[:, None] - means.mean()
        gram[np.diag_indices_from(gram)] += penalty
        targets = truth[:, known] - truth[:, known].mean(0)
        weights = solve(gram.T, targets, overwrite_a=True, assume_a="sym")
        # The weights sum to zero, so centring a new clip's products comes to one constant.
        return {
            "known": known,
            "support": np.arange(len(truth)),
            "weights": weights,
            "intercepts": -means @ weights,
        }

    def scores(self, machine: Arrays, to_support: Matrix) -> NDArray[np.float64]:
        return machine_scores(machine, to_support[0])

    def parameters(self, machine: Arrays) -> dict[str, float]:
        return {"C": float(self.cost)}
