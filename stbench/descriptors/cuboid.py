"""The cuboid descriptor (Dollár et al. 2005): a patch's gradients, flattened."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer
from stbench.core.footage import Stretch
from stbench.core.points import Points
from stbench.descriptors.batches import unit_rows
from stbench.descriptors.lattice import GradientLattice


@dataclass(frozen=True)
class Cuboid(GradientLattice):
    """Unit vectors laid out as (t, y, x, axis), with `samples` samples along each side.

    Dollár's PCA is learned from training clips, so an encoder does it: see `encoding.pca.Reduced`.
    """

    samples: int

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("descriptor.samples", self.samples, 1, 13)

    @property
    def size(self) -> int:
        return 3 * self.samples**3

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        out = np.empty((len(points), self.size), np.float32)
        for rows, gradients in self.gradients(stretch, points, self.samples, self.samples):
            out[rows] = unit_rows(gradients.reshape(len(rows), -1))
        return out

    def mirror(self, vectors: NDArray[Any]) -> NDArray[Any]:
        rows = vectors.reshape(-1, self.samples, 3)[:, ::-1]
        return (rows * np.array([1, 1, -1], vectors.dtype)).reshape(vectors.shape)
