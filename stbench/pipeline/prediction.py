"""Labelling videos with a model, whole or window by window."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from stbench.core.footage import Footage, Frames
from stbench.core.points import make_points
from stbench.pipeline.features import Extraction
from stbench.pipeline.model import TrainedMethod
from stbench.video import opener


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


def label(model: TrainedMethod, path: Path, length: int | None, step: int | None) -> Labelled:
    extraction = Extraction(opener(path, model.resampling), model.method.guidance)
    video, whole, channels = extraction.video, extraction.footage, model.method.channels
    ranges = windows(len(video), length or len(video), step or length or 1)
    predictions = []
    for first in range(0, len(ranges), 64):
        batch = ranges[first : first + 64]
        scores = model.scores(
            [model.signatures(_part(whole, *span).features(channels)) for span in batch]
        )
        for span, row in zip(batch, scores, strict=True):
            start, end = video.in_source(make_points(span, 0, 0, 1, 1, 0))["t"].astype(int).tolist()
            end = min(end, video.source_shape[0])
            predictions.append(Prediction(model.classes[row.argmax()], row.max(), start, end))
    return predictions, video.decoded_in_part


def _part(footage: Footage, start: int, stop: int) -> Extraction[Any]:
    part = Extraction(lambda _: _Window(footage.frames, start, stop))
    if footage.masks is not None and footage.kept is not None:
        kept = footage.kept[start:stop]
        part.footage = Footage(part.video, _Window(footage.masks, start, stop), kept | ~kept.any())
    return part
