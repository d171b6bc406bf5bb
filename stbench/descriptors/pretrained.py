"""A frozen network's embedding of a few frames."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer
from stbench.core.parts import Matrix, OfPictures, Pictures
from stbench.core.points import Points
from stbench.descriptors.batches import unit_rows
from stbench.descriptors.networks import located, network
from stbench.video.reader import resized


@dataclass(frozen=True)
class Pretrained(OfPictures):
    """From `frames` frames of `side` x `side` pixels, evenly spaced within tau of the point.

    The mean and the standard deviation of their embeddings, and a video network's own embedding,
    each have length 1. A `revision` of None becomes that of the weights which are found.
    """

    network: str
    revision: str | None
    frames: int
    side: int

    def __post_init__(self) -> None:
        check_integer("descriptor.frames", self.frames, 1, 64)
        check_integer("descriptor.side", self.side, 16, 1024)
        name = os.path.abspath(name) if os.path.isdir(name := str(self.network)) else name
        object.__setattr__(self, "network", name)
        object.__setattr__(self, "revision", located(name, self.revision and str(self.revision))[1])

    @cached_property
    def size(self) -> int:
        return len(self._vector(np.zeros((self.frames, self.side, self.side, 3), np.uint8)))

    def reach(self, tau: float) -> int:
        return int(tau) + 1

    def describe(self, pictures: Pictures, points: Points, frames: int) -> Matrix:
        offsets = np.outer(points["tau"], (2 * np.arange(self.frames) + 1) / self.frames - 1)
        wanted = (points["t"][:, None] + offsets).astype(int).clip(0, frames - 1)
        held = {
            t: resized(image, (self.side,) * 2)
            for t, image in pictures(set(wanted.ravel().tolist()))
        }
        return np.stack([self._vector(np.stack([held[t] for t in own])) for own in wanted])

    def _vector(self, frames: NDArray[Any]) -> Matrix:
        each, whole = network(self.network, self.revision)(frames)
        each = unit_rows(each)
        return unit_rows(
            np.stack([each.mean(0), each.std(0), *([] if whole is None else [whole])])
        ).ravel()
