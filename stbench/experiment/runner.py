"""The one runner: clips to features to vocabularies to signatures to scores."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from stbench.datasets.clips import Dataset
from stbench.errors import StbenchError
from stbench.experiment.cache import Cache, LostEntry
from stbench.experiment.classification import classify_folds
from stbench.experiment.extraction import Extracted, clip_identities, extract_features
from stbench.experiment.imported import import_features
from stbench.experiment.method import Method
from stbench.experiment.protocol import Block, vocabulary_blocks, without_leaks
from stbench.experiment.signatures import Signatures, encode_clips
from stbench.experiment.summary import summarise
from stbench.experiment.vocabularies import Vocabulary, learn_vocabularies
from stbench.experiment.workers import Parallelism, Workers
from stbench.video import Resampling

T = TypeVar("T")

_ATTEMPTS = 5


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    resampling: Resampling
    method: Method
    blocks: int
    seed: int
    cache_dir: Path
    parallelism: Parallelism
    imported: Path | None = None  # features from another program, in place of the method's own

    def __post_init__(self) -> None:
        channels = self.method.channels
        if self.imported and (self.method.guidance or len(channels) > 1 or channels[0].mirrored):
            raise StbenchError(
                "features= needs a method of one channel and no guidance: method=bow"
            )


@dataclass(frozen=True)
class Encoded:
    """By clip, the features; by block and then channel, the rest."""

    clips: list[Extracted]
    vocabularies: list[list[Vocabulary]]
    signatures: list[list[Signatures]]


class Stages:
    """An experiment's stages on a cache and a pool of workers, timed."""

    def __init__(self, experiment: Experiment, cache: Cache, workers: Workers) -> None:
        self.experiment, self.cache, self.workers = experiment, cache, workers
        self.seconds: dict[str, float] = {}
        with self.timed("read"):
            self.identities = clip_identities(experiment.dataset.clips)
            self.dataset = without_leaks(experiment.dataset, self.identities)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - started

    def _extract(self) -> list[Extracted]:
        experiment, clips = self.experiment, self.dataset.clips
        if experiment.imported is not None:
            return import_features(
                clips, self.identities, experiment.imported, self.cache, self.workers
            )
        return extract_features(
            clips,
            self.identities,
            experiment.resampling,
            experiment.method,
            self.cache,
            self.workers,
        )

    def encode(self, blocks: Sequence[Block]) -> Encoded:
        channels = self.experiment.method.channels
        with self.timed("features"):
            clips = self._extract()
        features = [[(c.entries[i], c.counts[i]) for c in clips] for i in range(len(channels))]
        with self.timed("vocabulary"):
            requests = [
                (channel, [of_channel[index] for index in block.training])
                for block in blocks
                for channel, of_channel in zip(channels, features, strict=True)
            ]
            learned = learn_vocabularies(requests, self.experiment.seed, self.cache, self.workers)
        with self.timed("encode"):
            pairs = list(zip(learned, features * len(blocks), strict=True))
            signed = encode_clips(pairs, self.cache, self.workers)
        rows = [slice(i, i + len(channels)) for i in range(0, len(requests), len(channels))]
        return Encoded(clips, [learned[row] for row in rows], [signed[row] for row in rows])


def resiliently(experiment: Experiment, work: Callable[[Stages], T]) -> T:
    """Do the work; start over, which costs little, if a cache entry turns out lost or damaged."""
    with Workers(experiment.parallelism) as workers:
        for attempt in range(_ATTEMPTS):
            try:
                cache = Cache(experiment.cache_dir, suspicious=attempt > 0)
                return work(Stages(experiment, cache, workers))
            except LostEntry as error:
                reason = error
    raise StbenchError(
        f"the cache keeps losing what is written to it; try another cache_dir ({reason})"
    )


def run_experiment(experiment: Experiment) -> dict[str, Any]:
    """The measured part of the result record."""
    return resiliently(experiment, _run)


def _run(stages: Stages) -> dict[str, Any]:
    dataset, experiment, method = stages.dataset, stages.experiment, stages.experiment.method
    blocks = vocabulary_blocks(dataset, experiment.blocks)
    encoded = stages.encode(blocks)
    with stages.timed("classify"):
        outcomes = classify_folds(
            dataset,
            list(zip(blocks, encoded.signatures, strict=True)),
            len(method.sizes),
            method.classifier,
            experiment.seed,
            stages.cache,
            stages.workers,
        )
    summary = summarise(
        dataset,
        stages.identities,
        method.sizes,
        encoded.clips,
        encoded.vocabularies,
        encoded.signatures,
        outcomes,
    )
    return summary | {"seconds": stages.seconds}
