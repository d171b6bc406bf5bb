"""Videos that are a series of pictures, with no times: folders, TIFF stacks and arrays."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import as_bytes
from stbench.errors import StbenchError
from stbench.video.reader import Frame, Image, Reader, eight_bits, white_level

_AT_OWN_DEPTH = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
_BITS_A_SAMPLE = 258  # a TIFF tag

# Damage is reported once, in our own words.
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class _Pictures(Reader):
    def __init__(self, name: object, count: int) -> None:
        self._count = count
        if (first := self._picture(0)) is None:
            raise StbenchError(f"cannot read {name}: it is damaged or not an image; replace it")
        self.size = first.shape[0], first.shape[1]

    @abstractmethod
    def _picture(self, number: int) -> NDArray[Any] | None:
        """Grey or BGR, at its own depth; None if it is damaged."""

    def duration(self, usual_rate: float) -> float:
        return self._count / usual_rate

    def frames(self, number: int = 0, time: float = 0) -> Iterator[Frame]:
        for own in range(number, self._count):
            if (picture := self._picture(own)) is None:
                self.damaged = True
            else:
                yield Frame(own, None, picture)

    @cached_property
    def _white(self) -> int:
        return white_level(frame.data for frame in self.frames())

    def image(self, frame: Frame) -> Image:
        if frame.data.dtype == np.uint8 or (frame.data.dtype.kind == "f" and self._are_shares):
            return as_bytes(frame.data)
        return eight_bits(frame.data, self._white)

    @cached_property
    def _are_shares(self) -> bool:
        return all(frame.data.max() <= 1.5 for frame in self.frames())


class FrameFolder(_Pictures):
    def __init__(self, files: list[Path]) -> None:
        self._files = files
        super().__init__(files[0], len(files))

    def _picture(self, number: int) -> NDArray[Any] | None:
        try:
            content = np.fromfile(self._files[number], np.uint8)
            return cv2.imdecode(content, _AT_OWN_DEPTH)
        except (OSError, cv2.error):
            return None


class TiffStack(_Pictures):
    def __init__(self, path: Path) -> None:
        from PIL import Image as Pillow

        try:
            self._file = cast(Any, Pillow.open(path, formats=["TIFF"]))
            count = self._file.n_frames
        except Exception as error:  # damaged bytes fail in a dozen ways inside Pillow
            cause = "it is damaged, or not a TIFF file of 8, 16 or 32 bits"
            raise StbenchError(f"cannot read {path}: {cause}") from error
        super().__init__(path, count)

    def _picture(self, number: int) -> NDArray[Any] | None:
        try:
            self._file.seek(number)
            if self._file.mode.startswith(("I", "F")):
                return np.nan_to_num(self._file)
            if self._file.tag_v2.get(_BITS_A_SAMPLE, ())[:1] == (16,):  # Pillow would keep only 8
                content = np.memmap(self._file.filename, np.uint8, "r")
                return cv2.imdecodemulti(content, _AT_OWN_DEPTH, range=(number, number + 1))[1][0]
            return cv2.cvtColor(np.asarray(self._file.convert("RGB")), cv2.COLOR_RGB2BGR)
        except (OSError, ValueError, EOFError, IndexError, cv2.error):
            return None


class FrameArray(_Pictures):
    """Grey (t, y, x), or RGB (t, y, x, 3)."""

    def __init__(self, frames: NDArray[Any], name: object = "the array") -> None:
        if frames.ndim < 3 or frames.shape[3:] not in ((), (3,)) or not frames.size:
            raise StbenchError(
                f"{name} must be grey (t, y, x) or RGB (t, y, x, 3) frames, not of the shape "
                f"{frames.shape}"
            )
        if frames.dtype.kind not in "uif":
            raise StbenchError(f"{name} must hold uint8, or floats in [0, 1], not {frames.dtype}")
        self._frames = frames
        super().__init__(name, len(frames))

    @classmethod
    def load(cls, path: Path) -> "FrameArray":
        """A .npy file, which stays on disk."""
        try:
            frames = np.lib.format.open_memmap(path, "r")
        except Exception as error:  # damaged bytes fail in a dozen ways inside numpy
            raise StbenchError(f"cannot read {path}: it is damaged or not an array") from error
        return cls(frames, path)

    def _picture(self, number: int) -> NDArray[Any]:
        picture = np.asarray(self._frames[number])
        return np.nan_to_num(picture if picture.ndim == 2 else picture[..., ::-1])
