"""A clip's frames as an array: held whole if they are few, else decoded as they are asked for."""

import math
from array import array
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.points import POINT, Points
from stbench.errors import StbenchError
from stbench.video.files import VideoFile
from stbench.video.listing import is_tiff, source_files
from stbench.video.pictures import FrameArray, FrameFolder, TiffStack
from stbench.video.reader import Frame, Image, Reader, Seconds, Source, Span, resized
from stbench.video.resampling import MAX_SIDE, UNCHANGED, Resampling

HELD_BYTES = 100_000_000
MAX_FRAMES = 5_000_000
USUAL_FPS = 25.0  # for playing frames that have no times
_ROUNDING = 1e-6  # seconds


class Video:
    """Gives `video[a:b]` as uint8: grey (t, y, x), or BGR (t, y, x, 3).

    `numbers` has the source's number of each frame, and `source_shape` is (t, y, x) before
    resampling. Slices share memory with the video, so callers must not write to them.
    """

    def __init__(
        self, source: Source, resampling: Resampling, span: Span | None, flipped: bool, colour: bool
    ) -> None:
        self._name, self._flipped, self._colour = _name(source), flipped, colour
        self._reader = reader = open_reader(source)
        self._size = resampling.size(*reader.size)
        _check_size(source, self._size)
        self.fps = resampling.fps or reader.rate or USUAL_FPS
        self._frame_shape = (*self._size, 3) if colour else self._size
        self._shown = partial(_Shown, self._name, reader, span, resampling.fps)

        # Pages that are never written cost nothing, so the declared length need not be trusted.
        room = min(max(HELD_BYTES // math.prod(self._frame_shape), 1), MAX_FRAMES)
        self._window, self._window_start = np.empty((room, *self._frame_shape), np.uint8), 0
        numbers = array("i")
        for count, frame in enumerate(shown := self._shown()):
            if count < room:
                self._window[count] = self._converted(frame)
            elif count == MAX_FRAMES:
                raise StbenchError(
                    f"{self._name} has over the limit of {MAX_FRAMES:,} frames; cut it up"
                )
            numbers.append(frame.number)
        self._window.resize((min(len(numbers), room), *self._frame_shape), refcheck=False)
        self._rest: Iterator[Frame] = iter(())
        self._position = self._count = len(numbers)
        self.numbers = np.array(numbers)
        self.shape: tuple[int, ...] = (len(numbers), *self._frame_shape)
        self.source_shape = (shown.stop - numbers[0], *reader.size)
        self.decoded_in_part = reader.damaged or shown.fell_short

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, frames: slice, /) -> Image:
        start, stop, step = frames.indices(len(self))
        if step != 1:
            raise StbenchError("a video gives runs of consecutive frames, with no step")
        offset = start - self._window_start
        held = self._window[offset:] if offset >= 0 else self._window[:0]
        count = max(stop - start, 0)
        if count <= len(held):
            return held[:count]
        window = np.empty((count, *self._frame_shape), np.uint8)
        window[: len(held)], first = held, start + len(held)
        if self._position > first:
            self._rest, self._position = iter(self._shown()), 0
        wanted = islice(self._rest, first - self._position, stop - self._position)
        for image in window[len(held) :]:
            if (frame := next(wanted, None)) is None:
                raise StbenchError(f"{self._name} changed while it was being read")
            image[:] = self._converted(frame)
        self._window, self._window_start, self._position = window, start, stop
        return window

    def pictures(self, wanted: Collection[int]) -> Iterator[tuple[int, Image]]:
        """Those frames, in order, as RGB at the source's own size. No other is converted."""
        for t, frame in enumerate(islice(self._shown(), max(wanted) + 1)):
            if t in wanted:
                image = self._reader.image(frame)
                image = cv2.cvtColor(
                    image, cv2.COLOR_BGR2RGB if image.ndim == 3 else cv2.COLOR_GRAY2RGB
                )
                yield t, cv2.flip(image, 1) if self._flipped else image

    def in_source(self, points: Points) -> NDArray[Any]:
        """`points` in the source's own frames and pixels, as floats, with sigma and tau to match.

        Zero is the first frame of the file and the centre of the top left pixel.
        """
        moved = points.astype([(name, "f4") for name in POINT.names or ()])
        zoom_y, zoom_x = np.divide(self.source_shape[1:], self._size)
        x = self._size[1] - 1 - points["x"] if self._flipped else points["x"]
        moved["t"] = self.numbers[points["t"]]
        moved["y"] = (points["y"] + 0.5) * zoom_y - 0.5
        moved["x"] = (x + 0.5) * zoom_x - 0.5
        moved["sigma"] *= zoom_y
        moved["tau"] *= (self._reader.rate or self.fps) / self.fps
        return moved

    def _converted(self, frame: Frame) -> Image:
        image = _fitted(self._reader.image(frame), self._size, self._colour)
        return cv2.flip(image, 1) if self._flipped else image


def _fitted(image: Image, size: tuple[int, int], colour: bool) -> Image:
    if (image.ndim == 3) != colour:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if colour else cv2.COLOR_BGR2GRAY)
    return resized(image, size)


