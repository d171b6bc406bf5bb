"""A change of frame size and rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any, NamedTuple

from stbench.core.checks import check_integer, check_number

MAX_SIDE = 8192


class Format(NamedTuple):
    """What tells how large and how quick an actor appears."""

    side: int  # the frame's shorter one, in pixels
    fps: float | None


@dataclass(frozen=True)
class Resampling:
    """Resize to `height` rows; or else to a shorter side of `side`; or else by `scale`.

    With `fps`, frames are dropped or repeated by their own times.
    """

    scale: float = 1.0
    height: int | None = None
    fps: float | None = None
    side: int | None = None

    def __post_init__(self) -> None:
        check_number("dataset.scale", self.scale, 0.01, 16)
        object.__setattr__(self, "scale", float(self.scale))  # 1 and 1.0 share a cache key
        for name in ("height", "side"):
            if getattr(self, name) is not None:
                check_integer(f"dataset.{name}", getattr(self, name), 1, MAX_SIDE)
        if self.fps is not None:
            check_number("dataset.fps", self.fps, 0.1, 1000)
            object.__setattr__(self, "fps", float(self.fps))

    def size(self, height: int, width: int) -> tuple[int, int]:
        """The height and width that a source frame gets."""
        factor = self.side / min(height, width) if self.side else self.scale
        factor = self.height / height if self.height else factor
        return max(round(height * factor), 1), max(round(width * factor), 1)

    def format(self, size: tuple[int, int], rate: float | None) -> Format:
        """What becomes of a source of this size and rate."""
        return Format(min(self.size(*size)), rate and (self.fps or rate))

    def completed(self, usual: Format, most: Format) -> "Resampling":
        """With what is unset taken from `usual`, but no more than `most`."""
        side = self.side or (None if self.height else min(usual.side, most.side))
        # A whole step between frames keeps motion even.
        rate = usual.fps and usual.fps / math.ceil(usual.fps / (most.fps or usual.fps) / 1.02)
        return replace(self, side=side, fps=self.fps or rate)


UNCHANGED = Resampling()


class Formats(NamedTuple):
    """The least, the median and the most of some clips' sides and rates."""

    least: Format
    usual: Format
    most: Format

    @classmethod
    def of(cls, formats: Sequence[Format]) -> "Formats":
        sides, rates = [own.side for own in formats], [own.fps for own in formats if own.fps]
        picks: tuple[Any, ...] = min, median_low, max
        return cls(*(Format(pick(sides), pick(rates) if rates else None) for pick in picks))

    def fitted(
        self, resampling: Resampling, size: tuple[int, int], rate: float | None
    ) -> Resampling:
        """`resampling`, changed where it would leave a video unlike any of these clips."""
        (side, fps), (least, usual, most) = resampling.format(size, rate), self
        if not least.side <= side <= most.side:
            resampling = replace(resampling, height=None, side=usual.side)
        if fps and least.fps and most.fps and not least.fps / 1.02 <= fps <= most.fps * 1.02:
            resampling = replace(resampling, fps=usual.fps)
        return resampling
