"""The stage from features and vocabularies to a signature for each clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from stbench.core.clock import work_seconds
from stbench.core.parts import Matrix
from stbench.execution.cache import Cache, Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, Workers
from stbench.experiment.extraction import Extracted, batched
from stbench.experiment.vocabularies import Vocabularies
from stbench.pipeline.encoding import encode


@dataclass(frozen=True)
class Signatures:
    """One channel's signatures of all clips under one set of vocabularies, in batches."""

    batches: tuple[Entry, ...]
    sizes: int
    shares: Matrix  # each clip's weight for this channel

    def at(self, size: int) -> Matrix:
        """(clips, values) at the method's vocabulary size with that index."""
        parts = []
        for batch in self.batches:
            with batch.reading() as archive:
                parts.append(archive.array(str(size % self.sizes)))
        joined = np.concatenate(parts)
        return np.multiply(joined, self.shares[:, None], out=joined)


def encode_clips(
    clips: Sequence[Extracted],
    vocabularies: Sequence[Sequence[Vocabularies]],
    shares: Matrix,
    cache: Cache,
    workers: Workers,
) -> list[list[Signatures]]:
    """Vocabularies and signatures go by vocabulary block, and then by channel."""
    results, tasks = [], {}
    for learned in vocabularies:
        keys = [make_key(code_version(__name__), own.key) for own in learned]
        batches = []
        for run, cost in batched(clips):
            sources = zip(
                *([entry.key for entry in clip.entries] for clip in clips[run]), strict=True
            )
            entries = [
                cache.entry("signatures", make_key(*k)) for k in zip(keys, sources, strict=True)
            ]
            batches.append(entries)
            if left := {i: entry for i, entry in enumerate(entries) if not cache.has(entry)}:
                tasks[tuple(entries)] = Task(
                    "encoding", partial(_encode, learned, clips[run], left), cost
                )
        sizes = [len(own.entries) for own in learned]
        results.append(list(map(Signatures, zip(*batches, strict=True), sizes, shares.T)))
    workers.run("encode", list(tasks.values()))
    return results


def _encode(
    learned: Sequence[Vocabularies], clips: Sequence[Extracted], outs: dict[int, Entry]
) -> None:
    started, channels = work_seconds(), [learned[i].channel for i in outs]
    poolings = [
        learned[i].channel.encoder.pooling([e.arrays() for e in learned[i].entries]) for i in outs
    ]
    by_clip = [encode(channels, poolings, clip.batches(list(outs))) for clip in clips]
    seconds = (work_seconds() - started) / len(outs)
    for out, own in zip(outs.values(), zip(*by_clip, strict=True), strict=True):
        by_size = {str(size): np.stack(rows) for size, rows in enumerate(zip(*own, strict=True))}
        out.write(by_size, seconds=seconds)
