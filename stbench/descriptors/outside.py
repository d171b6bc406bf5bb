"""A descriptor that is a function of patches, from outside the package."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import LARGEST, check_function, check_integer, check_number, largest
from stbench.core.footage import Stretch
from stbench.core.parts import Descriptor, Matrix
from stbench.core.points import Points
from stbench.core.wording import name_of
from stbench.descriptors.lattice import lattice_reach, lattices
from stbench.errors import StbenchError


@dataclass(frozen=True)
class OutsideDescriptor(Descriptor):
    """`function(patches)` takes (n, t, y, x) in [0, 1], and gives (n, size).

    A patch is `width` * sigma pixels square and `duration` * tau frames long, in a clip smoothed at
    `smoothing` times the point's scales. It has `samples` values along each side.
    """

    function: Callable[..., Any]
    width: float
    duration: float
    smoothing: float
    samples: int
    float_type: ClassVar[type] = np.float32  # nothing is known of the values' range

    def __post_init__(self) -> None:
        check_function("a descriptor", self.function, "patches")
        check_number("descriptor.width", self.width, 1, 100)
        check_number("descriptor.duration", self.duration, 1, 100)
        check_number("descriptor.smoothing", self.smoothing, 0.01, 4)
        check_integer("descriptor.samples", self.samples, 1, 64)

    @cached_property
    def size(self) -> int:
        trial = np.random.default_rng(0).random((2, *[self.samples] * 3), np.float32)
        return self._vectors(trial).shape[1]

    def reach(self, tau: float) -> int:
        return lattice_reach(self, tau)

    def __call__(self, stretch: Stretch, points: Points) -> Matrix:
        out = np.empty((len(points), self.size), np.float32)
        for rows, volume, _, steps in lattices(self, stretch, points, self.samples, self.samples):
            t, y, x = (
                (points[axis][rows, None] + own).clip(0, side - 1)
                for axis, own, side in zip("tyx", (*steps, steps[1]), volume.shape, strict=True)
            )
            patches = volume[t[:, :, None, None], y[:, None, :, None], x[:, None, None, :]]
            out[rows] = self._vectors(patches.clip(0, 1, out=patches), self.size)
        return out

    def _vectors(self, patches: NDArray[np.float32], size: int | None = None) -> Matrix:
        vectors, name = np.asarray(self.function(patches)), name_of(self.function)
        wanted = (len(patches), size or (vectors.shape[-1] if vectors.ndim == 2 else 0))
        if vectors.shape != wanted or not vectors.size or vectors.dtype.kind not in "fiub":
            raise StbenchError(
                f"{name} must return a row of numbers for each patch, always of one length. For "
                f"patches of the shape {patches.shape} it returned {vectors.dtype} {vectors.shape}"
            )
        if not largest(vectors) <= LARGEST:
            raise StbenchError(f"{name} returned NaN, or values over {LARGEST:g}")
        return vectors
