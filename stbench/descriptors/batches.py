"""Small steps that the patch descriptors share."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stbench.core.points import Points


def batches_by_scale(points: Points, most: int) -> Iterator[tuple[float, float, NDArray[np.intp]]]:
    """A sigma, a tau, and up to `most` rows of points with those scales, in order of sigma."""
    for sigma in np.unique(points["sigma"]).tolist():
        alike = points["sigma"] == sigma
        for tau in np.unique(points["tau"][alike]).tolist():
            rows = np.flatnonzero(alike & (points["tau"] == tau))
            for start in range(0, len(rows), most):
                yield sigma, tau, rows[start : start + most]


def unit_rows(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scaled to length 1 along the last axis. Zeros stay zeros."""
    lengths = np.sqrt(np.einsum("...i,...i->...", values, values))[..., None]
    return values / np.maximum(lengths, np.float32(1e-12))
