"""A change of frame size and rate, and the way back to the source's coordinates."""

from dataclasses import dataclass

from stbench.core.checks import check_integer, check_number

MAX_SIDE = 8192


@dataclass(frozen=True)
class Resampling:
    """Resize by `scale`, or to `height` rows if that is given; drop or repeat frames for `fps`."""

    scale: float = 1.0
    height: int | None = None
    fps: float | None = None

    def __post_init__(self) -> None:
        check_number("dataset.scale", self.scale, 0.01, 16)
        object.__setattr__(self, "scale", float(self.scale))  # 1 and 1.0 share a cache key
        if self.height is not None:
            check_integer("dataset.height", self.height, 1, MAX_SIDE)
        if self.fps is not None:
            check_number("dataset.fps", self.fps, 0.1, 1000)
            object.__setattr__(self, "fps", float(self.fps))

    def size(self, height: int, width: int) -> tuple[int, int]:
        """The height and width that a source frame gets."""
        factor = self.scale if self.height is None else self.height / height
        return max(round(height * factor), 1), max(round(width * factor), 1)

    def step(self, source_fps: float | None) -> float:
        """Source frames to one resampled frame. A source of unknown rate keeps its frames."""
        return source_fps / self.fps if source_fps and self.fps else 1.0
