"""The limit on a frame's size, for stages that need hundreds of bytes a pixel."""

from typing import Any

import cv2
from numpy.typing import NDArray

MOST_PIXELS = 2560 * 1440


def within_memory(frame: NDArray[Any]) -> NDArray[Any]:
    """The frame itself, or a copy shrunk to about `MOST_PIXELS`."""
    height, width = frame.shape[:2]
    if height * width <= MOST_PIXELS:
        return frame
    factor = (MOST_PIXELS / (height * width)) ** 0.5
    size = [max(round(side * factor), 1) for side in (width, height)]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
