"""What every kind of video source offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Source = Path | NDArray[Any]
"""A video file, a TIFF stack, a .npy file or a folder of frames; or frames in memory."""
Image = NDArray[np.uint8]

_WHITES = (2**8, 2**10, 2**12, 2**14, 2**16)


class Seconds(NamedTuple):
    start: float
    end: float


Span = Seconds | tuple[int, int]
"""A part of a video: seconds from its first frame, or frames from zero. The end is left out."""


class Frame(NamedTuple):
    number: int
    time: float | None  # in seconds from the first frame
    data: Any  # for `Reader.image`


class Reader(ABC):
    size: tuple[int, int]  # height and width, as displayed
    rate: float | None = None  # frames a second
    damaged = False  # whether any frame so far was spoilt or lost

    @abstractmethod
    def frames(self, number: int = 0, time: float = 0) -> Iterator[Frame]:
        """All that decode, beginning no later than the frame with this number or time."""

    @abstractmethod
    def image(self, frame: Frame) -> Image:
        """Upright, and grey (y, x) or BGR (y, x, 3)."""

    @abstractmethod
    def duration(self, usual_rate: float) -> float:
        """In seconds. `usual_rate` is for frames that have no times."""


def white_level(images: Iterable[NDArray[Any]]) -> int:
    """Cameras store 10, 12 or 14 bits in 16 and do not say so: only the brightest value tells."""
    peak = 0.0
    for image in images:
        if (peak := max(peak, float(image.max()))) >= _WHITES[-2]:
            break
    return next((white for white in _WHITES if peak < white), int(peak) + 1)


def eight_bits(image: NDArray[Any], white: int) -> Image:
    return (image.clip(0) * np.float32(256 / white)).astype(np.uint8)


def resized(image: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    if image.shape[:2] == size:
        return image
    method = cv2.INTER_AREA if image.shape[0] > size[0] else cv2.INTER_LINEAR
    return cv2.resize(image, size[::-1], interpolation=method)
