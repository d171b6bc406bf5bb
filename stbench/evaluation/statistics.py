"""Intervals and paired tests from a jackknife: the figure with each test group left out in turn.

A percentile bootstrap is too narrow with nine subjects, and has no width at a score of 100%. So
the jackknife's variance only says how many independent clips the test set is worth, and the
interval is the exact binomial one for that many (Korn and Graubard's method).

Over several seeds the figure is their mean, and what the seeds vary by beyond the noise of single
clips is added to the variance. Variances add with Satterthwaite's degrees of freedom.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, stdtr, stdtrit

from stbench.evaluation.metrics import Floats

ALPHA = 0.05
_MOST_WEIGHTS = 1_000_000  # past this, groups are left out several at a time
_FEWEST_SUBSETS = 50

K = TypeVar("K")


class Variance(NamedTuple):
    value: float
    freedom: float


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float  # two-sided
    variance: Variance

    @property
    def sign(self) -> int:
        """1 or -1 if it is significant, and otherwise 0."""
        return int(np.sign(self.value)) if self.p < ALPHA else 0


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score from 0 to 1. `score` maps weights of the clips, (..., clips), to its value.

    `effective_size` is the number of equally weighted clips that the score would rest on if all
    clips were independent. With only one group, clips are left out instead.
    """

    score: Callable[[Floats], Floats]
    groups: NDArray[np.intp]  # numbered from zero
    effective_size: float
    seeds: Sequence["Estimate"] = ()  # those that it is the mean of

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
    def seed_variance(self) -> Variance:
        """What the seeds add. The part that comes from single clips is in the jackknife already."""
        if (count := len(self.seeds)) < 2:
            return Variance(0.0, 1)
        between = np.var([seed.value for seed in self.seeds], ddof=1)
        noise = [_jackknife(s.without_each_group - self.without_each_group) for s in self.seeds]
        return Variance(max(between - sum(noise) / (count - 1), 0) / count, count - 1)

    @cached_property
    def interval(self) -> tuple[float, float]:
        if len(self.groups) < 2:
            return 0.0, 1.0
        share, replicates = min(self.value, 1.0), self.without_each_group
        of_clips = Variance(_jackknife(replicates), len(replicates) - 1)
        (variance, freedom), clips = _summed([of_clips, self.seed_variance]), self.effective_size
        if variance > 1e-20:
            clips = min(clips, share * (1 - share) / variance)
        freedom = min(freedom, of_clips.freedom) if variance > 1e-20 else of_clips.freedom
        clips *= (_t_quantile(len(self.groups) - 1) / _t_quantile(freedom)) ** 2
        right, wrong = clips * share, clips * (1 - share)
        low = betaincinv(right, wrong + 1, ALPHA / 2) if right > 0 else 0
        high = betaincinv(right + 1, wrong, 1 - ALPHA / 2) if wrong > 0 else 1
        return float(low), float(high)


def _jackknife(replicates: Floats) -> float:
    return float((len(replicates) - 1) * replicates.var())


def _summed(variances: Iterable[Variance]) -> Variance:
    values, freedoms = np.array(list(variances), float).T
    shares = values / (values.sum() or 1)
    return Variance(float(values.sum()), float(1 / ((shares**2 / freedoms).sum() or 1)))


def _t_quantile(freedom: float) -> float:
    return float(stdtrit(freedom, 1 - ALPHA / 2))


def _t_test(value: float, variance: Variance) -> Difference:
    error = variance.value**0.5
    margin = _t_quantile(variance.freedom) * error
    p = 2 * float(stdtr(variance.freedom, -abs(value) / error))
    return Difference(value, max(value - margin, -1), min(value + margin, 1), p, variance)


def over_seeds(
    estimates: Sequence[Estimate], places: Sequence[NDArray[np.intp]], groups: NDArray[np.intp]
) -> Estimate:
    """The mean of the estimates. `places` says where each one's clips are among all the clips."""

    def among_all(estimate: Estimate, place: NDArray[np.intp]) -> Estimate:
        def score(weights: Floats) -> Floats:
            own = weights[..., place]
            return estimate.score(own + ~own.any(-1, keepdims=True))  # it needs some clip

        return Estimate(score, groups, estimate.effective_size * len(groups) / len(place))

    seeds = list(map(among_all, estimates, places))
    size = min(seed.effective_size for seed in seeds)
    return Estimate(lambda w: np.mean([seed.score(w) for seed in seeds], 0), groups, size, seeds)


def difference(first: Estimate, second: Estimate) -> Difference:
    """A paired t test of `first` minus `second`, which were scored on the same clips."""
    value = first.value - second.value
    if len(first.groups) < 2:
        return Difference(value, -1.0, 1.0, 1.0, Variance(1.0, 1))
    by_group = first.without_each_group - second.without_each_group
    by_clip = first.without_each_clip - second.without_each_clip
    # A few groups can agree by luck, and a few clips too. So the variance is never less than that
    # of independent clips, and has one more disagreeing clip added to it.
    variance = max(_jackknife(by_group), _jackknife(by_clip)) + first.effective_size**-2
    of_clips = Variance(variance, len(by_group) - 1)
    total, freedom = _summed([of_clips, first.seed_variance, second.seed_variance])
    return _t_test(value, Variance(total, min(freedom, of_clips.freedom)))


def over_datasets(families: Sequence[Sequence[Difference]]) -> Difference:
    """A t test of the mean of the differences, which holds for these datasets.

    The datasets of one family share clips, so their errors are taken to move together.
    """
    values = [gap.value for family in families for gap in family]
    variances = [
        Variance(
            (sum(gap.variance.value**0.5 for gap in family) / len(values)) ** 2,
            min(gap.variance.freedom for gap in family),
        )
        for family in families
    ]
    return _t_test(float(np.mean(values)), _summed(variances))


def corrected(differences: Mapping[K, Difference]) -> dict[K, Difference]:
    """The differences, with their p values corrected for their number."""
    pairs = zip(differences.items(), holm([gap.p for gap in differences.values()]), strict=True)
    return {key: replace(gap, p=p) for (key, gap), p in pairs}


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
