"""A clip as the mean of its vectors, for descriptors that describe it whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stbench.core.checks import check_arrays
from stbench.core.parts import Arrays, Attempt, Features, Floats, Matrix, Pooling
from stbench.errors import StbenchError


@dataclass(frozen=True)
class Mean:
    """Centred on the training vectors, and scaled so that those have a mean square length of 1."""

    sample: int | None
    sizes: ClassVar[tuple[int, ...]] = (1,)
    restarts: ClassVar[int] = 1

    def words(self, size: int, available: int) -> int:
        if not available:
            raise StbenchError("the training clips give no descriptors; lower detector.threshold")
        return size

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        variance = sample[1].var(0, dtype=float).sum()
        for _ in attempts:
            yield {"mean": sample[1].mean(0, dtype=float), "error": np.array(variance or 1.0)}

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        check_arrays(vocabulary, mean=(width,), error=())
        if vocabulary["error"] <= 0:
            raise StbenchError("its variance must be above 0")

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        return _Sums(vocabularies[0]["mean"], float(vocabularies[0]["error"]) ** 0.5)


@dataclass(frozen=True, eq=False)
class _Sums(Pooling):
    """The totals are the sum of the vectors, and then their number."""

    mean: Floats
    spread: float

    def pool(self, features: Features) -> Floats:
        return np.append(features[1].sum(0, dtype=float), len(features[1]))

    def signatures(self, totals: Floats | None) -> list[Matrix]:
        own = self.mean if totals is None or not totals[-1] else totals[:-1] / totals[-1]
        return [((own - self.mean) / self.spread).astype(np.float32)]
