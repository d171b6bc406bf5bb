"""How a model looks at a recording: its steps, its windows, and how labels follow each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import UNLABELLED
from stbench.core.checks import check_flag, check_number
from stbench.core.parts import Floats
from stbench.pipeline.windows import Window

T = TypeVar("T")
_STEPS_A_BOUT = 10
_WINDOW_SHARE = 0.3  # of a bout, so that most windows lie inside one


def _usual(seconds: Sequence[float]) -> float:
    return max(float(np.median(seconds)), 0.01)


@dataclass(frozen=True)
class Timing:
    """A `step` is labelled from the `window` around it, both in seconds. With `context`, the
    windows before and after that one are joined to it."""

    step: float | None
    window: float | None
    context: bool

    def __post_init__(self) -> None:
        for name in ("step", "window"):
            if getattr(self, name) is not None:
                check_number(f"timeline.{name}", getattr(self, name), 0.001, 86_400)
        check_flag("timeline.context", self.context)

    def for_bouts(self, seconds: Sequence[float]) -> "Timing":
        """With what is unset taken from the lengths of the training bouts."""
        usual = _usual(seconds)
        return Timing(
            self.step or usual / _STEPS_A_BOUT, self.window or usual * _WINDOW_SHARE, self.context
        )

    def for_clips(self, seconds: Sequence[float]) -> "Timing":
        """A classifier of trimmed clips knows windows as long as those, and no context."""
        usual = min(_usual(seconds), 5)
        return Timing(self.step or usual / _STEPS_A_BOUT, self.window or usual, False)

    def grid(self, frames: int, fps: float) -> "Grid":
        step = max(round((self.step or 0) * fps), 1)
        side = max(round(((self.window or 0) * fps / step - 1) / 2), 0)
        return Grid(frames, step, side, (2 * side + 1) * self.context)


@dataclass(frozen=True)
class Grid:
    """A recording cut into steps. A window has `side` steps on each side of its own, and the
    windows of its context are `apart` steps away."""

    frames: int
    step: int  # frames
    side: int
    apart: int

    def __len__(self) -> int:
        return -(-self.frames // self.step)

    def windows(self) -> list[Window]:
        starts = (np.arange(len(self)) - self.side) * self.step
        ends = np.stack([starts, starts + (2 * self.side + 1) * self.step], 1).clip(0, self.frames)
        return list(map(tuple, ends.tolist()))

    def labels(self, by_frame: NDArray[Any]) -> NDArray[Any]:
        """That of each step's middle frame."""
        return by_frame[
            np.minimum(np.arange(len(self)) * self.step + self.step // 2, self.frames - 1)
        ]

    def context(self, steps: NDArray[np.intp]) -> NDArray[np.intp]:
        """(steps, windows): the windows that describe each. The ends of the recording repeat."""
        return (steps[:, None] + np.unique([-self.apart, 0, self.apart])).clip(0, len(self) - 1)

    def in_context(self, items: Iterable[T]) -> Iterator[list[T]]:
        """As `context`, for items that come one by one."""
        held: dict[int, T] = {}
        rows, due = self.context(np.arange(len(self))).tolist(), 0
        for number, held[number] in enumerate(items):
            while due < len(rows) and rows[due][-1] <= number:
                yield [held[at] for at in rows[due]]
                held.pop(due - self.apart - 1, None)
                due += 1


def counted_changes(sequences: Iterable[NDArray[Any]], classes: int, step: float) -> Floats:
    """(from, to): changes of label a second, in sequences of steps of `step` seconds.

    Each class gets one more change, spread over the others, so that none is impossible.
    """
    counts = np.zeros((classes, classes))
    for labels in sequences:
        known = labels[labels != UNLABELLED]
        np.add.at(counts, (known[:-1], known[1:]), 1)
    counts += np.where(np.eye(classes), 1, 1 / (classes - 1))
    return np.where(np.eye(classes), 0, counts / counts.sum(1, keepdims=True) / step)


def transitions(changes: Floats, step: float) -> Floats:
    """The probabilities of going from each label to each, in a step of so many seconds."""
    moves = changes * step / np.maximum(changes.sum(1, keepdims=True) * step / 0.9, 1)
    return moves + np.diag(1 - moves.sum(1))
