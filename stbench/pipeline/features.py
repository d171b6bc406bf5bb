"""The one path from a video to its features: open, guide, detect, describe."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Generic, TypeVar

import cv2
import numpy as np

from stbench.core.clock import work_seconds
from stbench.core.footage import Footage, Frames
from stbench.core.parts import Arrays, Descriptor, Detector, Features, Matrix, OfPictures
from stbench.core.points import Points, shifted
from stbench.detectors.scale_space import companions, detect_with
from stbench.guidance.guide import Guide, Guiding
from stbench.pipeline.method import Channel
from stbench.pipeline.positions import POSITIONS
from stbench.video import Video, open_video

F = TypeVar("F", bound=Frames)

_BATCH_VALUES = (
    4_000_000  # larger arrays are not used again by malloc, and the system must clear them
)


class Extraction(Generic[F]):
    """One video on its way. Each step is taken once, when it is first needed.

    `open_frames(colour)` gives the frames. `seconds` has the time of each stage and part.
    """

    def __init__(self, open_frames: Callable[[bool], F], guidance: Guiding | None = None) -> None:
        self._open, self._guidance = open_frames, guidance
        self._kept: dict[Hashable, Arrays] = {}
        self.seconds: dict[tuple[str, Hashable], float] = Counter()  # type: ignore[assignment]

    @contextmanager
    def _timed(self, stage: str, part: Hashable) -> Iterator[None]:
        started = work_seconds()
        yield
        self.seconds[stage, part] += work_seconds() - started

    def recall(self, stage: str, part: Hashable) -> Arrays | None:
        """What `keep` was given for a step. A subclass may keep it in a cache."""
        return self._kept.get(part)

    def keep(self, stage: str, part: Hashable, arrays: Arrays) -> None:
        self._kept[part] = arrays

    @cached_property
    def video(self) -> F:
        with self._timed("decode", None):
            return self._open(False)

    @cached_property
    def guide(self) -> Guide | None:
        if (guidance := self._guidance) is None:
            return None
        if not (found := self.recall("guidance", None)):
            grey = None if guidance.needs_colour else self.video
            with self._timed("guidance", None):
                found = guidance(self._open(True) if grey is None else grey).to_arrays()
            self.keep("guidance", None, found)
        return Guide.from_arrays(found)

    @cached_property
    def footage(self) -> Footage:
        video, guide = self.video, self.guide
        return Footage(video, guide.masks, guide.kept, guide.margin) if guide else Footage(video)

    def points(self, detector: Detector, upcoming: Iterable[Detector] = ()) -> Points:
        """Upcoming detectors that share its work are run with it. Each is charged as if alone."""
        if known := self.recall("detect", detector):
            return known["points"]
        others = [own for own in companions(detector, upcoming) if not self.recall("detect", own)]
        footage = self.footage
        started, found = work_seconds(), detect_with(detector, others, footage)
        spent = work_seconds() - started
        for own, (points, for_others) in found.items():
            self.seconds["detect", own] = spent - for_others
            self.keep("detect", own, {"points": points})
        return found[detector].points

    def vectors(
        self, requests: Sequence[tuple[Points, Descriptor]]
    ) -> Iterator[tuple[int, Points, Matrix]]:
        """(request's index, points, vectors) in batches. Points must be sorted by frame."""
        local = {}
        for index, (points, descriptor) in enumerate(requests):
            if isinstance(descriptor, OfPictures) and len(points):
                yield index, points, self._of_pictures(descriptor, points)
            elif len(points):
                local[index] = points, descriptor
        if not local:
            return
        reaches = [
            descriptor.reach(float(points["tau"].max())) for points, descriptor in local.values()
        ]
        frames = [np.ascontiguousarray(points["t"]) for points, _ in requests]
        voxels = min(descriptor.stretch_voxels for _, descriptor in requests)
        for stretch, core in self.footage.stretches(max(reaches), voxels):
            ends = np.array([core.start, core.stop], np.int32) + stretch.start
            for index, (points, descriptor) in local.items():
                first, last = np.searchsorted(frames[index], ends)
                step = max(_BATCH_VALUES // descriptor.size, 1)
                for start in range(first, last, step):
                    batch = points[start : min(start + step, last)]
                    with self._timed("describe", descriptor):
                        vectors = descriptor(stretch, shifted(batch, -stretch.start))
                    yield index, batch, vectors

    def _of_pictures(self, descriptor: OfPictures, points: Points) -> Matrix:
        video = self.video if isinstance(self.video, Video) else open_video(self.video[:])
        with self._timed("describe", descriptor):
            return descriptor.describe(video.pictures, points, len(video))

    def features(
        self, channels: Sequence[Channel], upcoming: Iterable[Detector] = ()
    ) -> Iterator[tuple[int, Features]]:
        """(channel's index, features) in batches, as they are stored."""
        upcoming = [*(channel.detector for channel in channels), *upcoming]
        requests = [(self.points(c.detector, upcoming), c.descriptor) for c in channels]
        kinds = {(c.detector, c.positions) for c in channels}
        places = {
            (d, name): POSITIONS[name](self.points(d), self.footage.shape) for d, name in kinds
        }
        done = [0] * len(channels)
        for index, _, vectors in self.vectors(requests):
            own = places[channels[index].detector, channels[index].positions]
            positions = own[done[index] : done[index] + len(vectors)]
            done[index] += len(vectors)
            yield index, (positions, _compact(vectors, channels[index].descriptor))


def _compact(vectors: Matrix, descriptor: Descriptor) -> Any:
    if descriptor.byte_scale is None:
        return vectors.astype(descriptor.float_type)
    return cv2.convertScaleAbs(vectors, alpha=descriptor.byte_scale)  # rounds, and stops at 255
