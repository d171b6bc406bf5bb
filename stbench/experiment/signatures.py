"""The stage from features and vocabularies to a signature for each clip."""

from collections import defaultdict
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
from stbench.pipeline.encoding import Batches, encode

Wanted = dict[Entry, tuple[int, Vocabularies]]
"""Where signatures go, with the index of their channel and what encodes it."""

_BLOCKS_AT_ONCE = 3  # share one reading of the features; each holds its vocabularies in memory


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
    results, runs = [], list(batched(clips))
    wanted: dict[tuple[int, int], Wanted] = defaultdict(dict)  # by some blocks, and by run
    for block, learned in enumerate(vocabularies):
        keys = [make_key(code_version(__name__), own.key) for own in learned]
        batches = []
        for number, (run, _) in enumerate(runs):
            sources = zip(
                *([entry.key for entry in clip.entries] for clip in clips[run]), strict=True
            )
            entries = [
                cache.entry("signatures", make_key(*k)) for k in zip(keys, sources, strict=True)
            ]
            batches.append(entries)
            for index, entry in enumerate(entries):
                if not cache.has(entry):
                    wanted[block // _BLOCKS_AT_ONCE, number][entry] = index, learned[index]
        sizes = [len(own.entries) for own in learned]
        results.append(list(map(Signatures, zip(*batches, strict=True), sizes, shares.T)))
    tasks = [
        Task("encoding", partial(_encode, clips[runs[number][0]], outs), runs[number][1])
        for (_, number), outs in wanted.items()
    ]
    workers.run("encode", tasks)
    return results


def _encode(clips: Sequence[Extracted], outs: Wanted) -> None:
    started, (indices, learned) = work_seconds(), zip(*outs.values(), strict=True)
    channels, read = [own.channel for own in learned], sorted(set(indices))
    poolings = [own.channel.encoder.pooling([e.arrays() for e in own.entries]) for own in learned]

    def batches(clip: Extracted) -> Batches:
        for place, features in clip.batches(read):
            yield from ((n, features) for n, index in enumerate(indices) if index == read[place])

    by_clip = [encode(channels, poolings, batches(clip)) for clip in clips]
    seconds = (work_seconds() - started) / len(outs)
    for out, own in zip(outs, zip(*by_clip, strict=True), strict=True):
        by_size = {str(size): np.stack(rows) for size, rows in enumerate(zip(*own, strict=True))}
        out.write(by_size, seconds=seconds)
