"""Guidance by motion: the foreground is what changes once the camera's motion is undone."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer, check_number
from stbench.core.footage import Frames, as_bytes
from stbench.guidance.guide import Guide, Masks

_CORNERS = 60
_FEWEST_CORNERS = 6
_HELD_PIXELS = 20_000_000  # past this, changes are computed twice rather than kept

Image = NDArray[np.uint8]
Map = NDArray[np.float32]


@dataclass(frozen=True)
class MotionGuidance:
    """Change is |next frame, aligned - this frame|, blurred by `blur` pixels, less its median.

    The foreground is where it exceeds `share` of the clip's typical peak, and `least` grey levels.
    Frames with some foreground are kept.
    """

    share: float
    least: float
    blur: float
    margin: int | None
    needs_colour: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_number("guidance.share", self.share, 0, 1)
        check_number("guidance.least", self.least, 0, 255)
        check_number("guidance.blur", self.blur, 0.1, 100)
        if self.margin is not None:
            check_integer("guidance.margin", self.margin, 0)

    def __call__(self, frames: Frames) -> Guide:
        count, height, width = frames.shape
        held = list(self._changes(frames)) if count * height * width <= _HELD_PIXELS else None
        peak = np.percentile([change.max() for change in held or self._changes(frames)], 75)
        packed, kept = [], np.empty(count, bool)
        for t, change in enumerate(held or self._changes(frames)):
            packed.append(Masks.pack(mask := change > max(self.share * peak, self.least)))
            kept[t] = mask.any()
        return Guide(Masks(packed, height, width), kept | ~kept.any(), not kept.any(), self.margin)

    def _changes(self, frames: Frames) -> Iterator[Map]:
        """The last frame repeats the one before it."""
        change = np.zeros(frames.shape[1:], np.float32)
        for first, second in pairwise(
            as_bytes(frames[t : t + 1][0]) for t in range(frames.shape[0])
        ):
            difference = cv2.GaussianBlur(_difference(first, second), (0, 0), 1)
            change = cv2.GaussianBlur(np.abs(difference), (0, 0), self.blur)
            change -= np.median(change[::2, ::2])
            yield change
        yield change


def _difference(first: Image, second: Image) -> Map:
    """Aligned by the similarity that most corners follow, unless that fits worse than none."""
    before, after = first.astype(np.float32), second.astype(np.float32)
    plain = after - before
    corners = cv2.goodFeaturesToTrack(first, _CORNERS, 0.01, max(min(first.shape) // 16, 1))
    if corners is None or len(corners) < _FEWEST_CORNERS:
        return plain
    moved, is_found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None, winSize=(15, 15))
    if (is_found := is_found.ravel() > 0).sum() < _FEWEST_CORNERS:
        return plain
    camera, _ = cv2.estimateAffinePartial2D(
        corners[is_found], moved[is_found], ransacReprojThreshold=0.5
    )
    if camera is None:
        return plain
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    # Where the next frame does not reach, nothing changes.
    aligned = cv2.warpAffine(
        after, camera, first.shape[::-1], before.copy(), flags, cv2.BORDER_TRANSPARENT
    )
    # Before a plain wall, all corners are the actor's.
    return min(plain, aligned - before, key=lambda own: np.abs(own).mean())
