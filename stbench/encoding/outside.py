"""An encoder from outside the package."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stbench.core.checks import (
    LARGEST,
    check_function,
    check_integer,
    check_methods,
    checked_list,
    largest,
)
from stbench.core.parts import UNKEYED, Arrays, Attempt, Features, Matrix, Pooling
from stbench.core.wording import name_of
from stbench.errors import StbenchError


@dataclass(frozen=True)
class OutsideEncoder:
    """`encoder.learn(vectors, size, seed)` gives a vocabulary, as a dict of arrays, and
    `encoder.encode(vocabulary, vectors)` gives a clip's signature."""

    encoder: Any
    sizes: tuple[int, ...] = field(metadata=UNKEYED)
    sample: int | None
    restarts = 1

    def __post_init__(self) -> None:
        check_methods("an encoder", self.encoder, "learn", "encode")
        check_function("an encoder's learn", self.encoder.learn, "vectors", "size", "seed")
        check_function("an encoder's encode", self.encoder.encode, "vocabulary", "vectors")
        object.__setattr__(self, "sizes", checked_list("encoding.sizes", self.sizes, 1, whole=True))
        if self.sample is not None:
            check_integer("vocabulary.sample", self.sample)

    def words(self, size: int, available: int) -> int:
        if not available:
            raise StbenchError("the training clips give no descriptors; lower detector.threshold")
        return size

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        return (self._learned(sample[1].astype(np.float32), *attempt) for attempt in attempts)

    def _learned(self, vectors: Matrix, words: int, seed: int) -> Arrays:
        learned = self.encoder.learn(vectors, words, seed % 2**32)
        arrays = (
            {k: np.asarray(v) for k, v in learned.items()} if isinstance(learned, dict) else None
        )
        if arrays is None or any(array.dtype.kind not in "fiub" for array in arrays.values()):
            raise StbenchError(
                f"{name_of(self.encoder)}.learn must return a dict of numeric arrays"
            )
        length = np.size(self.encoder.encode(arrays, vectors[:100]))
        return {f"own/{k}": v for k, v in arrays.items()} | {
            "error": np.array(0.0),
            "length": np.array(length),
        }

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        if not all(largest(array) < 1e30 for array in vocabulary.values()):
            raise StbenchError("its vocabulary holds NaN or values that are out of range")
        self.pooling([vocabulary]).signatures([np.ones((1, width), np.float32)])

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        return _Gathered(self.encoder, vocabularies)


@dataclass(frozen=True, eq=False)
class _Gathered(Pooling):
    """The totals are a list of the vectors themselves."""

    encoder: Any
    vocabularies: Sequence[Arrays]

    def pool(self, features: Features) -> list[Any]:
        return [features[1]]

    def signatures(self, totals: list[Any] | None) -> list[Matrix]:
        vectors = np.concatenate(totals or [[]], dtype=np.float32)
        return [self._signature(vocabulary, vectors) for vocabulary in self.vocabularies]

    def _signature(self, vocabulary: Arrays, vectors: Matrix) -> Matrix:
        length = int(vocabulary["length"])
        if not len(vectors):
            return np.zeros(length, np.float32)
        own = {key[4:]: array for key, array in vocabulary.items() if key.startswith("own/")}
        signature = np.asarray(self.encoder.encode(own, vectors), np.float32).ravel()
        if len(signature) != length or not largest(signature) <= LARGEST:
            raise StbenchError(
                f"{name_of(self.encoder)}.encode must return finite numbers, as many for every "
                f"clip; it returned {len(signature)} after {length}, or NaN"
            )
        return signature
