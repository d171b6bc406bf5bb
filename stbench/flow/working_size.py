"""Large frames made smaller, so that motion is measured at about one size in all footage."""

import cv2
import numpy as np

from stbench.core.checks import check_integer
from stbench.core.footage import Stretch
from stbench.core.points import Points


def check_side(name: str, side: int | None) -> None:
    if side is not None:
        check_integer(name, side, 16)


def at_working_size(stretch: Stretch, side: int | None) -> Stretch:
    """The stretch, shrunk if need be until its frames' shorter side has `side` pixels."""
    if side is None or min(stretch.frames.shape[1:]) <= side:
        return stretch
    return stretch.shared(_shrunk, side)


def _shrunk(stretch: Stretch, side: int) -> Stretch:
    _, height, width = stretch.frames.shape
    size = [round(length * side / min(height, width)) for length in (width, height)]
    frames = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in stretch.frames]
    return Stretch(np.stack(frames), stretch.start)


def carried_over(points: Points, source: Stretch, target: Stretch) -> Points:
    """The same places and scales, in the pixels of a stretch of another size."""
    before, after = source.frames.shape[1:], target.frames.shape[1:]
    if before == after:
        return points
    points = points.copy()
    for axis, old, new in zip("yx", before, after, strict=True):
        points[axis] = (points[axis] + 0.5) * (new / old)
    points["sigma"] *= min(after) / min(before)
    return points
