"""Bouts: runs of time with one label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NOTHING = "nothing"  # the label of time in which no action happens
UNKNOWN = "unknown"  # the label of time that is neither learned from nor scored
UNLABELLED = -1  # its number


class Event(NamedTuple):
    start: float  # seconds
    end: float
    label: str


def frame_labels(
    events: Sequence[Event], classes: Sequence[str], frames: int, fps: float
) -> NDArray[np.int32]:
    """The number of each frame's class. A frame belongs to the event that holds its middle."""
    labels, numbers = np.full(frames, UNLABELLED, np.int32), {c: n for n, c in enumerate(classes)}
    for start, end, label in events:
        labels[round(start * fps) : round(end * fps)] = numbers[label]
    return labels


def runs(labels: NDArray[np.integer]) -> NDArray[np.intp]:
    """A row (start, stop, label) for each run of equal labels."""
    starts = np.flatnonzero(np.diff(labels, prepend=UNLABELLED - 1))
    return np.stack([starts, np.append(starts[1:], len(labels))[: len(starts)], labels[starts]], 1)


def from_runs(rows: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    starts, stops, labels = np.transpose(rows)
    return np.repeat(labels, stops - starts)
