"""Dealing clips into folds."""

import numpy as np
from numpy.typing import NDArray


def deal_folds(
    truth: NDArray[np.bool_], groups: NDArray[np.intp], count: int, seed: int
) -> NDArray[np.intp]:
    """Each clip's fold. Groups stay whole, and are dealt class by class."""
    if (groups == groups[0]).all():
        groups = np.arange(len(groups))
    _, first, number = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.argsort(first)[np.random.default_rng(seed).permutation(len(first))]
    order = shuffled[np.argsort(truth[first[shuffled]].argmax(1), kind="stable")]
    return (np.argsort(order) % count)[number]
