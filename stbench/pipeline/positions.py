"""Where points are, for encoders that ask: rows (t, y, x) that lie around [0, 1]."""

import cv2
import numpy as np

from stbench.core.parts import Floats, Matrix
from stbench.core.points import Points

_CENTRE_FRAMES, _SPREAD_FRAMES = 1, 10  # of smoothing


def in_frame(points: Points, shape: tuple[int, ...]) -> Matrix:
    """As shares of the clip's length, height and width."""
    centres = np.stack([points["t"], points["y"], points["x"]], 1) + 0.5
    return (centres / shape).astype(np.float32)


def about_actor(points: Points, shape: tuple[int, ...]) -> Matrix:
    """In space, 0.5 is the middle of the frame's points, and 0 and 1 are their usual spread away.

    Where points lie on what moves, that takes out the actor's place and size.
    """

    def local_mean(values: Floats, sigma: float) -> Floats:
        sums = np.stack([np.bincount(points["t"], own, shape[0]) for own in (values, None)], 1)
        total, count = cv2.GaussianBlur(sums.astype(float), (1, 6 * sigma + 1), sigma)[
            points["t"]
        ].T
        return total / count

    positions = in_frame(points, shape)
    offsets = np.stack(
        [points[axis] - local_mean(points[axis], _CENTRE_FRAMES) for axis in "yx"], 1
    )
    spread = np.sqrt(local_mean((offsets**2).mean(1), _SPREAD_FRAMES)).clip(1)
    positions[:, 1:] = 0.5 + offsets / (2 * spread[:, None])
    return positions


POSITIONS = {"frame": in_frame, "actor": about_actor}
