"""A trained method, and how it scores new footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stbench.core.parts import Arrays, Floats, Matrix, Pooling
from stbench.pipeline.encoding import Batches, encode
from stbench.pipeline.method import Method
from stbench.video import Resampling


@dataclass(frozen=True)
class TrainedMethod:
    method: Method
    resampling: Resampling
    classes: tuple[str, ...]
    vocabularies: list[Arrays]  # by channel
    fitted: Arrays  # the classifier's
    trained_on: dict[str, Any]

    @cached_property
    def poolings(self) -> list[Pooling]:
        pairs = zip(self.method.channels, self.vocabularies, strict=True)
        return [channel.encoder.pooling([vocabulary]) for channel, vocabulary in pairs]

    def signatures(self, batches: Batches) -> list[Matrix]:
        """One for each channel."""
        return [own[0] for own in encode(self.method.channels, self.poolings, batches)]

    def scores(self, signatures: Sequence[Sequence[Matrix]]) -> Floats:
        """(clips, classes), from each clip's `signatures`."""
        by_channel = [np.stack(rows) for rows in zip(*signatures, strict=True)]
        return self.method.classifier.scores(self.fitted, by_channel)
