"""Interest points: a structured array with one record a point."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

POINT = np.dtype(
    [("t", "i4"), ("y", "i4"), ("x", "i4"), ("sigma", "f4"), ("tau", "f4"), ("saliency", "f4")]
)
Points = NDArray[Any]


def make_points(
    t: ArrayLike, y: ArrayLike, x: ArrayLike, sigma: ArrayLike, tau: ArrayLike, saliency: ArrayLike
) -> Points:
    """Points from columns; all but `t` may be scalars. Coordinates count voxels from zero."""
    points = np.empty(np.size(t), POINT)
    for name, column in zip(POINT.names or (), (t, y, x, sigma, tau, saliency), strict=True):
        points[name] = column
    return points


def join_points(parts: list[Points]) -> Points:
    return np.concatenate(parts) if parts else np.empty(0, POINT)


def in_order(points: Points) -> Points:
    """Sorted by frame, then row, column and scale."""
    return points[np.lexsort([points[name] for name in ("tau", "sigma", "x", "y", "t")])]


def strongest(points: Points, count: int) -> Points:
    """The `count` most salient points, in order. Ties go to the earlier point."""
    if len(points) > count > 0:
        cut = np.partition(points["saliency"], -count)[-count]
        points = points[points["saliency"] >= cut]
    points = in_order(points)
    return points[np.sort(np.argsort(-points["saliency"], kind="stable")[:count])]


def shifted(points: Points, t: int, y: int = 0, x: int = 0) -> Points:
    moved = points.copy()
    for name, step in (("t", t), ("y", y), ("x", x)):
        moved[name] += step
    return moved
