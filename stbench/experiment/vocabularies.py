"""The stage from training clips' features to vocabularies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stbench.core.clock import work_seconds
from stbench.core.parts import Arrays, Encoder, Features, Rows
from stbench.execution.cache import Cache, Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, Workers
from stbench.experiment.extraction import Extracted, batched
from stbench.pipeline import encoding
from stbench.pipeline.method import Channel


@dataclass(frozen=True)
class Vocabularies:
    """A channel's vocabularies from one set of training clips, with an item a size."""

    channel: Channel
    entries: tuple[Entry, ...]
    words: tuple[int, ...]

    @property
    def key(self) -> str:
        """For the signatures that are made with them."""
        return make_key([entry.key for entry in self.entries], bool(self.channel.mirrored))


def directed(learned: Sequence[Vocabularies]) -> list[Vocabularies]:
    """The same vocabularies, to be used without the mirror images that are in doubt."""
    return [replace(own, channel=own.channel.directed()) for own in learned]


def learn_vocabularies(
    channels: Sequence[Channel],
    trainings: Sequence[Sequence[Extracted]],
    seed: int,
    cache: Cache,
    workers: Workers,
) -> list[list[Vocabularies]]:
    """By set of training clips, and then by channel."""
    results, draws = [], []
    wanted: dict[Entry, tuple[Encoder, list[Entry], int]] = {}
    for clips in trainings:
        results.append(learned := list[Vocabularies]())
        runs, samples = [run for run, _ in batched(clips)], {}
        for index, channel in enumerate(channels):
            encoder = channel.encoder
            counts = [clip.counts[index] * (1 + bool(channel.mirrored)) for clip in clips]
            available = encoding.sample_size(encoder, sum(counts))
            sources = [clip.entries[index].key for clip in clips]
            key = make_key(code_version(__name__), sources, bool(channel.mirrored), available, seed)
            words = tuple(encoder.words(size, available) for size in encoder.sizes)
            entries = tuple(cache.entry("vocabularies", make_key(key, encoder, n)) for n in words)
            learned.append(Vocabularies(channel, entries, words))
            pieces = [cache.entry("samples", make_key(key, run.start, run.stop)) for run in runs]
            if missing := {e: n for e, n in zip(entries, words, strict=True) if not cache.has(e)}:
                samples[index] = encoding.sampled_rows(encoder, counts, seed), pieces
                wanted |= {entry: (encoder, pieces, n) for entry, n in missing.items()}
        for number, run in enumerate(runs):
            left = {
                i: (r[run], p[number]) for i, (r, p) in samples.items() if not cache.has(p[number])
            }
            draws += [Task("sampling", partial(_draw, channels, clips[run], left))] if left else []
    workers.run("sample", draws)
    _learn(wanted, seed, workers)
    for piece in {piece for _, pieces, _ in wanted.values() for piece in pieces}:
        piece.remove()
    return results


def _draw(
    channels: Sequence[Channel],
    clips: Sequence[Extracted],
    samples: dict[int, tuple[list[Rows], Entry]],
) -> None:
    """`samples` has, for some channels, each clip's rows and the place to write them."""
    drawn: list[list[Features]] = [[] for _ in samples]
    for clip, *rows in zip(clips, *(rows for rows, _ in samples.values()), strict=True):
        batches = encoding.viewed([channels[i] for i in samples], clip.batches(list(samples)))
        for index, features in encoding.take_rows(batches, rows):
            drawn[index].append(features)
    for own, (_, out) in zip(drawn, samples.values(), strict=True):
        out.write(
            dict(zip(("positions", "vectors"), encoding.joined(own), strict=True)) if own else {}
        )


def _learn(
    wanted: dict[Entry, tuple[Encoder, list[Entry], int]], seed: int, workers: Workers
) -> None:
    """A size's restarts stay in one task, unless there are too few tasks for the workers."""
    tasks, owners = [], []
    for entry, (encoder, sample, words) in sorted(wanted.items(), key=lambda item: -item[1][2]):
        shares = min(-(-4 * workers.count // len(wanted)), encoder.restarts)
        for restarts in np.array_split(range(encoder.restarts), shares):
            call = partial(_restart, encoder, sample, words, seed, restarts.tolist())
            tasks.append(Task(f"a vocabulary of {words} words", call, words * len(restarts)))
            owners.append(entry)
    done: dict[Entry, dict[int, tuple[Arrays, float]]] = defaultdict(dict)
    for number, result in workers.stream("vocabulary", tasks):
        done[entry := owners[number]][number] = result
        if len(done[entry]) == owners.count(entry):
            learned, seconds = zip(*(r for _, r in sorted(done.pop(entry).items())), strict=True)
            entry.write(encoding.least_error(learned), seconds=sum(seconds))


def _restart(
    encoder: Encoder, pieces: Sequence[Entry], words: int, seed: int, restarts: list[int]
) -> tuple[Arrays, float]:
    started, stored = work_seconds(), filter(None, map(Entry.arrays, pieces))
    sample = encoding.joined((piece["positions"], piece["vectors"]) for piece in stored)
    vocabulary = encoding.learn_vocabulary(encoder, sample, words, seed, restarts)
    return vocabulary, work_seconds() - started
