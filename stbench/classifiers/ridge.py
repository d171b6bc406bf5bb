"""Ridge regression on class indicators: a linear SVM with squared errors, solved exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.comparisons import dot_products
from stbench.core.checks import check_arrays, check_number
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


@dataclass(frozen=True)
class Ridge(Classifier):
    """Each class against the rest, on joined signatures less their training mean.

    The usual intercept is the class's share of the training clips. It is left out, because a clip
    unlike any seen in training would otherwise go to the largest class. The penalty on the weights
    is the signatures' mean square length over `cost`.
    """

    cost: float

    def __post_init__(self) -> None:
        check_number("classifier.cost", self.cost, 1e-6, 1e5)

    def fit(self, signatures: Sequence[Matrix], targets: Targets) -> Arrays:
        joined = np.hstack(signatures)
        duals, intercepts = self._solve(dot_products(joined, joined), targets.truth)
        return {"weights": joined.T @ duals, "intercepts": intercepts}

    def check(self, fitted: Arrays, lengths: Sequence[int], classes: int) -> None:
        check_arrays(fitted, weights=(sum(lengths), classes), intercepts=(classes,))

    def scores(self, fitted: Arrays, signatures: Sequence[Matrix]) -> Scores:
        values = np.hstack(signatures, dtype=float) @ fitted["weights"] + fitted["intercepts"]
        return Scores(values, values)

    def score_splits(
        self, signatures: Sequence[Matrix], targets: Targets, splits: Sequence[Split]
    ) -> Iterator[Scored]:
        joined = np.hstack(signatures)
        gram = dot_products(joined, joined)
        for training, test in splits:
            own = gram[np.ix_(training, training)]
            duals, intercepts = self._solve(own, targets.truth[training])
            values = gram[np.ix_(test, training)] @ duals + intercepts
            yield Scores(values, values), self.parameters({})

    def _solve(self, products: Matrix, truth: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        from scipy.linalg import solve  # slow to import, and scoring needs none of it

        gram = products.astype(np.float64)
        penalty = (gram.diagonal().mean() or 1) / self.cost
        means = gram.mean(0)
        gram -= means
        gram -= means[:, None] - means.mean()
        gram[np.diag_indices_from(gram)] += penalty
        duals = solve(gram.T, truth - truth.mean(0), overwrite_a=True, assume_a="sym")
        # The duals sum to zero, so centring a new clip's products comes to one constant.
        return duals, np.where(truth.any(0), -means @ duals, NEVER)

    def parameters(self, fitted: Arrays) -> dict[str, float]:
        return {"C": float(self.cost)}
