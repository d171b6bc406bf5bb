"""HOG3D (Kläser, Marszałek and Schmid 2008): 3-D gradients binned by an icosahedron's faces."""

from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer, check_number
from stbench.core.footage import Stretch
from stbench.core.points import Points
from stbench.descriptors.batches import unit_rows
from stbench.descriptors.lattice import GradientLattice
from stbench.kernels import simd
from stbench.kernels.compiled import kernel

_PHI = (1 + 5**0.5) / 2
_CENTRES = [
    *product((-1, 1), repeat=3),
    *(
        tuple(np.roll((0, a / _PHI, b * _PHI), shift))
        for a, b, shift in product((-1, 1), (-1, 1), range(3))
    ),
]
FACES = (np.array(sorted(_CENTRES)) / 3**0.5).astype(np.float32)
"""The 20 faces' unit normals (t, y, x), in lexical order."""

_NEIGHBOUR = 5**0.5 / 3  # the cosine between faces that touch
_SLOTS = 32  # the faces travel as one vector


@dataclass(frozen=True)
class Hog3d(GradientLattice):
    """Vectors laid out as (cell t, cell y, cell x, face).

    There are `cells` cells along each side and `steps` along time, each with `samples`³ gradients.
    A cell is normalised, cut at `clip`, and normalised again; then so is the whole, without a cut.
    """

    cells: int
    steps: int
    samples: int
    clip: float
    byte_scale: ClassVar[float] = 255

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("cells", "steps", "samples"):
            check_integer(f"descriptor.{name}", getattr(self, name), 1, 8)
        check_number("descriptor.clip", self.clip, 0.01, 1)

    @property
    def size(self) -> int:
        return self.steps * self.cells**2 * len(FACES)

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        out = np.empty((len(points), self.size), np.float32)
        normals = np.zeros((3, _SLOTS), np.float32)
        normals[:, : len(FACES)] = FACES.T
        lattice = self.steps * self.samples, self.cells * self.samples
        for rows, gradients in self.gradients(stretch, points, *lattice):
            cells = np.empty((len(rows), self.steps, self.cells, self.cells, _SLOTS), np.float32)
            _fill_cells(gradients, normals, np.float32(self.clip), cells)
            out[rows] = unit_rows(cells[..., : len(FACES)].reshape(len(rows), -1))
        return out

    def mirror(self, vectors: NDArray[Any]) -> NDArray[Any]:
        opposite = ((FACES * (1, 1, -1)) @ FACES.T).argmax(1)
        order = np.arange(self.size).reshape(-1, self.cells, len(FACES))[:, ::-1, opposite]
        return vectors.take(order.ravel(), 1)


@kernel
def _fill_cells(
    gradients: NDArray[np.float32],
    normals: NDArray[np.float32],
    clip: float,
    cells: NDArray[np.float32],
) -> None:
    samples, tiny = gradients.shape[1] // cells.shape[1], np.float32(1e-18)
    along_t, along_y = simd.load(normals, (0, 0), _SLOTS), simd.load(normals, (1, 0), _SLOTS)
    along_x = simd.load(normals, (2, 0), _SLOTS)
    for n, i, j, k in np.ndindex(cells.shape[:4]):
        cell = simd.splat(0, _SLOTS)
        for t in range(i * samples, (i + 1) * samples):
            for y in range(j * samples, (j + 1) * samples):
                for x in range(k * samples, (k + 1) * samples):
                    g = gradients[n, t, y, x]
                    length = np.sqrt(g[0] * g[0] + g[1] * g[1] + g[2] * g[2])
                    shadows = along_t * g[0] + along_y * g[1] + along_x * g[2]
                    votes = simd.maximum(shadows - length * np.float32(_NEIGHBOUR), 0)
                    cell += votes * (length / (np.sqrt(simd.total(votes * votes)) + tiny))
        cell = simd.minimum(cell / (np.sqrt(simd.total(cell * cell)) + tiny), clip)
        simd.store(cells, (n, i, j, k, 0), cell / (np.sqrt(simd.total(cell * cell)) + tiny))
