"""The stage from features and codebooks to a signature for each clip."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.experiment.cache import Cache, Entry
from stbench.experiment.extraction import stored_features
from stbench.experiment.features import channel_view
from stbench.experiment.keys import code_version, make_key
from stbench.experiment.vocabularies import Vocabulary
from stbench.experiment.workers import Task, Workers

_BATCH_VECTORS = 30_000
_CLIP_COST = 100  # in vectors, so that clips with few or no points also fill a batch


@dataclass(frozen=True)
class Signatures:
    """One channel's signatures of all clips under one vocabulary, in batches."""

    batches: tuple[Entry, ...]
    sizes: int

    def at(self, step: int) -> NDArray[np.float32]:
        """(clips, values) at one step of the method's sizes."""
        parts = []
        for batch in self.batches:
            with batch.reading() as archive:
                parts.append(archive.array(str(step % self.sizes)))
        return np.concatenate(parts)


def encode_clips(
    requests: Sequence[tuple[Vocabulary, Sequence[tuple[Entry, int]]]],
    cache: Cache,
    workers: Workers,
) -> list[Signatures]:
    """A request is a vocabulary, and the features of all clips with their counts."""
    code = code_version("experiment/signatures")
    results, tasks = [], {}
    for vocabulary, features in requests:
        books, batches = [codebook.key for codebook in vocabulary.codebooks], []
        for clips, cost in _batches(features):
            entry = cache.entry("signatures", make_key(code, books, [clip.key for clip in clips]))
            batches.append(entry)
            if not cache.has(entry):
                tasks[entry] = Task("encoding", partial(_encode, vocabulary, clips, entry), cost)
        results.append(Signatures(tuple(batches), len(books)))
    workers.run("encode", list(tasks.values()))
    _signer.cache_clear()
    return results


def _batches(features: Sequence[tuple[Entry, int]]) -> Iterator[tuple[list[Entry], int]]:
    clips, cost = [], 0
    for entry, count in features:
        clips.append(entry)
        cost += count + _CLIP_COST
        if cost >= _BATCH_VECTORS:
            yield clips, cost
            clips, cost = [], 0
    if clips:
        yield clips, cost


@lru_cache(maxsize=1)
def _signer(vocabulary: Vocabulary) -> Any:
    return vocabulary.channel.encoder.signer([book.arrays() for book in vocabulary.codebooks])


def _encode(vocabulary: Vocabulary, clips: Sequence[Entry], out: Entry) -> None:
    started = time.thread_time()
    sign = _signer(vocabulary)
    signed = [sign(channel_view(vocabulary.channel, stored_features(clip))) for clip in clips]
    by_size = {str(step): np.stack(rows) for step, rows in enumerate(zip(*signed, strict=True))}
    out.write(by_size, seconds=time.thread_time() - started)
