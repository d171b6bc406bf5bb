"""Decoders that step through a clip in order: frame counts and seeking are unreliable."""

import os
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.errors import StbenchError
from stbench.video.containers import is_whole
from stbench.video.listing import source_files
from stbench.video.opencv import ffmpeg_name

MAX_HOURS = 24
_COUNT_SLACK = 3  # healthy AVI files declare a few frames too many
_FRAMES_PAST_DAMAGE = 300


class Source(Protocol):
    size: tuple[int, int]  # height and width
    fps: float | None
    position: int  # frames passed so far

    def advance(self) -> bool:
        """Move to the next frame, if it decodes."""

    def image(self) -> NDArray[np.uint8]:
        """The current frame in BGR, valid until the next call."""

    def ended_early(self) -> bool:
        """Once `advance` has failed: whether the clip should have had more frames."""


def open_source(path: Path) -> Source:
    files = source_files(path)
    return FrameFolder(files) if path.is_dir() else VideoFile(path)


class VideoFile:
    def __init__(self, path: Path) -> None:
        if not path.is_file() or not os.access(path, os.R_OK):
            raise StbenchError(f"cannot read {path}: it is not a file that you may read")
        capture = cv2.VideoCapture(ffmpeg_name(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        height, width = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH
        self.size = int(capture.get(height)), int(capture.get(width))
        is_text = capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")
        if not capture.isOpened() or min(self.size) < 1 or is_text:  # FFmpeg plays .txt files
            raise StbenchError(f"cannot read {path}: it is damaged or not a video; replace it")
        rate = capture.get(cv2.CAP_PROP_FPS)
        self.fps: float | None = rate if rate > 0 else None
        self.position = 0
        self._path, self._capture, self._image = path, capture, None
        self._declared = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self._milliseconds, self._has_ended = 0.0, False
        if self.fps and self._declared / self.fps > MAX_HOURS * 3600:
            raise StbenchError(f"{path} lasts over the limit of {MAX_HOURS} hours; cut it up")

    def advance(self) -> bool:
        self._has_ended = self._has_ended or not self._capture.grab()
        if self._has_ended:  # another try might succeed past the damage, and leave a silent gap
            return False
        self.position += 1
        self._milliseconds = max(self._milliseconds, self._capture.get(cv2.CAP_PROP_POS_MSEC))
        return True

    def image(self) -> NDArray[np.uint8]:
        converted, image = self._capture.retrieve(self._image)
        if not converted:
            raise StbenchError(f"cannot convert frame {self.position} of {self._path} to BGR")
        self._image = image
        return image

    def ended_early(self) -> bool:
        # With a varying rate the count is an estimate, and only the clock can tell.
        reached = max(self.position, self._milliseconds / 1000 * (self.fps or 0) + 1)
        if self._declared - reached <= _COUNT_SLACK:
            return False
        if any(self._capture.grab() for _ in range(_FRAMES_PAST_DAMAGE)):
            return True
        # A sound track that outlasts the picture, or a trim by edit list, also inflates the count.
        if self._path.suffix.lower() in (".mpg", ".mpeg", ".ts", ".flv", ".wmv", ".ogv"):
            return self._declared - reached > max(self.fps or 0, 0.05 * self._declared)
        return not is_whole(self._path)


class FrameFolder:
    def __init__(self, files: list[Path]) -> None:
        image = _read_image(files[0])
        if image is None:
            raise StbenchError(f"cannot read {files[0]}: it is damaged or not an image; replace it")
        self.size = image.shape[0], image.shape[1]
        self.fps: float | None = None
        self.position = 0
        self._files, self._image = files, image

    def advance(self) -> bool:
        if self.position == len(self._files):
            return False
        image = _read_image(self._files[self.position]) if self.position else self._image
        if image is None:
            return False
        self._image = image
        self.position += 1
        return True

    def image(self) -> NDArray[np.uint8]:
        return self._image

    def ended_early(self) -> bool:
        return self.position < len(self._files)


def _read_image(path: Path) -> NDArray[np.uint8] | None:
    try:
        return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, cv2.error):
        return None
