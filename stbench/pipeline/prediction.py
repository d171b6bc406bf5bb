"""Labelling footage with a trained method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stbench.core.parts import Floats, Matrix
from stbench.pipeline.calibration import probabilities
from stbench.pipeline.features import Extraction
from stbench.pipeline.model import TrainedMethod
from stbench.pipeline.stillness import moves
from stbench.video import opener
from stbench.video.reader import Source

DAMAGED, STILL, NO_POINTS = "decodes only in part", "nothing moves", "no points were found"


class Encoded(NamedTuple):
    """A clip or window, ready to be classified. With no signatures, `note` says why."""

    signatures: list[Matrix] | None
    note: str = ""
    span: tuple[int, int] | None = None  # in the source's frames, from zero; the end is left out


class Prediction(NamedTuple):
    label: str | None
    score: float | None
    probabilities: Floats | None  # of each class; None if the model is not calibrated
    note: str
    span: tuple[int, int] | None = None

    @property
    def probability(self) -> float | None:
        return None if self.probabilities is None else float(self.probabilities.max())


def encode_video(model: TrainedMethod, source: Source, abstain: bool) -> Encoded:
    extraction = Extraction(opener(source, model.resampling_for(source)), model.method.guidance)
    video, channels = extraction.video, model.method.channels
    if len(video) < 2:
        lack = "it has one frame"
    elif not moves(video):
        lack = STILL
    else:
        lack = "" if len(extraction.points(channels[0].detector)) else NO_POINTS
    signatures = None if lack and abstain else model.signatures(extraction.features(channels))
    return Encoded(
        signatures and model.alone(signatures),
        "; ".join(filter(None, [lack, DAMAGED * video.decoded_in_part])),
    )


def classify(model: TrainedMethod, items: Sequence[Encoded]) -> list[Prediction]:
    predictions = [Prediction(None, None, None, item.note, item.span) for item in items]
    if known := {i: item.signatures for i, item in enumerate(items) if item.signatures}:
        scores = model.scores(list(known.values()))
        shares = model.sharpness and list(probabilities(scores, model.sharpness))
        for i, values, own in zip(known, scores.values, shares or [None] * len(known), strict=True):
            label = model.classes[np.argmax(values)]
            predictions[i] = Prediction(label, float(values.max()), own, *items[i][1:])
    return predictions
