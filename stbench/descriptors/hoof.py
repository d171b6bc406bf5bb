"""Histograms of oriented optical flow (Chaudhry, Ravichandran, Hager and Vidal 2009)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer
from stbench.core.footage import Stretch
from stbench.core.parts import Descriptor, Field, Flow
from stbench.core.points import Points
from stbench.kernels.large_frames import MOST_PIXELS

_BATCH = 100_000  # pixels that vote at once


@dataclass(frozen=True)
class Hoof(Descriptor):
    """The directions of the flow from a point's frame to the next, over that frame's foreground.

    The angle is atan2(v, |u|), so left and right are alike. Votes are weighted by speed and sum
    to 1; with no motion they are all 0.
    """

    flow: Flow
    bins: int

    def __post_init__(self) -> None:
        check_integer("descriptor.bins", self.bins, 1, 10_000)

    @property
    def size(self) -> int:
        return self.bins

    def reach(self, tau: float) -> int:
        return 1

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        frames, rows = np.unique(points["t"], return_inverse=True)
        histograms = np.zeros((len(frames), self.bins), np.float32)
        for out, field in zip(histograms, self._foreground_flow(stretch, frames), strict=True):
            out[:] = self._histogram(field)
        return histograms[rows]

    def _foreground_flow(self, stretch: Stretch, frames: NDArray[np.int32]) -> Iterator[Field]:
        """Flow is the costly step, so it is computed only where it is asked for."""
        is_huge = stretch.frames[0].size > MOST_PIXELS
        if is_huge or (stretch.masks is not None and stretch.margin is not None):
            for t in frames:
                region = stretch.region(t)
                pair = Stretch(np.ascontiguousarray(stretch.frames[t : t + 2, *region]))
                field = pair.flow(self.flow)[0]
                yield field if stretch.masks is None else field[stretch.masks[t][region]]
            return
        needed = np.intersect1d([frames, frames + 1], np.arange(len(stretch.frames)))
        some = stretch if len(needed) == len(stretch.frames) else Stretch(stretch.frames[needed])
        flow = some.flow(self.flow)
        for t, at in zip(frames, np.searchsorted(needed, frames), strict=True):
            yield flow[at] if stretch.masks is None else flow[at][stretch.masks[t]]

    def _histogram(self, field: Field) -> NDArray[np.floating]:
        moves, votes = field.reshape(-1, 2), np.zeros(self.bins)
        for start in range(0, len(moves), _BATCH):
            u, v = np.ascontiguousarray(moves[start : start + _BATCH].T)
            places = (np.arctan2(v, np.abs(u)) * np.float32(1 / np.pi) + 0.5) * self.bins
            bins = np.minimum(places.astype(np.intp), self.bins - 1)
            votes += np.bincount(bins, np.sqrt(u * u + v * v), self.bins)
        return votes / (votes.sum() or 1)
