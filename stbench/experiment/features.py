"""From footage to the features that encoders take, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Footage
from stbench.core.points import Points, shifted
from stbench.core.stages import Descriptor, Features
from stbench.experiment.method import Channel

_BATCH_VALUES = 12_000_000


def described(
    footage: Footage, requests: Sequence[tuple[Points, Descriptor]]
) -> Iterator[tuple[int, Points, NDArray[np.float32]]]:
    """(request's index, points, vectors) in batches. Each request's points are sorted by frame."""
    reaches = [d.reach(float(points["tau"].max())) for points, d in requests if len(points)]
    if not reaches:
        return
    frames = [np.ascontiguousarray(points["t"]) for points, _ in requests]
    for stretch, core in footage.stretches(max(reaches)):
        ends = np.array([core.start, core.stop], np.int32) + stretch.start
        for index, (points, descriptor) in enumerate(requests):
            first, last = np.searchsorted(frames[index], ends)
            step = max(_BATCH_VALUES // descriptor.size, 1)
            for start in range(first, last, step):
                batch = points[start : min(start + step, last)]
                yield index, batch, descriptor(stretch, shifted(batch, -stretch.start))


def compact(
    points: Points, vectors: NDArray[np.float32], shape: tuple[int, ...], byte_scale: float | None
) -> Features:
    """Features as they are stored."""
    centres = np.stack([points["t"], points["y"], points["x"]], 1) + 0.5
    positions = (centres / shape).astype(np.float32)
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
