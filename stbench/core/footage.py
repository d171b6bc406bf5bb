"""A clip's pixels as the stages see them: whole if short, else in overlapping stretches."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from stbench.errors import StbenchError

T = TypeVar("T")

STRETCH_VOXELS = 16_000_000  # leaves room for a few float32 volumes of a stretch's size


class Frames(Protocol):
    """An array (t, y, x), or anything that gives runs of frames as one does."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, frames: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True)
class _MasksFrom:
    """Gives one frame's mask at a time: all of a stretch's would take as much as its frames."""

    masks: Frames
    start: int

    def __getitem__(self, t: int) -> NDArray[np.bool_]:
        return self.masks[self.start + t : self.start + t + 1][0]


@dataclass(frozen=True, eq=False)
class Stretch:
    """Consecutive frames in memory: uint8, or float32 in [0, 1].

    `start` is the clip's number for `frames[0]`. `masks[t]`, with guidance, is true on the
    foreground, and `kept` is true for the frames that guidance keeps. With a `margin`, nothing
    further than that from the foreground's bounding box need be looked at.
    """

    frames: NDArray[Any]
    start: int = 0
    masks: NDArray[np.bool_] | _MasksFrom | None = None
    kept: NDArray[np.bool_] | None = None
    margin: int | None = None
    _results: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def shared(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, once for all who ask: optical flow, say."""
        key = (compute, arguments)
        if key not in self._results:
            self._results[key] = compute(self, *arguments)
        return self._results[key]

    def flow(self, flow: Callable[["Stretch"], Any]) -> NDArray[np.float32]:
        """The shared optical flow. Kernels index it by the frames' shape, so that is checked."""
        field = self.shared(flow)
        if np.shape(field) != (*self.frames.shape, 2) or field.dtype != np.float32:
            raise StbenchError(f"a flow must be float32, of the shape {(*self.frames.shape, 2)}")
        return field

    def region(self, t: int) -> tuple[slice, slice]:
        """The rows and columns of a frame that are worth looking at."""
        if self.masks is None or self.margin is None or not (mask := self.masks[t]).any():
            return slice(0, None), slice(0, None)
        rows, columns = (np.flatnonzero(mask.any(axis)) for axis in (1, 0))
        return (
            slice(max(rows[0] - self.margin, 0), rows[-1] + self.margin + 1),
            slice(max(columns[0] - self.margin, 0), columns[-1] + self.margin + 1),
        )

    def forget(self) -> None:
        self._results.clear()


class Footage:
    """A clip's frames, with guidance's masks and choice of frames if there is any."""

    def __init__(
        self,
        frames: Frames,
        masks: Frames | None = None,
        kept: NDArray[np.bool_] | None = None,
        margin: int | None = None,
    ) -> None:
        self.frames, self.masks, self.kept, self.margin = frames, masks, kept, margin
        self.shape = frames.shape

    @cached_property
    def whole(self) -> Stretch:
        """A clip that fits in one stretch keeps it, so detector and descriptors share its flow."""
        return self._stretch(0, self.shape[0])

    def stretches(
        self, reach: int, voxels: int = STRETCH_VOXELS
    ) -> Iterator[tuple[Stretch, slice]]:
        """Stretches with the slice of each that is its core; the cores tile the clip.

        A stretch holds `reach` frames on both sides of its core, where the clip has them. It has
        about `voxels` voxels, but its core is never shorter than `reach`.
        """
        count, height, width = self.shape
        room = voxels // (height * width)
        step = max(room - 2 * reach, reach, 1)
        if count <= max(room, step):
            yield self.whole, slice(0, count)
            return
        for first in range(0, count, step):
            last = min(first + step, count)
            stretch = self._stretch(max(first - reach, 0), min(last + reach, count))
            yield stretch, slice(first - stretch.start, last - stretch.start)
            stretch.forget()  # the caller's loop variable would keep its results alive

    def _stretch(self, start: int, stop: int) -> Stretch:
        masks = None if self.masks is None else _MasksFrom(self.masks, start)
        kept = None if self.kept is None else self.kept[start:stop]
        return Stretch(self.frames[start:stop], start, masks, kept, self.margin)

    def is_foreground(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        """Which points lie inside the mask of a kept frame."""
        inside = np.ones(len(points), bool)
        if self.masks is not None and self.kept is not None:
            order = np.argsort(points["t"], kind="stable")
            frames, starts = np.unique(points["t"][order], return_index=True)
            for t, rows in zip(frames.tolist(), np.split(order, starts[1:]), strict=False):
                mask = self.masks[t : t + 1][0]
                inside[rows] = self.kept[t] & mask[points["y"][rows], points["x"][rows]]
        return inside


def as_floats(frames: NDArray[Any]) -> NDArray[np.float32]:
    """Intensities in [0, 1]."""
    if frames.dtype == np.uint8:
        return np.divide(frames, np.float32(255), dtype=np.float32)
    return frames


def as_bytes(frames: NDArray[Any]) -> NDArray[np.uint8]:
    """Intensities from 0 to 255."""
    if frames.dtype == np.uint8:
        return frames
    return np.rint(frames * 255).clip(0, 255).astype(np.uint8)
