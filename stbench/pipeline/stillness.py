"""Whether anything in a clip moves, beyond noise and changes of light."""

from itertools import pairwise, starmap

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Frames, as_bytes

_BLUR = 1.5  # pixels
_FAINT = 3.0  # grey levels; compression alone changes a blurred picture by less
_NOISE = 12  # times the median change, which is eight standard deviations of noise


_LAG = 4  # frames between the two that `moving_frames` compares


def moves(frames: Frames) -> bool:
    first = _picture(frames, 0)
    return any(_differ(first, _picture(frames, t)) for t in range(1, frames.shape[0]))


def moving_frames(frames: Frames) -> NDArray[np.bool_]:
    """Whether anything moves around each frame."""
    count = frames.shape[0]
    pictures = (_picture(frames, t) for t in (*range(0, count, _LAG), count - 1))
    return np.repeat(list(starmap(_differ, pairwise(pictures))), _LAG)[:count]


def _picture(frames: Frames, t: int) -> NDArray[np.float32]:
    return cv2.GaussianBlur(as_bytes(frames[t : t + 1][0]).astype(np.float32), (0, 0), _BLUR)


def _differ(first: NDArray[np.float32], second: NDArray[np.float32]) -> bool:
    change = second - first
    change = np.abs(change - np.median(change[::3, ::3]))
    usual = float(np.median(change[::3, ::3]))
    return bool(usual > _FAINT or change.max() > max(_FAINT, _NOISE * usual))
