"""Keeping large classes from crowding out small ones."""

import numpy as np
from numpy.typing import NDArray

from stbench.core.parts import Floats

_HALF = 4  # clips


def score_share(truth: NDArray[np.bool_]) -> Floats:
    """About how much of its full score each class gives a new clip of its own.

    A few clips in many dimensions are fitted exactly, so weighting them changes nothing. But a new
    clip is like each of them only in part, so its score grows with their number, up to a limit.
    """
    sizes = truth.sum(0).clip(1)
    return sizes / (sizes + _HALF)
