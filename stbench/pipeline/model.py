"""A trained method, and how it scores new footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stbench.core.checks import check_arrays, check_number
from stbench.core.parts import Arrays, Floats, Matrix, Pooling, Scorer, Scores
from stbench.errors import StbenchError
from stbench.pipeline.encoding import Batches, encode
from stbench.pipeline.method import Method
from stbench.pipeline.timing import Timing
from stbench.video import Resampling, open_reader
from stbench.video.reader import Source
from stbench.video.resampling import Formats


@dataclass(frozen=True)
class TrainedMethod:
    method: Method
    resampling: Resampling
    formats: Formats | None  # of the clips as it saw them; version 1 did not record them
    classes: tuple[str, ...]
    vocabularies: list[Arrays]  # by channel
    fitted: Arrays  # the classifier's
    sharpness: float | None  # of its probabilities; None if they are not calibrated
    trained_on: dict[str, Any]
    timing: Timing
    changes: Floats | None  # (from, to): a second, in the recordings that it learned from, if any

    def resampling_for(self, source: Source) -> Resampling:
        if self.formats is None:
            return self.resampling
        reader = open_reader(source)
        return self.formats.fitted(self.resampling, reader.size, reader.rate)

    def check(self) -> None:
        """Raise unless the arrays fit each other and the method."""
        if not (
            len(set(self.classes)) == len(self.classes) > 1 and {*map(type, self.classes)} == {str}
        ):
            raise StbenchError("its classes must be two or more different names")
        if self.sharpness is not None:
            check_number("its sharpness", self.sharpness, 1e-9)
        for side, fps in self.formats or ():
            Resampling(side=side, fps=fps)
        for channel, vocabulary, words in zip(
            self.method.channels, self.vocabularies, self.trained_on["words"], strict=True
        ):
            channel.encoder.check(vocabulary, words, channel.descriptor.size)
        check_number("its step", self.timing.step, 0.001)
        if self.changes is not None:
            check_arrays({"changes": self.changes}, changes=(len(self.classes),) * 2)
            check_number("each of its rates of change", self.changes.min())
        lengths = list(map(len, self.alone(self.signatures([]))))
        self.method.classifier.check(self.fitted, lengths, len(self.classes))

    @cached_property
    def poolings(self) -> list[Pooling]:
        pairs = zip(self.method.channels, self.vocabularies, strict=True)
        return [channel.encoder.pooling([vocabulary]) for channel, vocabulary in pairs]

    def signatures(self, batches: Batches) -> list[Matrix]:
        """One for each channel."""
        counts = [0] * len(self.poolings)

        def counted() -> Batches:
            for index, features in batches:
                counts[index] += len(features[1])
                yield index, features

        signatures = encode(self.method.channels, self.poolings, counted())
        return [
            own[0] * share
            for own, share in zip(signatures, self.method.shares(counts), strict=True)
        ]

    def alone(self, signatures: list[Matrix]) -> list[Matrix]:
        """A clip has no neighbours, so it is its own context."""
        return [np.tile(own, 3) for own in signatures] if self.timing.context else signatures

    @cached_property
    def _scorer(self) -> Scorer:
        return self.method.classifier.scorer(self.fitted)

    def scores(self, signatures: Sequence[Sequence[Matrix]]) -> Scores:
        """From each clip's `signatures`."""
        by_channel = [np.stack(rows) for rows in zip(*signatures, strict=True)]
        return self._scorer(by_channel)
