"""Points that stand for whole frames, or for runs of them."""

from dataclasses import dataclass

import numpy as np

from stbench.core.checks import check_integer
from stbench.core.footage import Footage
from stbench.core.points import Points, make_points


@dataclass(frozen=True)
class EachFrame:
    """The centre of each kept frame that has a next frame. It stands for the frame's foreground."""

    def __call__(self, footage: Footage) -> Points:
        count, height, width = footage.shape
        t = np.arange(count - 1) if footage.kept is None else np.flatnonzero(footage.kept[:-1])
        return make_points(t, height // 2, width // 2, min(height, width) / 6, 1, 1)


@dataclass(frozen=True)
class Snippets:
    """The middles of runs of `length` frames that overlap by half; with None, of the whole clip.

    A point's tau is half its run's length.
    """

    length: int | None

    def __post_init__(self) -> None:
        if self.length is not None:
            check_integer("detector.length", self.length)

    @property
    def tau(self) -> float:
        return (self.length or 1) / 2

    def __call__(self, footage: Footage) -> Points:
        count, height, width = footage.shape
        length = min(self.length or count, count)
        t = np.arange(length // 4, count, max(length // 2, 1)) if self.length else [count // 2]
        return make_points(t, height // 2, width // 2, min(height, width) / 6, length / 2, 1)
