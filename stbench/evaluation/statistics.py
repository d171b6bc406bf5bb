"""Intervals and paired tests from a jackknife: the figure with each test group left out in turn.

A percentile bootstrap is too narrow with nine subjects, and has no width at a score of 100%. So
the jackknife's variance only says how many independent clips the test set is worth, and the
interval is the exact binomial one for that many (Korn and Graubard's method).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, stdtr, stdtrit

from stbench.evaluation.metrics import Floats

ALPHA = 0.05
_MOST_WEIGHTS = 1_000_000  # past this, groups are left out several at a time
_FEWEST_SUBSETS = 50


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float  # two-sided, before any correction


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score from 0 to 1. `score` maps weights of the clips, (..., clips), to its value.

    `effective_size` is the number of equally weighted clips that the score would rest on if all
    clips were independent. With only one group, clips are left out instead.
    """

    score: Callable[[Floats], Floats]
    groups: NDArray[np.intp]  # numbered from zero
    effective_size: float

    @cached_property
    def value(self) -> float:
        return float(self.score(np.ones(len(self.groups))))

    @cached_property
    def without_each_clip(self) -> Floats:
        return self._without_each(np.arange(len(self.groups)))

    @cached_property
    def without_each_group(self) -> Floats:
        return self._without_each(self.groups) if self.groups.any() else self.without_each_clip

    def _without_each(self, units: NDArray[np.intp]) -> Floats:
        count = int(units.max()) + 1
        subsets = min(count, max(_MOST_WEIGHTS // len(units), _FEWEST_SUBSETS))
        subset = np.random.default_rng(0).permutation(count)[units] % subsets
        return self.score((subset != np.arange(subsets)[:, None]).astype(float))

    @cached_property
    def interval(self) -> tuple[float, float]:
        if len(self.groups) < 2:
            return 0.0, 1.0
        share, replicates = min(self.value, 1.0), self.without_each_group
        variance, clips = _variance(replicates), self.effective_size
        if variance > 1e-20:
            clips = min(clips, share * (1 - share) / variance)
        clips *= (_t_quantile(len(self.groups) - 1) / _t_quantile(len(replicates) - 1)) ** 2
        right, wrong = clips * share, clips * (1 - share)
        low = betaincinv(right, wrong + 1, ALPHA / 2) if right > 0 else 0
        high = betaincinv(right + 1, wrong, 1 - ALPHA / 2) if wrong > 0 else 1
        return float(low), float(high)


def _variance(replicates: Floats) -> float:
    return float((len(replicates) - 1) * replicates.var())


def _t_quantile(freedom: int) -> float:
    return float(stdtrit(freedom, 1 - ALPHA / 2))


def difference(first: Estimate, second: Estimate) -> Difference:
    """A paired t test of `first` minus `second`, which were scored on the same clips."""
    value = first.value - second.value
    if len(first.groups) < 2:
        return Difference(value, -1.0, 1.0, 1.0)
    by_group = first.without_each_group - second.without_each_group
    by_clip = first.without_each_clip - second.without_each_clip
    # A few groups can agree by luck, and a few clips too. So the variance is never less than that
    # of independent clips, and has one more disagreeing clip added to it.
    error = (max(_variance(by_group), _variance(by_clip)) + first.effective_size**-2) ** 0.5
    freedom = len(by_group) - 1
    margin = _t_quantile(freedom) * error
    p = 2 * float(stdtr(freedom, -abs(value) / error))
    return Difference(value, max(value - margin, -1), min(value + margin, 1), p)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p values corrected for their number, by Holm's method."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def effective_size(class_sizes: ArrayLike) -> float:
    """How many equally weighted clips a mean over classes of these sizes is worth."""
    sizes = np.asarray(class_sizes)
    sizes = sizes[sizes > 0]
    return float(len(sizes) ** 2 / (1 / sizes).sum())
