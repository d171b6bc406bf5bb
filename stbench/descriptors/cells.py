"""HOG, HOF and MBH: histograms of a vector field's directions in a grid of space-time cells."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_choice, check_integer, check_number
from stbench.core.footage import Stretch
from stbench.core.parts import Flow, Mirrorable
from stbench.core.points import Points
from stbench.descriptors.batches import batches_by_scale, unit_rows
from stbench.descriptors.fields import ImageGradient, Motion, MotionBoundary, VectorField
from stbench.descriptors.votes import cell_votes
from stbench.errors import StbenchError
from stbench.flow.tracks import follow
from stbench.flow.working_size import at_working_size, carried_over, check_side

_BATCH = 512  # points whose votes stay in the cache


@dataclass(frozen=True)
class CellHistograms(Mirrorable):
    """Vectors laid out as (field, cell t, cell y, cell x, bin); a bin for stillness comes last.

    The patch is `width` * sigma pixels square and `duration` * tau frames long, with `cells` cells
    along each side and `steps` along time. It follows the flow `track`, if there is one. Cells'
    edges fall on multiples of `block` pixels, in frames whose shorter side is at most `side`.
    `norm` is l2, or root: the square root of the share of all votes. Either way each field's part
    has length 1, or 0 if nothing voted.
    """

    width: float
    duration: float
    cells: int
    steps: int
    bins: int
    norm: str
    block: int
    side: int | None
    track: Flow | None
    byte_scale: ClassVar[float] = 255
    compressed: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_number("descriptor.width", self.width, 1, 100)
        check_number("descriptor.duration", self.duration, 0, 100)
        for name in ("cells", "steps", "bins", "block"):
            check_integer(f"descriptor.{name}", getattr(self, name), 1, 16)
        check_choice("descriptor.bins", self.bins, (4, 8))
        check_choice("descriptor.norm", self.norm, ("l2", "root"))
        check_side("descriptor.side", self.side)
        if self.track is not None and not callable(self.track):
            raise StbenchError(f"descriptor.track must be null or ${{flow}}, not {self.track!r}")

    @property
    @abstractmethod
    def fields(self) -> tuple[VectorField, ...]: ...

    @property
    def size(self) -> int:
        return sum(self.steps * self.cells**2 * (self.bins + bool(f.still)) for f in self.fields)

    def reach(self, tau: float) -> int:
        return self._length(tau) // 2 + 2  # for the flow in a track's last frame and the one after

    def _length(self, tau: float) -> int:
        return self.steps * max(round(self.duration * tau / self.steps), 1)

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        small = at_working_size(stretch, self.side)
        points = carried_over(points, stretch, small)
        out = np.empty((len(points), self.size), np.float32)
        grid = (self.steps, self.cells, self.cells)
        for sigma, tau, rows in batches_by_scale(points, _BATCH):
            paths = follow(small, points[rows], self._length(tau), self.track)
            start = 0
            for field in self.fields:
                votes = cell_votes(small, field, self.block, *paths, self.width * sigma, grid)
                votes = self._binned(votes, field).reshape(len(rows), -1)
                votes = unit_rows(np.sqrt(votes) if self.norm == "root" else votes)
                out[rows, start : (start := start + votes.shape[1])] = votes
        return out

    def _binned(self, votes: NDArray[np.float32], field: VectorField) -> NDArray[np.float32]:
        if self.bins == 8:
            return votes
        if field.signed:
            diagonals = votes[..., 1:8:2] * np.float32(0.5**0.5)
            four = votes[..., 0:8:2] + diagonals + np.roll(diagonals, 1, -1)
        else:
            four = votes[..., :4] + votes[..., 4:8]
        return np.concatenate([four, votes[..., 8:]], -1)

    def mirror(self, vectors: NDArray[Any]) -> NDArray[Any]:
        order: list[int] = []
        for field in self.fields:
            shape = (self.steps * self.cells, self.cells, self.bins + bool(field.still))
            own = len(order) + np.arange(np.prod(shape)).reshape(shape)[:, ::-1]
            directions = self.bins == 8 or field.signed
            turn = self.bins // 2 if directions and field.mirror_negates == "x" else 0
            own[..., : self.bins] = own[..., (turn - np.arange(self.bins)) % self.bins]
            order += own.ravel().tolist()
        return vectors.take(order, 1)


@dataclass(frozen=True)
class Hog(CellHistograms):
    """Image gradients. Four bins are orientations; eight are directions."""

    @property
    def fields(self) -> tuple[VectorField, ...]:
        return (ImageGradient(),)


@dataclass(frozen=True)
class Hof(CellHistograms):
    """Optical flow. A pixel slower than `still` pixels a frame gives the last bin a vote of 1."""

    flow: Flow
    still: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("descriptor.still", self.still, 0.001, 1000)

    @property
    def fields(self) -> tuple[VectorField, ...]:
        return (Motion(self.flow, self.still),)


@dataclass(frozen=True)
class HogHof(Hof):
    """HOG, then HOF (Laptev et al. 2008)."""

    @property
    def fields(self) -> tuple[VectorField, ...]:
        return (ImageGradient(), *super().fields)


@dataclass(frozen=True)
class Mbh(CellHistograms):
    """Motion boundaries: the gradients of the flow's x component, then of its y component."""

    flow: Flow

    @property
    def fields(self) -> tuple[VectorField, ...]:
        return MotionBoundary(self.flow, "x"), MotionBoundary(self.flow, "y")
