"""Histograms of oriented optical flow (Chaudhry, Ravichandran, Hager and Vidal 2009)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer
from stbench.core.footage import Stretch
from stbench.core.parts import Descriptor, Field, Flow
from stbench.core.points import Points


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
        # Flow is the costly step, so it is computed on the frames that are asked for, alone.
        needed = np.intersect1d([frames, frames + 1], np.arange(len(stretch.frames)))
        if len(needed) == len(stretch.frames):
            flow = stretch.flow(self.flow)
        else:
            masks = None if stretch.masks is None else stretch.masks[needed]
            flow = self.flow(Stretch(stretch.frames[needed], masks=masks))
        for out, t, at in zip(histograms, frames, np.searchsorted(needed, frames), strict=True):
            field = flow[at] if stretch.masks is None else flow[at][stretch.masks[t]]
            out[:] = self._histogram(field)
        return histograms[rows]

    def _histogram(self, field: Field) -> NDArray[np.floating]:
        u, v = np.ascontiguousarray(field.reshape(-1, 2).T)
        places = (np.arctan2(v, np.abs(u)) * np.float32(1 / np.pi) + 0.5) * self.bins
        bins = np.minimum(places.astype(np.intp), self.bins - 1)
        votes = np.bincount(bins, np.sqrt(u * u + v * v), self.bins)
        return votes / (votes.sum() or 1)
