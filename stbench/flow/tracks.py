"""Short tracks along the optical flow (Wang et al. 2013)."""

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Stretch
from stbench.core.parts import Field, Flow
from stbench.core.points import Points
from stbench.kernels.compiled import helper, kernel


def follow(
    stretch: Stretch, points: Points, length: int, flow: Flow | None
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The frames (n, length) and the places (n, length, 2), x first, of tracks with the points
    in their middle. A track rests beyond the clip's ends, and throughout if there is no flow."""
    frames = points["t"][:, None] + np.arange(length, dtype=np.int32) - length // 2
    places = np.empty((len(points), length, 2), np.float32)
    middle = slice(None) if flow is None else slice(length // 2, length // 2 + 1)
    places[:, middle, 0], places[:, middle, 1] = points["x"][:, None], points["y"][:, None]
    if flow is not None:
        _follow(stretch.flow(flow), frames, places)
    return frames, places


@helper
def _flow_at(flow: Field, t: int, x: float, y: float) -> tuple[float, float]:
    row = min(max(int(y + 0.5), 0), flow.shape[1] - 1)
    column = min(max(int(x + 0.5), 0), flow.shape[2] - 1)
    return flow[t, row, column, 0], flow[t, row, column, 1]


@kernel
def _follow(flow: Field, frames: NDArray[np.int32], places: NDArray[np.float32]) -> None:
    # Tracks are the inner loop, so that their cache misses overlap.
    count, length = frames.shape
    for start in range(0, count, 64):
        batch = range(start, min(start + 64, count))
        for step in range(length // 2 + 1, length):
            for n in batch:
                x, y = places[n, step - 1, 0], places[n, step - 1, 1]
                u, v = _flow_at(flow, min(frames[n, step - 1], len(flow) - 1), x, y)
                places[n, step, 0], places[n, step, 1] = x + u, y + v
        for step in range(length // 2 - 1, -1, -1):
            for n in batch:
                x, y = places[n, step + 1, 0], places[n, step + 1, 1]
                if frames[n, step] >= 0:
                    # The flow starts in the earlier frame. Guess the place there from this frame's
                    # flow, which belongs to the same object, and read the flow at the guess.
                    u, v = _flow_at(flow, frames[n, step] + 1, x, y)
                    u, v = _flow_at(flow, frames[n, step], x - u, y - v)
                    x, y = x - u, y - v
                places[n, step, 0], places[n, step, 1] = x, y
