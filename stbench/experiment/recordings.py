"""The stages from long recordings to a classifier of their steps, and to each fold's timelines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import NOTHING, UNLABELLED, frame_labels
from stbench.core.clock import work_seconds
from stbench.core.parts import Arrays, Floats, Matrix, Rows, Targets
from stbench.core.seeds import derived_seed
from stbench.errors import StbenchError
from stbench.evaluation.protocol import VocabularyBlock, make_targets
from stbench.execution.cache import Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, in_threads, one_thread
from stbench.experiment.extraction import Extracted, extract_features
from stbench.experiment.segments import Segments
from stbench.experiment.stages import Stages
from stbench.experiment.vocabularies import Vocabularies, directed, learn_vocabularies
from stbench.pipeline.calibration import USUAL_SHARPNESS, calibrate, probabilities
from stbench.pipeline.decoding import decode
from stbench.pipeline.method import Method
from stbench.pipeline.mirroring import MOST_CLIPS, direction_matters
from stbench.pipeline.timing import Grid, Timing, counted_changes, transitions
from stbench.pipeline.windows import window_signatures

_CHUNK = 256  # steps in a cache entry
_MOST_WINDOWS = 3000  # that a classifier learns from; it compares every two
_MOST_BYTES = 600_000_000  # of their signatures
_PARTS = 5  # of a lone recording, held out in turn


@dataclass(frozen=True)
class Windows:
    """The signatures of one recording's windows under one set of vocabularies."""

    grid: Grid
    chunks: list[Entry]

    def rows(self, steps: Rows) -> list[Matrix]:
        """By channel, those steps in their context."""
        wanted, out = self.grid.context(steps), list[Matrix]()
        for chunk in np.unique(wanted // _CHUNK):
            stored, inside = list(self.chunks[chunk].arrays().values()), wanted // _CHUNK == chunk
            out = out or [np.empty((*wanted.shape, own.shape[1]), np.float32) for own in stored]
            for channel, own in zip(out, stored, strict=True):
                channel[inside] = own[wanted[inside] % _CHUNK]
        return [channel.reshape(len(steps), -1) for channel in out]


@dataclass(frozen=True)
class Learned:
    fitted: Arrays
    sharpness: float | None
    changes: Floats


class Recordings:
    """An experiment's recordings, on their way through the stages."""

    def __init__(self, stages: Stages) -> None:
        self.stages, self.dataset, self.method = stages, stages.dataset, stages.experiment.method
        if len(self.method.sizes) > 1:
            raise StbenchError("recordings take one vocabulary size a run; sweep over the sizes")
        cut = partial(Segments.of, resampling=stages.resampling, method=self.method)
        paths = [clip.path for clip in self.dataset.clips]
        self.segments: list[Segments] = in_threads(cut, paths, map(stages.digests.get, paths))
        self.truth = [
            frame_labels(clip.events, self.dataset.classes, own.frames, own.fps)
            for clip, own in zip(self.dataset.clips, self.segments, strict=True)
        ]
        with stages.timed("features"):
            clips = [clip for own in self.segments for clip in own.clips()]
            identities = [identity for own in self.segments for identity in own.identities()]
            how = self.segments[0].resampling, self.method, stages.cache, stages.workers
            found = iter(list(extract_features(clips, identities, *how)))
            self.extracted = [list(islice(found, len(own.starts))) for own in self.segments]

    def vocabularies(self, blocks: Sequence[VocabularyBlock]) -> list[list[Vocabularies]]:
        stages, trainings = (
            self.stages,
            [[s for i in b.training for s in self.extracted[i]] for b in blocks],
        )
        with stages.timed("vocabulary"):
            return learn_vocabularies(
                self.method.channels,
                trainings,
                stages.experiment.seed,
                stages.cache,
                stages.workers,
            )

    def timing(self, training: Rows) -> Timing:
        events = [event for index in training for event in self.dataset.clips[index].events]
        bouts = [event for event in events if event.label != NOTHING] or events
        return self.stages.experiment.timing.for_bouts([end - start for start, end, _ in bouts])

    def encode(
        self, learned: list[Vocabularies], training: Rows
    ) -> tuple[list[Vocabularies], list[Windows]]:
        """The vocabularies as they suit the training recordings, and all recordings' windows."""
        windows = self._windows(learned, timing := self.timing(training))
        if directed(learned) == learned:
            return learned, windows
        plain = self._windows(directed(learned), timing)
        (ours, targets), (theirs, _) = (
            self._sample(w, training, MOST_CLIPS) for w in (windows, plain)
        )
        with one_thread():
            return (
                (directed(learned), plain)
                if direction_matters(ours, theirs, targets)
                else (learned, windows)
            )

    def _windows(self, learned: Sequence[Vocabularies], timing: Timing) -> list[Windows]:
        key = make_key(code_version(__name__), self.method.joined, [own.key for own in learned])
        method = replace(self.method, channels=tuple(own.channel for own in learned))
        results, tasks = [], []
        for segments, found in zip(self.segments, self.extracted, strict=True):
            grid, chunks = timing.grid(segments.frames, segments.fps), []
            spans = grid.windows()
            for own in (spans[at : at + _CHUNK] for at in range(0, len(spans), _CHUNK)):
                first = own[0][0] // segments.length
                needed = found[first : (own[-1][1] - 1) // segments.length + 1]
                sources = [entry.key for clip in needed for entry in clip.entries]
                chunks.append(self.stages.cache.entry("signatures", make_key(key, sources, own)))
                if not self.stages.cache.has(chunks[-1]):
                    call = partial(
                        _encode, method, learned, segments, needed, first, own, chunks[-1]
                    )
                    tasks.append(Task(str(segments.path), call, len(own)))
            results.append(Windows(grid, chunks))
        with self.stages.timed("encode"):
            self.stages.workers.run("encode", tasks)
        return results

    def _sample(
        self, windows: Sequence[Windows], training: Rows, most: int
    ) -> tuple[list[Matrix], Targets]:
        seed, classes = self.stages.experiment.seed, len(self.dataset.classes)
        by_step = [windows[i].grid.labels(self.truth[i]) for i in training]
        labels, owners = np.concatenate(by_step), np.repeat(training, list(map(len, by_step)))
        steps = np.concatenate([np.arange(len(own)) for own in by_step])
        lengths = [own.shape[1] for own in windows[training[0]].rows(np.arange(1))]
        chosen = _balanced(labels, min(most, _MOST_BYTES // (4 * sum(lengths))), seed)
        labels, owners, steps = labels[chosen], owners[chosen], steps[chosen]
        if len(set(labels)) < 2:
            raise StbenchError(
                "training needs two labels or more that last a step; lower timeline.step"
            )
        signatures = [np.empty((len(chosen), length), np.float32) for length in lengths]
        for owner in np.unique(owners):
            for at in np.array_split(
                np.flatnonzero(owners == owner), (owners == owner).sum() // _CHUNK + 1
            ):
                for channel, rows in zip(signatures, windows[owner].rows(steps[at]), strict=True):
                    channel[at] = rows
        candidates = self.dataset.groups[owners], owners, steps * _PARTS // (steps.max() + 1)
        groups = next((own for own in candidates if np.ptp(own)), owners)
        return signatures, make_targets(np.eye(classes, dtype=bool)[labels], groups, False, seed)

    def learn(self, windows: Sequence[Windows], training: Rows) -> Learned:
        signatures, targets = self._sample(windows, training, _MOST_WINDOWS)
        by_step, classes = (
            [windows[i].grid.labels(self.truth[i]) for i in training],
            len(self.dataset.classes),
        )
        with one_thread():
            fitted = self.method.classifier.fit(signatures, targets)
            sharpness = calibrate(self.method.classifier, signatures, targets)
        return Learned(fitted, sharpness, counted_changes(by_step, classes, self._step(windows)))

    def _step(self, windows: Sequence[Windows]) -> float:
        return windows[0].grid.step / self.segments[0].fps

    def timelines(
        self, windows: Sequence[Windows], learned: Learned, tested: Sequence[int]
    ) -> Iterator[NDArray[np.intp]]:
        """For each tested recording, the label of each frame."""
        scorer, moves = (
            self.method.classifier.scorer(learned.fitted),
            transitions(learned.changes, self._step(windows)),
        )
        for grid, own in ((windows[index].grid, windows[index]) for index in tested):
            batches = np.array_split(np.arange(len(grid)), len(grid) // _CHUNK + 1)
            with one_thread():
                shares = [
                    probabilities(scorer(own.rows(b)), learned.sharpness or USUAL_SHARPNESS)
                    for b in batches
                ]
            bouts = list(decode(np.concatenate(shares), moves))
            yield np.repeat(
                [b.label for b in bouts], [(b.stop - b.start) * grid.step for b in bouts]
            )[: grid.frames]


def _balanced(labels: NDArray[np.int32], most: int, seed: int) -> Rows:
    """Up to `most` labelled steps, in order. The commonest classes are thinned first."""
    known = np.random.default_rng(derived_seed(seed, "windows")).permutation(
        np.flatnonzero(labels != UNLABELLED)
    )
    by_class = known[np.argsort(labels[known], kind="stable")]
    ranks = np.arange(len(by_class)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(ranks, kind="stable")[:most]])


def _encode(
    method: Method,
    learned: Sequence[Vocabularies],
    segments: Segments,
    found: Sequence[Extracted],
    first: int,
    spans: Sequence[tuple[int, int]],
    out: Entry,
) -> None:
    started = work_seconds()
    poolings = [own.channel.encoder.pooling([own.entries[0].arrays()]) for own in learned]
    rows = [
        row for row, _ in window_signatures(method, poolings, segments.pieces(found, first), spans)
    ]
    by_channel = {str(n): np.stack(own) for n, own in enumerate(zip(*rows, strict=True))}
    out.write(by_channel, seconds=work_seconds() - started)
