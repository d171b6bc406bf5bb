"""Signatures of windows along a recording. Totals add up, so each feature is pooled once."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stbench.core.parts import Features, Matrix, Pooling
from stbench.pipeline.encoding import Batches, joined
from stbench.pipeline.method import Channel, Method

Window = tuple[int, int]
"""A range of a recording's frames."""


class Piece(NamedTuple):
    """The features of the frames from `start` to `stop`, found in a clip with margins."""

    start: int
    stop: int
    clip: Window
    batches: Batches


class _Step:
    """The frames between two neighbouring ends of windows."""

    def __init__(self, start: int, channels: int) -> None:
        self.start, self.counts = start, np.zeros(channels, int)
        self.totals: list[Any] = [None] * channels


def window_signatures(
    method: Method, poolings: Sequence[Pooling], pieces: Iterable[Piece], windows: Sequence[Window]
) -> Iterator[tuple[list[Matrix], int]]:
    """Each window's signatures, and its number of points. Starts and stops must both rise."""
    edges, steps, due = np.unique(windows), deque[_Step](), 0
    for piece in pieces:
        features = _by_channel(piece, len(poolings))
        cuts = np.unique(
            [piece.start, piece.stop, *edges[(edges > piece.start) & (edges < piece.stop)]]
        )
        for start, stop in zip(cuts.tolist(), cuts[1:].tolist(), strict=False):
            if due < len(windows) and start >= windows[due][0]:
                steps.append(_pooled(method, poolings, features, start, stop))
            while due < len(windows) and windows[due][1] <= stop:
                while steps[0].start < windows[due][0]:
                    steps.popleft()
                yield _summed(method, poolings, steps, windows[due])
                due += 1


def _by_channel(piece: Piece, channels: int) -> list[tuple[NDArray[np.intp], Features] | None]:
    """Each with its frames in the recording, which rise."""
    batches: list[list[Features]] = [[] for _ in range(channels)]
    for index, features in piece.batches:
        batches[index].append(features)
    first, last = piece.clip
    whole = [joined(own) if own else None for own in batches]
    return [own and (first + (own[0][:, 0] * (last - first)).astype(np.intp), own) for own in whole]


def _pooled(
    method: Method, poolings: Sequence[Pooling], features: list[Any], start: int, stop: int
) -> _Step:
    step = _Step(start, len(poolings))
    for index, (channel, pooling) in enumerate(zip(method.channels, poolings, strict=True)):
        if features[index] is None:
            continue
        frames, (positions, vectors) = features[index]
        rows = slice(*np.searchsorted(frames, [start, stop]))
        step.counts[index] = rows.stop - rows.start
        views = list(channel.views((positions[rows], vectors[rows]))) if step.counts[index] else []
        if views and pooling.reads_time:  # which depends on the window, so pooling has to wait
            step.totals[index] = [(frames[rows], view) for view in views]
        elif views:
            step.totals[index] = pooling.pool(joined(views))
    return step


def _summed(
    method: Method, poolings: Sequence[Pooling], steps: Sequence[_Step], window: Window
) -> tuple[list[Matrix], int]:
    counts, signatures = np.sum([step.counts for step in steps], 0), []
    for index, (pooling, share) in enumerate(zip(poolings, method.shares(counts), strict=True)):
        parts = [step.totals[index] for step in steps if step.totals[index] is not None]
        totals = sum(parts[1:], parts[0]) if parts else pooling.pool(_blank(method.channels[index]))
        if parts and pooling.reads_time:
            positions, vectors = joined(view for _, view in totals)
            positions[:, 0] = (np.concatenate([t for t, _ in totals]) - window[0] + 0.5) / (
                window[1] - window[0]
            )
            totals = pooling.pool((positions, vectors))
        signatures.append(pooling.signatures(totals)[0] * share)
    return signatures, int(counts[0])


def _blank(channel: Channel) -> Features:
    """Stands in for no features. A signature of zeros would lie near all that is unfamiliar."""
    return np.full((1, 3), 0.5, np.float32), np.zeros((1, channel.descriptor.size), np.uint8)


def sliding_windows(frames: int, length: int, step: int) -> list[Window]:
    """Ranges of `length` frames every `step`, and one more if need be to reach the last frame."""
    last = max(frames - length, 0)
    return [(start, min(start + length, frames)) for start in (*range(0, last, step), last)]