class _Shown:
    """The frames of a span; with `fps`, the one that is showing at each tick of that rate.

    Afterwards `stop` is the number of the frame after the span, and `fell_short` says whether the
    video ended well before the span did.
    """

    def __init__(self, name: str, reader: Reader, span: Span | None, fps: float | None) -> None:
        self._name, self._reader, self._span, self._fps = name, reader, span, fps
        self.stop, self.fell_short = 0, False
        if isinstance(span, Seconds) and not reader.rate:
            if not fps:
                raise StbenchError(f"the frames of {name} have no times; give their dataset.fps")
            self._span = round(span.start * fps), math.ceil(min(span.end * fps, MAX_FRAMES) - 0.5)

    def __iter__(self) -> Iterator[Frame]:
        start, end = self._span or (0, math.inf)
        by_time, rate, fps = isinstance(self._span, Seconds), self._reader.rate or 0, self._fps
        origin, ticks, until = start if by_time else None, 0, 0.0
        for frame, until in self._lasting(start, by_time):
            time, self.stop = frame.time or 0.0, frame.number
            if (time + _ROUNDING if by_time else frame.number) >= end:
                break
            self.stop += 1
            if not by_time and frame.number < start:
                continue
            if not (fps and rate):
                if not by_time or time + _ROUNDING >= start:
                    ticks += 1
                    yield frame
                continue
            origin = time if origin is None else origin
            while origin + ticks / fps + _ROUNDING < (min(until, end) if by_time else until):
                ticks += 1
                yield frame
        else:  # annotations often overshoot the last frame a little
            self.fell_short = math.inf > end > (until + 0.5 if by_time else self.stop + 1)
        if not ticks:
            there = f"{until:g} seconds" if by_time else f"{self.stop} frames"
            begins = f"{start:g} s" if by_time else f"frame {start + 1}"
            raise StbenchError(
                f"cannot read {self._name}: only {there} decode, and the clip starts at {begins}; "
                "correct its start, or replace the file"
            )

    def _lasting(self, start: Any, by_time: bool) -> Iterator[tuple[Frame, float]]:
        """Each frame, with the time at which the next one replaces it."""
        frames = self._reader.frames(time=start) if by_time else self._reader.frames(start)
        if (frame := next(frames, None)) is not None:
            for following in frames:
                yield frame, following.time or 0.0
                frame = following
            yield frame, (frame.time or 0.0) + 1 / (self._reader.rate or 1)


def open_reader(source: Source) -> Reader:
    if isinstance(source, np.ndarray):
        reader: Reader = FrameArray(source)
    elif (files := source_files(source)) != [source]:
        reader = FrameFolder(files)
    elif source.suffix.lower() == ".npy":
        reader = FrameArray.load(source)
    else:
        reader = TiffStack(source) if is_tiff(source) else VideoFile(source)
    _check_size(source, reader.size)
    return reader


def open_video(
    source: str | Source,
    resampling: Resampling = UNCHANGED,
    span: Span | None = None,
    flipped: bool = False,
    colour: bool = False,
) -> Video:
    if span is not None and not 0 <= span[0] < span[1]:
        raise StbenchError(f"{tuple(span)} is not a part of {_name(source)}")
    return Video(
        Path(source) if isinstance(source, str) else source, resampling, span, flipped, colour
    )


def opener(
    source: Source,
    resampling: Resampling = UNCHANGED,
    span: Span | None = None,
    flipped: bool = False,
) -> Callable[[bool], Video]:
    """`open_video`, waiting to be told whether in colour."""
    return partial(open_video, source, resampling, span, flipped)


def read_video(path: str | Path) -> Image:
    """All of a video file, a TIFF stack or a folder of frames, as grey (t, y, x)."""
    return open_video(Path(path))[:]


def spaced_frames(
    source: Source, resampling: Resampling, span: Span | None, count: int
) -> list[Image]:
    """Up to `count` BGR frames, about evenly spaced.

    The length is known only at the end, so a thinned list is kept, and few frames are converted.
    """
    reader, kept, stride = open_reader(source), list[Image](), 1
    _check_size(source, size := resampling.size(*reader.size))
    for t, frame in enumerate(_Shown(_name(source), reader, span, resampling.fps)):
        if t % stride == 0:
            kept.append(_fitted(reader.image(frame), size, colour=True))
        if len(kept) == 4 * count:
            kept, stride = kept[::2], 2 * stride
    return [kept[i] for i in sorted({(2 * n + 1) * len(kept) // (2 * count) for n in range(count)})]


def check_readable(source: Source, span: Span | None = None, fps: float | None = None) -> Reader:
    """Raise unless the clip is within the limits and its first frame, or its span's, decodes."""
    reader = open_reader(source)
    if span:
        next(iter(_Shown(_name(source), reader, span, fps)))
    return reader


def _name(source: str | Source) -> str:
    return "the array" if isinstance(source, np.ndarray) else str(source)


def _check_size(source: Source, size: tuple[int, int]) -> None:
    if max(size) > MAX_SIDE:
        raise StbenchError(
            f"{_name(source)} gives frames of {size[1]}x{size[0]}, over the limit of {MAX_SIDE} "
            "pixels a side; make them smaller"
        )
