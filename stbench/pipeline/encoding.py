"""From features to signatures: sample them, learn vocabularies, and pool."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from stbench.core.parts import Arrays, Attempt, Encoder, Features, Matrix, Pooling, Rows
from stbench.core.seeds import derived_seed
from stbench.pipeline.method import Channel

Batches = Iterable[tuple[int, Features]]
"""A clip's features, each batch with its channel's index."""


def sample_size(encoder: Encoder, total: int) -> int:
    return min(total, encoder.sample or total)


def sampled_rows(encoder: Encoder, counts: Sequence[int], seed: int) -> list[Rows]:
    """For clips with so many vectors, the rows of each that vocabularies learn from."""
    ends, rng = np.cumsum(counts), np.random.default_rng(derived_seed(seed, "sample"))
    rows = np.sort(rng.choice(ends[-1], sample_size(encoder, ends[-1]), replace=False))
    by_clip = np.split(rows, np.searchsorted(rows, ends[:-1]))
    return [own - start for own, start in zip(by_clip, ends - counts, strict=True)]


def take_rows(batches: Batches, rows: Sequence[Rows]) -> Iterator[tuple[int, Features]]:
    """Those rows of each channel. A clip's features need not fit in memory together."""
    seen = [0] * len(rows)
    for index, (positions, vectors) in batches:
        own = rows[index] - seen[index]
        own = own[(own >= 0) & (own < len(vectors))]
        seen[index] += len(vectors)
        yield index, (positions[own], vectors[own])


def joined(batches: Iterable[Features]) -> Features:
    positions, vectors = map(np.concatenate, zip(*batches, strict=True))
    return positions, vectors


def least_error(vocabularies: Iterable[Arrays]) -> Arrays:
    return min(vocabularies, key=lambda vocabulary: float(vocabulary["error"]))


def attempt(words: int, seed: int, restart: int) -> Attempt:
    return words, derived_seed(seed, words, restart)


def viewed(channels: Sequence[Channel], batches: Batches) -> Batches:
    return ((i, view) for i, features in batches for view in channels[i].views(features))


def encode(
    channels: Sequence[Channel], poolings: Sequence[Pooling], batches: Batches
) -> list[list[Matrix]]:
    """A clip's signatures, by channel and then by vocabulary."""
    totals: list[Any] = [None] * len(channels)
    for index, features in viewed(channels, batches):
        totals[index] = poolings[index].add(totals[index], features)
    return [pooling.signatures(own) for pooling, own in zip(poolings, totals, strict=True)]
