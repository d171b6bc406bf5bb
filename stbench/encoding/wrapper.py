"""Encoders that leave their vocabulary to another."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_number
from stbench.core.stages import Arrays, Encoder, Features

Signer = Callable[[Iterable[Features]], list[NDArray[np.float32]]]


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

    def learner(self, sample: Features) -> Callable[[int, int], Arrays]:
        return self.encoder.learner(sample)


@dataclass(frozen=True)
class Weighted(Wrapper):
    """Signatures that count `weight` times in a linear kernel or a squared distance."""

    weight: float

    def __post_init__(self) -> None:
        check_number("a channel's weight", self.weight, 0.001, 1000)

    def signer(self, codebooks: Sequence[Arrays]) -> Signer:
        sign, factor = self.encoder.signer(codebooks), np.float32(self.weight**0.5)
        return lambda parts: [signature * factor for signature in sign(parts)]
