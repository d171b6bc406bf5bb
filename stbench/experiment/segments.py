"""A recording as a series of short clips, which workers share and the cache keeps."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from stbench.core.footage import STRETCH_VOXELS
from stbench.datasets.clips import Clip
from stbench.execution.keys import make_key
from stbench.experiment.extraction import Extracted
from stbench.pipeline.method import Method
from stbench.pipeline.windows import Piece
from stbench.video import Resampling, open_reader
from stbench.video.reader import Seconds
from stbench.video.reading import USUAL_FPS

SEGMENT_FRAMES = 600


@dataclass(frozen=True)
class Segments:
    """Each has `length` frames of its own, and `margin` more on each side for its features."""

    path: Path
    digest: str
    resampling: Resampling
    fps: float
    duration: float
    length: int
    margin: int

    @classmethod
    def of(cls, path: Path, digest: str, resampling: Resampling, method: Method) -> "Segments":
        reader = open_reader(path)
        fps = resampling.fps or reader.rate or USUAL_FPS
        margin = max(channel.reach for channel in method.channels)
        # A segment that fits in one stretch has its flow computed once.
        room = STRETCH_VOXELS // math.prod(resampling.size(*reader.size)) - 2 * margin
        length = min(max(room, 8 * margin), SEGMENT_FRAMES)
        return cls(
            path, digest, replace(resampling, fps=fps), fps, reader.duration(fps), length, margin
        )

    @property
    def frames(self) -> int:
        return max(round(self.duration * self.fps), 1)

    @property
    def starts(self) -> range:
        return range(0, self.frames, self.length)

    def clips(self) -> list[Clip]:
        ends = ((max(s - self.margin, 0), s + self.length + self.margin) for s in self.starts)
        spans = (Seconds(a / self.fps, min(b / self.fps, self.duration)) for a, b in ends)
        return [Clip(str(self.path), self.path, (), "", span) for span in spans]

    def identities(self) -> list[str]:
        return [make_key(self.digest, clip.span) for clip in self.clips()]

    def piece(self, start: int, found: Extracted) -> Piece:
        first, batches = max(start - self.margin, 0), found.batches(range(len(found.entries)))
        return Piece(
            start, min(start + self.length, self.frames), (first, first + found.frames), batches
        )

    def pieces(self, extracted: Iterable[Extracted], first: int = 0) -> Iterator[Piece]:
        """From the segment numbered `first` on."""
        return map(self.piece, self.starts[first:], extracted)
