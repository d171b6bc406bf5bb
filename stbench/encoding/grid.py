"""Space-time grids (Laptev et al. 2008): a signature for each part of the clip."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer
from stbench.core.stages import Arrays, Features
from stbench.encoding.wrapper import Signer, Wrapper
from stbench.errors import StbenchError


@dataclass(frozen=True)
class Grid(Wrapper):
    """The signatures of the cells of all `grids`, end to end, with one vocabulary.

    A grid is its number of cells along (t, y, x). The whole is scaled so that it has length 1 in
    the L-`norm` if each cell's signature has.
    """

    grids: tuple[tuple[int, ...], ...]
    norm: int

    def __post_init__(self) -> None:
        listed = self.grids if isinstance(self.grids, list | tuple) else ()
        if not listed or not all(isinstance(g, list | tuple) and len(g) == 3 for g in listed):
            raise StbenchError(
                "encoding.grids must list cells along t, y and x, as in [[1,1,1],[2,3,1]], "
                f"not {self.grids!r}"
            )
        for grid in listed:
            for cells in grid:
                check_integer("each number in encoding.grids", cells, 1, 8)
        check_integer("encoding.norm", self.norm, 1, 2)
        object.__setattr__(self, "grids", tuple(map(tuple, listed)))

    def signer(self, codebooks: Sequence[Arrays]) -> Signer:
        sign_cell = self.encoder.signer(codebooks)
        share = np.float32(sum(map(math.prod, self.grids)) ** (-1 / self.norm))

        def sign(parts: Iterable[Features]) -> list[NDArray[np.float32]]:
            held = list(parts)
            cells = [
                sign_cell(_inside(held, grid, cell))
                for grid in self.grids
                for cell in np.ndindex(grid)
            ]
            return [np.concatenate(of_codebook) * share for of_codebook in zip(*cells, strict=True)]

        return sign


def _inside(
    parts: list[Features], grid: tuple[int, ...], cell: tuple[int, ...]
) -> Iterator[Features]:
    for positions, vectors in parts:
        cells = (positions * grid).astype(np.intp).clip(0, np.subtract(grid, 1))
        if len(rows := np.flatnonzero((cells == cell).all(1))):
            yield positions[rows], vectors[rows]
