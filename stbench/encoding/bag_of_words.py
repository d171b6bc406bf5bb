"""A clip as the L1-normalised histogram of its vectors' nearest words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from stbench.core.checks import check_arrays, check_integer, checked_list
from stbench.core.parts import UNKEYED, Arrays, Attempt, Features, Floats, Matrix, Pooling
from stbench.encoding.kmeans import Lloyd
from stbench.encoding.nearest import Centres, Projection
from stbench.errors import StbenchError


@dataclass(frozen=True)
class BagOfWords:
    """With `vectors_per_word`, a vocabulary shrinks to have that many training vectors a word."""

    sizes: tuple[int, ...] = field(metadata=UNKEYED)  # no vocabulary depends on those beside it
    restarts: int
    sample: int | None
    vectors_per_word: int | None

    def __post_init__(self) -> None:
        sizes = checked_list("vocabulary.sizes", self.sizes, 1, whole=True)
        object.__setattr__(self, "sizes", sizes)
        check_integer("vocabulary.restarts", self.restarts)
        if self.vectors_per_word is not None:
            check_integer("encoding.vectors_per_word", self.vectors_per_word)
        if self.sample is not None:
            check_integer("vocabulary.sample", self.sample)
            if self.vectors_per_word is None and self.sample < max(sizes):
                raise StbenchError(
                    f"more words than descriptors: vocabulary.sizes asks for {max(sizes)} words "
                    f"from a vocabulary.sample of {self.sample}"
                )

    def words(self, size: int, available: int) -> int:
        if self.vectors_per_word is not None:
            size = max(min(size, available // self.vectors_per_word), 1)
        if size > available:
            raise StbenchError(
                f"more words than descriptors: vocabulary.sizes asks for {size} words, and the "
                f"training clips give {available} descriptors. Lower vocabulary.sizes or "
                "detector.threshold, or add clips."
            )
        return size

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        lloyd = Lloyd(sample[1])
        for words, seed in attempts:
            result = lloyd.run(lloyd.random_start(words, np.random.default_rng(seed)))
            yield {"centres": result.centres, "error": np.array(result.error)}

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        check_arrays(vocabulary, centres=(words, width))

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        return _WordCounts([vocabulary["centres"] for vocabulary in vocabularies])


class _WordCounts(Pooling):
    """The totals are all the vocabularies' counts, end to end."""

    def __init__(self, vocabularies: list[Matrix]) -> None:
        self._project = Projection(np.concatenate(vocabularies))
        self._centres = [Centres(self._project(centres)) for centres in vocabularies]
        self._starts = np.cumsum([0, *map(len, vocabularies)])

    def pool(self, features: Features) -> Floats:
        points = self._project(features[1])
        words = [centres.nearest(points).labels for centres in self._centres]
        places = (words + self._starts[:-1, None]).ravel()
        return np.bincount(places, minlength=self._starts[-1]).astype(float)

    def signatures(self, totals: Floats | None) -> list[Matrix]:
        totals = np.zeros(self._starts[-1]) if totals is None else totals
        histograms = np.split(totals, self._starts[1:-1])
        return [(counts / max(counts.sum(), 1)).astype(np.float32) for counts in histograms]
