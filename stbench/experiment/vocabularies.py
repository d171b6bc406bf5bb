"""The stage from training clips' features to codebooks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from stbench.core.stages import Arrays, Encoder
from stbench.experiment.cache import Cache, Entry
from stbench.experiment.extraction import stored_features
from stbench.experiment.features import channel_view, random_rows
from stbench.experiment.keys import code_version, derived_seed, make_key
from stbench.experiment.method import Channel
from stbench.experiment.workers import Task, Workers


@dataclass(frozen=True)
class Vocabulary:
    """A channel's codebooks from one set of training clips, with an item a size."""

    channel: Channel
    codebooks: tuple[Entry, ...]
    words: tuple[int, ...]


def learn_vocabularies(
    requests: Sequence[tuple[Channel, Sequence[tuple[Entry, int]]]],
    seed: int,
    cache: Cache,
    workers: Workers,
) -> list[Vocabulary]:
    """A request is a channel, and the features of its training clips with their counts."""
    code = code_version("experiment/vocabularies")
    vocabularies, samples, fits, contests = [], {}, {}, {}
    for channel, features in requests:
        encoder = channel.encoder
        total = sum(count for _, count in features) * (2 if channel.mirrored else 1)
        count = min(total, encoder.sample or total)
        sources = [entry.key for entry, _ in features]
        sample = cache.entry("samples", make_key(code, sources, channel.mirrored, count, seed))
        words = tuple(encoder.words(size, count) for size in encoder.sizes)
        codebooks = [cache.entry("vocabularies", make_key(sample.key, encoder, n)) for n in words]
        vocabularies.append(Vocabulary(channel, tuple(codebooks), words))
        for n, codebook in sorted(zip(words, codebooks, strict=True), key=lambda pair: -pair[0]):
            if cache.has(codebook):
                continue
            if sample not in samples:
                draw = partial(_draw_sample, channel, features, total, count, seed, sample)
                samples[sample] = Task(f"the sample of the channel {channel.name}", draw)
            restarts = [
                cache.entry("vocabularies", make_key(codebook.key, restart))
                for restart in range(encoder.restarts)
            ]
            contests[codebook] = restarts
            for restart, entry in enumerate(restarts):
                fit = partial(_fit, encoder, sample, n, derived_seed(seed, n, restart), entry)
                fits[entry] = Task(f"a vocabulary of {n} words", fit, n * count)
    workers.run("sample", [task for entry, task in samples.items() if not cache.has(entry)])
    workers.run("vocabulary", [task for entry, task in fits.items() if not cache.has(entry)])
    _learner.cache_clear()
    for codebook, restarts in contests.items():
        if not cache.has(codebook):
            _keep_best(restarts, codebook)
    for sample in samples:
        sample.remove()
    return vocabularies


def _draw_sample(
    channel: Channel,
    features: Sequence[tuple[Entry, int]],
    total: int,
    count: int,
    seed: int,
    out: Entry,
) -> None:
    parts = (
        part for entry, _ in features for part in channel_view(channel, stored_features(entry))
    )
    positions, vectors = random_rows(parts, total, count, derived_seed(seed, "sample"))
    out.write({"positions": positions, "vectors": vectors})


@lru_cache(maxsize=1)
def _learner(encoder: Encoder, sample: Entry) -> Callable[[int, int], Arrays]:
    arrays = sample.arrays()
    return encoder.learner((arrays["positions"], arrays["vectors"]))


def _fit(encoder: Encoder, sample: Entry, words: int, seed: int, out: Entry) -> None:
    started = time.thread_time()
    codebook = _learner(encoder, sample)(words, seed)
    out.write(codebook, error=float(codebook["error"]), seconds=time.thread_time() - started)


def _keep_best(restarts: Sequence[Entry], out: Entry) -> None:
    headers = [entry.header() for entry in restarts]
    best = restarts[int(np.argmin([header["error"] for header in headers]))]
    out.write(best.arrays(), seconds=sum(header["seconds"] for header in headers))
    for entry in restarts:
        entry.remove()
