"""Labelling videos with a model, whole or window by window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from stbench.core.footage import Footage, Frames
from stbench.core.points import make_points
from stbench.experiment.features import guided_footage
from stbench.experiment.model import Model
from stbench.experiment.workers import Parallelism, Task, Workers
from stbench.video import check_readable


class Prediction(NamedTuple):
    label: str
    score: float
    start: int  # in the source's frames, from zero
    end: int  # left out


@dataclass(frozen=True)
class _Window:
    frames: Frames
    start: int
    stop: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stop - self.start, *self.frames.shape[1:]

    def __getitem__(self, frames: slice, /) -> NDArray[Any]:
        return self.frames[self.start + frames.start : self.start + frames.stop]


def windows(frames: int, length: int, step: int) -> list[tuple[int, int]]:
    """Ranges of `length` frames every `step`, and one more if need be to reach the last frame."""
    last = max(frames - length, 0)
    return [(start, min(start + length, frames)) for start in (*range(0, last, step), last)]


Labelled = tuple[list[Prediction], bool]
"""A prediction a window, each treated as a clip; and whether the video decoded only in part."""


def predict_videos(
    model: Model,
    paths: Sequence[Path],
    length: int | None,
    step: int | None,
    parallelism: Parallelism,
) -> list[Labelled]:
    for path in paths:
        check_readable(path)
    # A model is large, so it goes to each worker only a few times.
    size = -(-len(paths) // (4 * parallelism.workers))
    batches = [paths[start : start + size] for start in range(0, len(paths), size)]
    tasks = [
        Task(" or ".join(map(str, batch)), partial(_predict_batch, model, batch, length, step))
        for batch in batches
    ]
    with Workers(parallelism.for_tasks(len(tasks))) as workers:
        return [result for batch in workers.run("predict", tasks) for result in batch]


def _predict_batch(
    model: Model, paths: Sequence[Path], length: int | None, step: int | None
) -> list[Labelled]:
    return [_predict(model, path, length, step) for path in paths]


def _predict(model: Model, path: Path, length: int | None, step: int | None) -> Labelled:
    video, whole = guided_footage(path, model.resampling, model.method.guidance)
    ranges = windows(len(video), length or len(video), step or length or 1)
    predictions = []
    for first in range(0, len(ranges), 64):
        batch = ranges[first : first + 64]
        scores = model.scores([model.signatures(_part(whole, *span)) for span in batch])
        for span, row in zip(batch, scores, strict=True):
            start, end = video.in_source(make_points(span, 0, 0, 1, 1, 0))["t"].astype(int).tolist()
            end = min(end, video.source_shape[0])
            predictions.append(Prediction(model.classes[row.argmax()], row.max(), start, end))
    return predictions, video.decoded_in_part


def _part(footage: Footage, start: int, stop: int) -> Footage:
    frames = _Window(footage.frames, start, stop)
    if footage.masks is None or footage.kept is None:
        return Footage(frames)
    kept = footage.kept[start:stop]
    return Footage(frames, _Window(footage.masks, start, stop), kept | ~kept.any())
