"""SVMs over one or more channels, with parameters from grouped cross-validation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.classifiers.comparisons import (
    Matrix,
    chi_squared_distances,
    dot_products,
    squared_distances,
)
from stbench.classifiers.machine import fit_machine, machine_scores
from stbench.classifiers.search import deal_folds, held_out_scores
from stbench.core.checks import check_integer, checked_list
from stbench.core.stages import Arrays, Figure


@dataclass(frozen=True)
class Svm(ABC):
    """Of parameters that cross-validate equally well, the first listed is taken."""

    costs: tuple[float, ...]
    folds: int

    by_pairs: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "costs", checked_list("classifier.costs", self.costs, 1e-6, 1e6))
        check_integer("classifier.folds", self.folds, 2)

    @abstractmethod
    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix: ...

    @abstractmethod
    def _candidates(self, comparisons: Matrix) -> list[NDArray[np.float64]]:
        """The kernel parameters to try: a factor for each measure."""

    @abstractmethod
    def _kernel(self, comparisons: Matrix, factors: NDArray[np.float64]) -> Matrix: ...

    def fit(
        self,
        comparisons: Matrix,
        truth: NDArray[np.bool_],
        groups: NDArray[np.intp],
        figure: Figure,
        multilabel: bool,
        seed: int,
    ) -> Arrays:
        pairwise = self.by_pairs and not multilabel
        folds = deal_folds(truth, groups, self.folds, seed)
        trials = [
            (factors, cost) for factors in self._candidates(comparisons) for cost in self.costs
        ]
        factors, cost = trials[0]
        if len(trials) > 1:
            figures = [
                round(figure(truth, scores), 12)
                for factors, _ in trials[:: len(self.costs)]
                for scores in held_out_scores(
                    self._kernel(comparisons, factors), truth, folds, self.costs, pairwise
                )
            ]
            factors, cost = trials[np.argmax(figures)]
        machine = fit_machine(self._kernel(comparisons, factors), truth, cost, pairwise)
        return machine | {"factors": factors, "cost": np.array(cost)}

    def scores(self, machine: Arrays, to_support: Matrix) -> NDArray[np.float64]:
        return machine_scores(machine, self._kernel(to_support, machine["factors"]))

    def parameters(self, machine: Arrays) -> dict[str, float]:
        return {"C": float(machine["cost"])}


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

    def parameters(self, machine: Arrays) -> dict[str, float]:
        gammas = machine["factors"].tolist()
        names = ["gamma"] if len(gammas) == 1 else [f"gamma{i + 1}" for i in range(len(gammas))]
        return super().parameters(machine) | dict(zip(names, gammas, strict=True))


@dataclass(frozen=True)
class RbfSvm(_ExponentialSvm):
    """Squared distances between the channels' signatures, joined with equal shares."""

    def compare(self, a: Sequence[Matrix], b: Sequence[Matrix]) -> Matrix:
        return squared_distances(np.hstack(a), np.hstack(b))[None] / np.float32(len(a) ** 2)


@dataclass(frozen=True)
class ChiSquaredSvm(_ExponentialSvm):
    """Chi-squared distances, each channel's divided by its mean (Laptev et al. 2008)."""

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
