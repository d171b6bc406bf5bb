"""Signatures rescaled ahead of a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stbench.core.checks import check_arrays, check_flag
from stbench.core.parts import Arrays, Classifier, Matrix, Scores, Targets


@dataclass(frozen=True)
class Rescaled(Classifier):
    """With `roots`, each value's signed square root is taken. Then with `unit_range`, each is
    scaled to span [0, 1] over the training clips, as LibSVM's svm-scale does."""

    classifier: Classifier
    roots: bool
    unit_range: bool

    def __post_init__(self) -> None:
        check_flag("classifier.roots", self.roots)
        check_flag("classifier.unit_range", self.unit_range)

    def _rooted(self, signatures: Sequence[Matrix]) -> list[Matrix]:
        return [np.sign(own) * np.sqrt(np.abs(own)) if self.roots else own for own in signatures]

    def _scaled(self, ranges: Arrays, signatures: Sequence[Matrix]) -> list[Matrix]:
        rooted = enumerate(self._rooted(signatures))
        return [(own - ranges[f"low{i}"]) * ranges[f"gain{i}"] for i, own in rooted]

    def fit(self, signatures: Sequence[Matrix], targets: Targets) -> Arrays:
        ranges: Arrays = {}
        for i, own in enumerate(self._rooted(signatures)):
            low, span = own.min(0), np.ptp(own, 0)
            if not self.unit_range:
                low, span = np.zeros_like(low), np.ones_like(span)
            ranges |= {f"low{i}": low, f"gain{i}": (span > 0) / np.where(span > 0, span, 1)}
        return ranges | self.classifier.fit(self._scaled(ranges, signatures), targets)

    def scores(self, fitted: Arrays, signatures: Sequence[Matrix]) -> Scores:
        return self.classifier.scores(fitted, self._scaled(fitted, signatures))

    def check(self, fitted: Arrays, lengths: Sequence[int], classes: int) -> None:
        shapes = {f"{name}{i}": (n,) for i, n in enumerate(lengths) for name in ("low", "gain")}
        check_arrays(fitted, "f", **shapes)
        self.classifier.check(fitted, lengths, classes)

    def parameters(self, fitted: Arrays) -> dict[str, float]:
        return self.classifier.parameters(fitted)
