"""The stage from training clips' features to vocabularies."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from operator import itemgetter
from typing import NamedTuple

from stbench.core.clock import work_seconds
from stbench.core.parts import Arrays, Attempt, Encoder, Features, Rows
from stbench.execution.cache import Cache, Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, Workers
from stbench.experiment.extraction import Extracted, batched
from stbench.pipeline import encoding
from stbench.pipeline.method import Channel

_RESTARTS_AT_ONCE = 10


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


class _Wanted(NamedTuple):
    encoder: Encoder
    pieces: list[Entry]  # of its sample
    words: dict[Entry, int]  # by where the vocabulary goes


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
    wanted: dict[tuple[str, ...], _Wanted] = {}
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
                wanted[tuple(entry.key for entry in missing)] = _Wanted(encoder, pieces, missing)
        for number, run in enumerate(runs):
            left = {
                i: (r[run], p[number]) for i, (r, p) in samples.items() if not cache.has(p[number])
            }
            draws += [Task("sampling", partial(_draw, channels, clips[run], left))] if left else []
    workers.run("sample", draws)
    _learn(list(wanted.values()), seed, workers)
    for piece in {piece for own in wanted.values() for piece in own.pieces}:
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


def _learn(wanted: Sequence[_Wanted], seed: int, workers: Workers) -> None:
    """A task makes its sample ready once, for several restarts. They are dealt out in rounds, the
    largest first, so that workers finish together, and each round completes some vocabularies."""
    tasks, owners, share = [], [], _RESTARTS_AT_ONCE * workers.count
    for encoder, pieces, words in wanted:
        entries = sorted(words, key=words.__getitem__, reverse=True)
        restarts = list(product(entries, range(encoder.restarts)))
        for start in range(0, len(restarts), share):
            for first in range(start, min(start + workers.count, len(restarts))):
                own = restarts[first : start + share : workers.count]
                attempts = [encoding.attempt(words[entry], seed, number) for entry, number in own]
                name = f"a vocabulary of {attempts[0][0]} words"
                tasks.append(Task(name, partial(_restart, encoder, pieces, attempts), len(own)))
                owners.append(own)
    needed = Counter(entry for own in owners for entry, _ in own)
    done: dict[Entry, list[tuple[int, Arrays, float]]] = defaultdict(list)
    for task, results in workers.stream("vocabulary", tasks):
        for (entry, number), (vocabulary, spent) in zip(owners[task], results, strict=True):
            done[entry].append((number, vocabulary, spent))
            if len(done[entry]) == needed[entry]:
                _, learned, seconds = zip(*sorted(done.pop(entry), key=itemgetter(0)), strict=True)
                entry.write(encoding.least_error(learned), seconds=sum(seconds))


def _restart(
    encoder: Encoder, pieces: Sequence[Entry], attempts: Sequence[Attempt]
) -> list[tuple[Arrays, float]]:
    started, stored = work_seconds(), filter(None, map(Entry.arrays, pieces))
    sample = encoding.joined((piece["positions"], piece["vectors"]) for piece in stored)
    learned = list(encoder.learn(sample, attempts))
    return [(vocabulary, (work_seconds() - started) / len(learned)) for vocabulary in learned]
