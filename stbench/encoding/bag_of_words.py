"""A clip as the L1-normalised histogram of its vectors' nearest words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_integer, checked_list
from stbench.core.stages import Arrays, Features
from stbench.encoding.kmeans import Lloyd
from stbench.encoding.nearest import Centres, Projection
from stbench.errors import StbenchError


@dataclass(frozen=True)
class BagOfWords:
    """With `vectors_per_word`, a vocabulary shrinks to have that many training vectors a word."""

    sizes: tuple[int, ...]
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

    def learner(self, sample: Features) -> Callable[[int, int], Arrays]:
        lloyd = Lloyd(sample[1])

        def learn(words: int, seed: int) -> Arrays:
            result = lloyd.run(lloyd.random_start(words, np.random.default_rng(seed)))
            return {"centres": result.centres, "error": np.array(result.error)}

        return learn

    def signer(
        self, codebooks: Sequence[Arrays]
    ) -> Callable[[Iterable[Features]], list[NDArray[np.float32]]]:
        all_centres = [codebook["centres"] for codebook in codebooks]
        project = Projection(np.concatenate(all_centres))
        vocabularies = [Centres(project(centres)) for centres in all_centres]

        def sign(parts: Iterable[Features]) -> list[NDArray[np.float32]]:
            histograms = [np.zeros(len(centres)) for centres in all_centres]
            for _, vectors in parts:
                points = project(vectors)
                for counts, vocabulary in zip(histograms, vocabularies, strict=True):
                    counts += np.bincount(vocabulary.nearest(points).labels, minlength=len(counts))
            return [(counts / max(counts.sum(), 1)).astype(np.float32) for counts in histograms]

        return sign
