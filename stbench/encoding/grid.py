"""Space-time grids (Laptev et al. 2008): a signature for each part of the clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer
from stbench.core.parts import Arrays, Features, Matrix, Pooling
from stbench.encoding.wrapper import Wrapper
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

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        return _Cells(self.encoder.pooling(vocabularies), self.grids, self.norm)


class _Cells(Pooling):
    """The totals are an array of objects: the inner totals of each cell."""

    def __init__(self, inner: Pooling, grids: tuple[tuple[int, ...], ...], norm: int) -> None:
        self._inner, self._cells = inner, [(g, cell) for g in grids for cell in np.ndindex(g)]
        self._share = np.float32(len(self._cells) ** (-1 / norm))

    @property
    def reads_time(self) -> bool:
        return self._inner.reads_time or any(grid[0] > 1 for grid, _ in self._cells)

    def pool(self, features: Features) -> NDArray[np.object_]:
        (positions, vectors), totals = features, np.empty(len(self._cells), object)
        for index, (grid, cell) in enumerate(self._cells):
            places = (positions * grid).astype(np.intp).clip(0, np.subtract(grid, 1))
            inside = (places == cell).all(1)
            totals[index] = self._inner.pool((positions[inside], vectors[inside]))
        return totals

    def signatures(self, totals: NDArray[np.object_] | None) -> list[Matrix]:
        cells = map(self._inner.signatures, [None] * len(self._cells) if totals is None else totals)
        return [np.concatenate(own) * self._share for own in zip(*cells, strict=True)]
