"""SVMs over one or more channels, with parameters from grouped cross-validation."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.comparisons import (
    Matrix,
    chi_squared_distances,
    dot_products,
    squared_distances,
)
from stbench.classifiers.libsvm import balanced, check_svm, fit_svm, svm_scores
from stbench.classifiers.search import held_out_scores
from stbench.core.checks import check_arrays, check_flag, check_integer, checked_list
from stbench.core.folds import deal_folds
from stbench.core.parts import Arrays, Classifier, Scored, Scores, Split, Targets
from stbench.errors import StbenchError


@dataclass(frozen=True)
class Svm(Classifier):
    """Of parameters that cross-validate equally well, the first listed is taken."""

    costs: tuple[float, ...]
    folds: int
    balanced: bool = field(default=False, kw_only=True)

    by_pairs: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "costs", checked_list("classifier.costs", self.costs, 1e-6, 1e6))
        check_integer("classifier.folds", self.folds, 2)
        check_flag("classifier.balanced", self.balanced)

    @abstractmethod
    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix:
        """(measures, len(a), len(b)), from the signatures of each channel."""

    @abstractmethod
    def _candidates(self, comparisons: Matrix) -> list[NDArray[np.float64]]:
        """The kernel parameters to try: a factor for each measure."""

    @abstractmethod
    def _kernel(self, comparisons: Matrix, factors: NDArray[np.float64]) -> Matrix: ...

    def fit(self, signatures: Sequence[Matrix], targets: Targets) -> Arrays:
        fitted = self._search(self.compare(signatures, signatures), targets)
        return fitted | {f"channel{i}": s[fitted["support"]] for i, s in enumerate(signatures)}

    def check(self, fitted: Arrays, lengths: Sequence[int], classes: int) -> None:
        support = check_svm(fitted, classes, "class_ends" in fitted)
        shapes = {f"channel{i}": (support, length) for i, length in enumerate(lengths)}
        check_arrays(fitted, "fi", cost=(), factors=(self.measures(len(lengths)),), **shapes)
        if (fitted["factors"] <= 0).any():
            raise StbenchError("its kernel's factors must be above 0")

    def measures(self, channels: int) -> int:
        return 1

    def scores(self, fitted: Arrays, signatures: Sequence[Matrix]) -> Scores:
        support = [fitted[f"channel{i}"] for i in range(len(signatures))]
        return self._decide(fitted, self.compare(signatures, support))

    def score_splits(
        self, signatures: Sequence[Matrix], targets: Targets, splits: Sequence[Split]
    ) -> Iterator[Scored]:
        """Comparisons learn nothing, so the splits share them."""
        pool = np.unique(np.concatenate([training for training, _ in splits]))
        pooled = [channel[pool] for channel in signatures]
        tested = np.unique(np.concatenate([test for _, test in splits]))
        among = self.compare(pooled, pooled)
        to_pool = self.compare([channel[tested] for channel in signatures], pooled)
        for training, test in splits:
            at = np.searchsorted(pool, training)
            own = among if np.array_equal(training, pool) else among.take(at, 1).take(at, 2)
            fitted = self._search(own, targets.of(training))
            to_support = to_pool.take(np.searchsorted(tested, test), 1)[..., at[fitted["support"]]]
            yield self._decide(fitted, to_support), self.parameters(fitted)

    def _search(self, comparisons: Matrix, targets: Targets) -> Arrays:
        truth, pairwise = targets.truth, self.by_pairs and not targets.multilabel
        folds = deal_folds(truth, targets.groups, self.folds, targets.seed)
        trials = [
            (factors, cost) for factors in self._candidates(comparisons) for cost in self.costs
        ]
        factors, cost = trials[0]
        if len(trials) > 1:
            merits = [
                round(targets.metric(truth, scores), 12)
                for factors, _ in trials[:: len(self.costs)]
                for scores in held_out_scores(
                    self._kernel(comparisons, factors), truth, folds, self.costs, pairwise
                )
            ]
            factors, cost = trials[np.argmax(merits)]
        fitted = fit_svm(self._kernel(comparisons, factors), truth, cost, pairwise)
        if self.balanced and not targets.multilabel:
            fitted = balanced(fitted, truth)
        return fitted | {"factors": factors, "cost": np.array(cost)}

    def _decide(self, fitted: Arrays, to_support: Matrix) -> Scores:
        return svm_scores(fitted, self._kernel(to_support, fitted["factors"]))

    def parameters(self, fitted: Arrays) -> dict[str, float]:
        return {"C": float(fitted["cost"])}


def _reciprocal(values: NDArray[Any]) -> NDArray[np.float64]:
    return 1 / np.where(values > 1e-20, values, 1)


@dataclass(frozen=True)
class _ExponentialSvm(Svm):
    """exp(-gamma x distance), with gamma tried at `gammas` times 1 / the mean distance."""

    gammas: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(
            self, "gammas", checked_list("classifier.gammas", self.gammas, 1e-6, 1e6)
        )

    def _candidates(self, comparisons: Matrix) -> list[NDArray[np.float64]]:
        measures, count, _ = comparisons.shape
        means = comparisons.sum((1, 2), dtype=np.float64) / (count * (count - 1))
        return [gamma * _reciprocal(means) / measures for gamma in self.gammas]

    def _kernel(self, comparisons: Matrix, factors: NDArray[np.float64]) -> Matrix:
        exponent = np.einsum("m,mij->ij", -factors.astype(np.float32), comparisons, order="C")
        return np.exp(exponent, out=exponent)

    def parameters(self, fitted: Arrays) -> dict[str, float]:
        gammas = fitted["factors"].tolist()
        names = ["gamma"] if len(gammas) == 1 else [f"gamma{i + 1}" for i in range(len(gammas))]
        return super().parameters(fitted) | dict(zip(names, gammas, strict=True))


@dataclass(frozen=True)
class RbfSvm(_ExponentialSvm):
    """Squared distances between the channels' signatures, joined with equal shares."""

    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix:
        return squared_distances(np.hstack(a), np.hstack(b))[None] / np.float32(len(a) ** 2)


@dataclass(frozen=True)
class ChiSquaredSvm(_ExponentialSvm):
    """Chi-squared distances, each channel's divided by its mean (Laptev et al. 2008)."""

    def measures(self, channels: int) -> int:
        return channels

    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix:
        return np.stack(list(map(chi_squared_distances, a, b)))


@dataclass(frozen=True)
class LinearSvm(Svm):
    """Each class against the rest, on joined signatures scaled to a mean square length of 1."""

    by_pairs: ClassVar[bool] = False

    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix:
        return dot_products(np.hstack(a), np.hstack(b))[None]

    def _candidates(self, comparisons: Matrix) -> list[NDArray[np.float64]]:
        return [_reciprocal(comparisons.diagonal(0, 1, 2).mean(1, dtype=np.float64))]

    def _kernel(self, comparisons: Matrix, factors: NDArray[np.float64]) -> Matrix:
        return np.multiply(comparisons[0], np.float32(factors[0]), order="C")
