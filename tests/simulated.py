"""Two methods on three small datasets, with a known truth. Run it for the rates in the docs."""

import numpy as np
from scipy import special

from stbench.evaluation.statistics import Estimate, difference, over_datasets, over_seeds

DATASETS = [(9, 10, 2.0), (10, 6, 1.0), (83, 1, 0.7)]  # groups, clips a group, logit of accuracy
NODES, MASSES = np.polynomial.hermite_e.hermegauss(40)


def estimate(right, groups):
    return Estimate(lambda weights: weights @ right / weights.sum(-1), groups, len(right))


def trial(rng, seeds, seed_spread, gap):
    """The differences on each dataset, and whether each interval of the second method is right.

    Subjects and clips differ in difficulty, subjects suit one method or the other, and a seed
    moves all of its run's clips by `seed_spread`.
    """
    gaps, covered = [], []
    for count, clips, logit in DATASETS:
        groups = np.repeat(np.arange(count), clips)
        shared = logit + rng.normal(0, 0.7, count)[groups] + rng.normal(0, 1, len(groups))
        methods = []
        for lead in (gap, 0):
            own = shared + lead + rng.normal(0, 0.5, count)[groups]
            chances = special.expit(own + rng.normal(0, seed_spread, (seeds, 1)))
            runs = [estimate(right, groups) for right in rng.random(chances.shape) < chances]
            methods.append(over_seeds(runs, [np.arange(len(groups))] * seeds, groups))
        spread = np.linalg.norm([0.7, 1, 0.5, seed_spread])
        low, high = methods[1].interval
        covered.append(low <= MASSES @ special.expit(logit + spread * NODES) / MASSES.sum() <= high)
        gaps.append(difference(*methods))
    return gaps, covered


def rates(trials, seeds, seed_spread, gap=0):
    """How often one dataset finds a difference, how often all three do, coverage, the mean gap."""
    rng, found = np.random.default_rng(0), []
    for _ in range(trials):
        gaps, covered = trial(rng, seeds, seed_spread, gap)
        pooled = over_datasets([[own] for own in gaps])
        alone = np.mean([abs(own.sign) for own in gaps])
        found.append([alone, abs(pooled.sign), np.mean(covered), pooled.value])
    return np.mean(found, 0)


if __name__ == "__main__":
    print("seeds, their spread, gap: % found alone, % found pooled, % covered, gap in points")
    cases = [(1, 0), (3, 0), (3, 0.2), (1, 0.5), (2, 0.5), (3, 0.5), (5, 0.5), (3, 0.2, 0.5)]
    for case in cases:
        print(case, (100 * rates(2000, *case)).round(1), flush=True)
