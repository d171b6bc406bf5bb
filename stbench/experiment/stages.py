"""An experiment, and its stages up to the signatures, on a cache and a pool of workers."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from stbench.datasets.clips import Dataset
from stbench.errors import StbenchError
from stbench.evaluation.protocol import VocabularyBlock, targets_of, without_leaks
from stbench.execution.cache import Cache, LostEntry, Room
from stbench.execution.keys import content_digest, make_key, outside_code
from stbench.execution.workers import Parallelism, Workers, in_threads, one_thread
from stbench.experiment.extraction import Extracted, extract_features
from stbench.experiment.formats import formats, read_shapes, resampling_note
from stbench.experiment.imported import FeatureFinder, import_features
from stbench.experiment.signatures import Signatures, encode_clips
from stbench.experiment.vocabularies import Vocabularies, directed, learn_vocabularies
from stbench.kernels.compiled import compile_expected
from stbench.pipeline.method import Method
from stbench.pipeline.mirroring import MOST_CLIPS, direction_matters
from stbench.pipeline.timing import Timing
from stbench.video.reading import USUAL_FPS
from stbench.video.resampling import Format, Formats, Resampling

T = TypeVar("T")

Check = Callable[[Dataset], Dataset]  # of the folds, before any clip is opened
_ATTEMPTS = 5


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    resampling: Resampling
    method: Method
    blocks: int
    seed: int
    cache: Cache
    timing: Timing
    parallelism: Parallelism
    imported: FeatureFinder | None = None  # another program's features, in place of the method's
    largest: Format | None = None  # if set, the clips' usual size and rate are taken, up to this
    protocol: Callable[[Dataset], Dataset] | None = None  # in place of the dataset's own
    upcoming: Sequence[Method] = ()  # those that a sweep will run on the same clips

    def __post_init__(self) -> None:
        channels = self.method.channels
        if self.imported and self.dataset.is_recordings:
            raise StbenchError("features= takes trimmed clips, not recordings")
        if self.imported and (self.method.guidance or len(channels) > 1 or channels[0].mirrored):
            raise StbenchError(
                "features= needs a method of one channel and no guidance: method=bow"
            )


@dataclass(frozen=True)
class Encoded:
    """By clip, the features; by vocabulary block and then channel, the rest."""

    clips: list[Extracted]
    vocabularies: list[list[Vocabularies]]
    signatures: list[list[Signatures]]


class Stages:
    def __init__(
        self, experiment: Experiment, cache: Cache, workers: Workers, check: Check | None
    ) -> None:
        self.experiment, self.cache, self.workers = experiment, cache, workers
        self.seconds: dict[str, float] = defaultdict(float)
        with self.timed("read"):
            clips = experiment.dataset.clips
            paths = list(dict.fromkeys(clip.path for clip in clips))
            self.digests = dict(zip(paths, in_threads(content_digest, paths), strict=True))
            # A key for each clip's pixels as they are on disk, whatever its name and labels.
            self.identities = [make_key(self.digests[clip.path], clip.span) for clip in clips]
            redeal = experiment.protocol or (lambda dataset: dataset)
            self.dataset = without_leaks(redeal(experiment.dataset), self.identities)
            if check:
                self.dataset = check(self.dataset)
            self.resampling = experiment.resampling
            self.shapes = read_shapes(clips, self.identities, self.resampling.fps, cache)
            if experiment.largest and not experiment.imported:
                self._choose_resampling(experiment.largest)
            if self.dataset.is_recordings and not self.resampling.fps:  # steps need one clock
                rate = Formats.of(formats(self.shapes)).usual.fps
                self.resampling = replace(self.resampling, fps=rate or USUAL_FPS)

    def _choose_resampling(self, largest: Format) -> None:
        dataset, own = self.dataset, formats(self.shapes)
        if len(dataset.folds) == 1:
            own = [own[index] for index in dataset.training(dataset.folds[0])] or own
        self.resampling = self.resampling.completed(Formats.of(own).usual, largest)
        note = resampling_note(self.shapes, self.resampling)
        self.dataset = replace(dataset, notes=(*dataset.notes, note))

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - started

    def _extract(self) -> list[Extracted]:
        experiment, clips, means = self.experiment, self.dataset.clips, (self.cache, self.workers)
        if experiment.imported:
            stored = experiment.imported(clips, self.digests)
            return import_features(clips, self.identities, stored, *means)
        # The largest first, so that no worker is left alone with one at the end.
        order = sorted(range(len(clips)), key=lambda i: -clips[i].path.stat().st_size)
        identities, how = [self.identities[i] for i in order], (self.resampling, experiment.method)
        inputs = [clips[i] for i in order], identities, *how, *means
        found = list(extract_features(*inputs, upcoming=experiment.upcoming))
        return [found[place] for place in np.argsort(order)]

    def encode(self, blocks: Sequence[VocabularyBlock]) -> Encoded:
        channels, seed = self.experiment.method.channels, self.experiment.seed
        with self.timed("features"):
            clips = self._extract()
        with self.timed("vocabulary"):
            trainings = [[clips[index] for index in block.training] for block in blocks]
            learned = learn_vocabularies(channels, trainings, seed, self.cache, self.workers)
        with self.timed("encode"):
            signatures = self._signatures(clips, learned)
            for number, block in enumerate(blocks):
                if self._direction_matters(clips, block, learned[number], signatures[number]):
                    learned[number] = directed(learned[number])
                    (signatures[number],) = self._signatures(clips, [learned[number]])
        return Encoded(clips, learned, signatures)

    def _signatures(
        self, clips: Sequence[Extracted], learned: Sequence[Sequence[Vocabularies]]
    ) -> list[list[Signatures]]:
        shares = self.experiment.method.shares([clip.counts for clip in clips])
        return encode_clips(clips, learned, shares, self.cache, self.workers)

    def _direction_matters(
        self,
        clips: Sequence[Extracted],
        block: VocabularyBlock,
        learned: list[Vocabularies],
        mirrored: list[Signatures],
    ) -> bool:
        if directed(learned) == learned:
            return False
        targets = targets_of(self.dataset, self.experiment.seed)
        rows = np.array(
            [index for index in block.training if not self.dataset.clips[index].flipped]
        )
        if len(rows) > MOST_CLIPS:  # the same share of each class
            rows = rows[np.argsort(targets.truth[rows].argmax(1), kind="stable")]
            rows = np.sort(rows[np.arange(MOST_CLIPS) * len(rows) // MOST_CLIPS])
        (plain,) = self._signatures([clips[index] for index in rows], [directed(learned)])
        with one_thread():
            return direction_matters(
                [own.at(0)[rows] for own in mirrored],
                [own.at(0) for own in plain],
                targets.of(rows),
            )


def with_stages(
    experiment: Experiment, work: Callable[[Stages], T], check: Check | None = None
) -> T:
    """Do the work; start over, which costs little, if a cache entry turns out lost or damaged."""
    code, method = make_key(outside_code(experiment.method)), experiment.method
    with Workers(experiment.parallelism, code, partial(compile_expected, method)) as workers:
        for attempt in range(_ATTEMPTS):
            cache = replace(experiment.cache, suspicious=attempt > 0)
            try:
                result = work(Stages(experiment, cache, workers, check))
                if workers.have_worked:
                    Room(experiment.cache).trim()
                return result
            except LostEntry as error:
                reason = error
    raise StbenchError(
        f"the cache keeps losing what is written to it; try another cache_dir ({reason})"
    )
