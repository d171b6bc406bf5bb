"""Encoders that leave their vocabulary to another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stbench.core.checks import check_number
from stbench.core.parts import Arrays, Attempt, Encoder, Features, Matrix, Pooling


@dataclass(frozen=True)
class Wrapper:
    encoder: Encoder

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.encoder.sizes

    @property
    def restarts(self) -> int:
        return self.encoder.restarts

    @property
    def sample(self) -> int | None:
        return self.encoder.sample

    def words(self, size: int, available: int) -> int:
        return self.encoder.words(size, available)

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        return self.encoder.learn(sample, attempts)

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        self.encoder.check(vocabulary, words, width)


@dataclass(frozen=True, eq=False)
class WrappedPooling(Pooling):
    inner: Pooling

    @property
    def reads_time(self) -> bool:
        return self.inner.reads_time

    def pool(self, features: Features) -> Any:
        return self.inner.pool(features)

    def signatures(self, totals: Any) -> list[Matrix]:
        return self.inner.signatures(totals)


@dataclass(frozen=True)
class Weighted(Wrapper):
    """Signatures that count `weight` times in a linear kernel or a squared distance."""

    weight: float

    def __post_init__(self) -> None:
        check_number("a channel's weight", self.weight, 0.001, 1000)

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        return _Scaled(self.encoder.pooling(vocabularies), np.float32(self.weight**0.5))


@dataclass(frozen=True, eq=False)
class _Scaled(WrappedPooling):
    factor: np.float32

    def signatures(self, totals: Any) -> list[Matrix]:
        return [signature * self.factor for signature in self.inner.signatures(totals)]
