"""Whether anything in a clip moves, beyond noise and changes of light."""

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Frames, as_bytes

_BLUR = 1.5  # pixels
_FAINT = 3.0  # grey levels; compression alone changes a blurred picture by less
_NOISE = 12  # times the median change, which is eight standard deviations of noise


def moves(frames: Frames, start: int, stop: int) -> bool:
    def picture(t: int) -> NDArray[np.float32]:
        return cv2.GaussianBlur(as_bytes(frames[t : t + 1][0]).astype(np.float32), (0, 0), _BLUR)

    first = picture(start)
    for t in range(start + 1, stop):
        change = picture(t) - first
        change = np.abs(change - np.median(change[::3, ::3]))
        usual = float(np.median(change[::3, ::3]))
        if usual > _FAINT or change.max() > max(_FAINT, _NOISE * usual):
            return True
    return False
