"""A clip's frames as an array: held whole if they are few, else decoded as they are asked for."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.points import POINT, Points
from stbench.errors import StbenchError
from stbench.video.resampling import MAX_SIDE, Resampling
from stbench.video.sources import Source, open_source

HELD_BYTES = 100_000_000
MAX_FRAMES = 5_000_000
_UNCHANGED = Resampling()


class Video:
    """Gives `video[a:b]` as uint8: grey (t, y, x), or BGR (t, y, x, 3).

    `source_shape` is (t, y, x) before resampling; its t counts the frames used, from
    `first_frame`. Slices share memory with the video, so callers must not write to them.
    """

    def __init__(
        self,
        path: Path,
        resampling: Resampling,
        frames: tuple[int, int] | None,
        flipped: bool,
        colour: bool,
    ) -> None:
        self.path, self._flipped, self._colour = path, flipped, colour
        self.first_frame = frames[0] if frames else 0
        self._end = frames[1] if frames else math.inf
        self._source = source = _open_at(path, self.first_frame)
        self._size = resampling.size(*source.size)
        _check_size(path, self._size)
        self._step = resampling.step(source.fps)
        self.fps: float = resampling.fps or source.fps or 25.0
        self._frame_shape = (*self._size, 3) if colour else self._size

        # Pages that are never written cost nothing, so the declared length need not be trusted.
        room = min(max(HELD_BYTES // math.prod(self._frame_shape), 1), MAX_FRAMES)
        self._window, self._window_start = np.empty((room, *self._frame_shape), np.uint8), 0
        count = 0
        while self._reach(count):
            if count < room:
                self._convert(self._window[count])
            elif count == MAX_FRAMES:
                raise StbenchError(f"{path} has over the limit of {MAX_FRAMES:,} frames; cut it up")
            count += 1
        self._window.resize((min(count, room), *self._frame_shape), refcheck=False)
        while source.position < self._end and source.advance():
            pass  # a lower rate leaves frames after the last one used
        self.shape: tuple[int, ...] = (count, *self._frame_shape)
        self.source_shape = (source.position - self.first_frame, *source.size)
        self.decoded_in_part = source.position < self._end if frames else source.ended_early()

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, frames: slice, /) -> NDArray[np.uint8]:
        start, stop, step = frames.indices(len(self))
        if step != 1:
            raise StbenchError("a video gives runs of consecutive frames, with no step")
        offset = start - self._window_start
        held = self._window[offset:] if offset >= 0 else self._window[:0]
        count = max(stop - start, 0)
        if count <= len(held):
            return held[:count]
        window = np.empty((count, *self._frame_shape), np.uint8)
        window[: len(held)] = held
        if self._source.position > self._source_frame(start + len(held)) + 1:
            self._source = _open_at(self.path, self.first_frame)
        for index in range(len(held), count):
            if not self._reach(start + index):
                raise StbenchError(f"{self.path} changed while it was being read")
            self._convert(window[index])
        self._window, self._window_start = window, start
        return window

    def in_source(self, points: Points) -> NDArray[Any]:
        """`points` in the source's own frames and pixels, as floats, with sigma and tau to match.

        Zero is the first frame of the file and the centre of the top left pixel.
        """
        moved = points.astype([(name, "f4") for name in POINT.names or ()])
        zoom_y, zoom_x = np.divide(self.source_shape[1:], self._size)
        x = self._size[1] - 1 - points["x"] if self._flipped else points["x"]
        moved["t"] = [self._source_frame(t) for t in points["t"].tolist()]
        moved["y"] = (points["y"] + 0.5) * zoom_y - 0.5
        moved["x"] = (x + 0.5) * zoom_x - 0.5
        moved["sigma"] *= zoom_y
        moved["tau"] *= self._step
        return moved

    def _source_frame(self, index: int) -> int:
        """The frame that is showing at that time; the margin is for rounding in the step."""
        return self.first_frame + int(index * self._step + 1e-6)

    def _reach(self, index: int) -> bool:
        wanted = self._source_frame(index)
        if wanted >= self._end:
            return False
        return _advance_to(self._source, wanted)

    def _convert(self, out: NDArray[np.uint8]) -> None:
        image = self._source.image()
        if not self._colour:
            fits = image.shape[:2] == self._size
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, out if fits else None)
        if image.shape[:2] != self._size:
            method = cv2.INTER_AREA if image.shape[0] > self._size[0] else cv2.INTER_LINEAR
            cv2.resize(image, self._size[::-1], out, interpolation=method)
        elif self._colour:
            out[:] = image
        if self._flipped:
            cv2.flip(out, 1, out)


def open_video(
    path: str | Path,
    resampling: Resampling = _UNCHANGED,
    frames: tuple[int, int] | None = None,
    flipped: bool = False,
    colour: bool = False,
) -> Video:
    """Decode a clip. `frames` is a range of source frames, from zero, with the end left out."""
    if frames is not None and not 0 <= frames[0] < frames[1]:
        raise StbenchError(f"{frames} is not a range of frames of {path}")
    return Video(Path(path), resampling, frames, flipped, colour)


def opener(
    path: Path,
    resampling: Resampling = _UNCHANGED,
    frames: tuple[int, int] | None = None,
    flipped: bool = False,
) -> Callable[[bool], Video]:
    return partial(open_video, path, resampling, frames, flipped)


def read_video(path: str | Path) -> NDArray[np.uint8]:
    """All of a video file or a folder of frames, as grey (t, y, x)."""
    return open_video(path)[:]


def check_readable(path: str | Path, frames: tuple[int, int] | None = None) -> None:
    """Raise unless the clip is within the limits and its first frame, or its range's, decodes."""
    _open_at(Path(path), frames[0] if frames else 0)


def _advance_to(source: Source, frame: int) -> bool:
    while source.position <= frame:
        if not source.advance():
            return False
    return True


def _open_at(path: Path, frame: int) -> Source:
    source = open_source(path)
    _check_size(path, source.size)
    if not _advance_to(source, frame):
        raise StbenchError(
            f"cannot read {path}: only {source.position} frames decode, and the clip starts at "
            f"frame {frame + 1}; replace the file"
        )
    return source


def _check_size(path: Path, size: tuple[int, int]) -> None:
    if max(size) > MAX_SIDE:
        raise StbenchError(
            f"{path} gives frames of {size[1]}x{size[0]}, over the limit of {MAX_SIDE} pixels a "
            "side; make them smaller"
        )
