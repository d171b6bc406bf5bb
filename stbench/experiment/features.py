"""From footage to the features that encoders take, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Footage, Frames
from stbench.core.points import Points, shifted
from stbench.core.stages import Descriptor, Features
from stbench.experiment.method import Channel
from stbench.guidance.guide import Guide
from stbench.video import Resampling, Video, open_video

_BATCH_VALUES = 12_000_000


def described(
    footage: Footage, requests: Sequence[tuple[Points, Descriptor]]
) -> Iterator[tuple[int, Points, NDArray[np.float32]]]:
    """(request's index, points, vectors) in batches. Each request's points are sorted by frame."""
    reaches = [d.reach(float(points["tau"].max())) for points, d in requests if len(points)]
    if not reaches:
        return
    frames = [np.ascontiguousarray(points["t"]) for points, _ in requests]
    longer = min(getattr(descriptor, "longer_stretches", 1) for _, descriptor in requests)
    for stretch, core in footage.stretches(max(reaches), longer):
        ends = np.array([core.start, core.stop], np.int32) + stretch.start
        for index, (points, descriptor) in enumerate(requests):
            first, last = np.searchsorted(frames[index], ends)
            step = max(_BATCH_VALUES // descriptor.size, 1)
            for start in range(first, last, step):
                batch = points[start : min(start + step, last)]
                yield index, batch, descriptor(stretch, shifted(batch, -stretch.start))


def relative_positions(points: Points, shape: tuple[int, ...]) -> NDArray[np.float32]:
    centres = np.stack([points["t"], points["y"], points["x"]], 1) + 0.5
    return (centres / shape).astype(np.float32)


def _compact(
    points: Points, vectors: NDArray[np.float32], shape: tuple[int, ...], byte_scale: float | None
) -> Features:
    """Features as they are stored."""
    positions = relative_positions(points, shape)
    if byte_scale is None:
        return positions, vectors.astype(np.float16)
    scaled = vectors * np.float32(byte_scale)
    return positions, np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


def channel_view(channel: Channel, parts: Iterable[Features]) -> Iterator[Features]:
    """The features as the channel's encoder gets them."""
    for positions, vectors in parts:
        yield positions, vectors
        if channel.mirrored:
            descriptor: Any = channel.descriptor
            opposite = positions.copy()
            opposite[:, 2] = 1 - positions[:, 2]
            yield opposite, descriptor.mirror(vectors)


def random_rows(parts: Iterable[Features], total: int, count: int, seed: int) -> Features:
    """`count` of the `total` features in `parts`, which need not fit in memory together."""
    chosen = np.sort(np.random.default_rng(seed).choice(total, count, replace=False))
    drawn, seen = [], 0
    for positions, vectors in parts:
        first, last = np.searchsorted(chosen, [seen, seen + len(vectors)])
        drawn.append((positions[chosen[first:last] - seen], vectors[chosen[first:last] - seen]))
        seen += len(vectors)
    positions, vectors = map(np.concatenate, zip(*drawn, strict=True))
    return positions, vectors


def guided_footage(
    path: Path, resampling: Resampling, guidance: Callable[[Frames], Guide] | None
) -> tuple[Video, Footage]:
    """A whole video, ready for detectors."""
    video = open_video(path, resampling)
    if guidance is None:
        return video, Footage(video)
    guide = guidance(open_video(path, resampling, colour=True))
    return video, Footage(video, guide.masks, guide.kept)


def channel_points(footage: Footage, channels: Sequence[Channel]) -> list[Points]:
    """Each channel's points, found once for all the channels that share a detector."""
    found = {
        detector: detector(footage) for detector in dict.fromkeys(c.detector for c in channels)
    }
    return [found[channel.detector] for channel in channels]


def footage_features(
    footage: Footage, requests: Sequence[tuple[Points, Descriptor]]
) -> Iterator[tuple[int, Features]]:
    """As `described`, in the stored form."""
    for index, points, vectors in described(footage, requests):
        yield index, _compact(points, vectors, footage.shape, requests[index][1].byte_scale)
