"""The stages from long recordings to a classifier of their steps, and to each fold's timelines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import NOTHING, UNLABELLED, frame_labels, from_runs
from stbench.core.parts import Arrays, Floats, Matrix, Rows, Targets
from stbench.core.seeds import derived_seed
from stbench.errors import StbenchError
from stbench.evaluation.protocol import VocabularyBlock, make_targets
from stbench.execution.workers import in_threads, one_thread
from stbench.experiment.extraction import extract_features
from stbench.experiment.segments import Segments
from stbench.experiment.stages import Stages
from stbench.experiment.vocabularies import Vocabularies, directed, learn_vocabularies
from stbench.experiment.windows import Windows, batches, encode_windows
from stbench.pipeline.calibration import USUAL_SHARPNESS, calibrate, probabilities
from stbench.pipeline.decoding import decode
from stbench.pipeline.mirroring import MOST_CLIPS, direction_matters
from stbench.pipeline.timing import Timing, counted_changes, transitions

_MOST_WINDOWS = 3000  # that a classifier learns from; it compares every two
_MOST_BYTES = 600_000_000  # of their signatures
_PARTS = 5  # of a lone recording, held out in turn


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
        stages = self.stages
        trainings = [[s for i in b.training for s in self.extracted[i]] for b in blocks]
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
        self, learned: list[Vocabularies], training: Rows, timing: Timing
    ) -> tuple[list[Vocabularies], list[Windows]]:
        """The vocabularies as they suit the training recordings, and all recordings' windows."""
        sources = list(zip(self.segments, self.extracted, strict=True))
        windows = encode_windows(self.stages, sources, learned, timing)
        if directed(learned) == learned:
            return learned, windows
        plain = encode_windows(self.stages, sources, directed(learned), timing)
        (ours, targets), (theirs, _) = (
            self._sample(w, training, MOST_CLIPS) for w in (windows, plain)
        )
        with one_thread():
            return (
                (directed(learned), plain)
                if direction_matters(ours, theirs, targets)
                else (learned, windows)
            )

    def _labels(self, windows: Sequence[Windows], training: Rows) -> list[NDArray[np.int32]]:
        """For each training recording, the label of each step."""
        return [windows[index].grid.labels(self.truth[index]) for index in training]

    def _sample(
        self, windows: Sequence[Windows], training: Rows, most: int
    ) -> tuple[list[Matrix], Targets]:
        seed, classes = self.stages.experiment.seed, len(self.dataset.classes)
        by_step = self._labels(windows, training)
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
            for at in batches(np.flatnonzero(owners == owner)):
                for channel, rows in zip(signatures, windows[owner].rows(steps[at]), strict=True):
                    channel[at] = rows
        candidates = self.dataset.groups[owners], owners, steps * _PARTS // (steps.max() + 1)
        groups = next((own for own in candidates if np.ptp(own)), owners)
        return signatures, make_targets(np.eye(classes, dtype=bool)[labels], groups, False, seed)

    def learn(self, windows: Sequence[Windows], training: Rows) -> Learned:
        signatures, targets = self._sample(windows, training, _MOST_WINDOWS)
        by_step = self._labels(windows, training)
        changes = counted_changes(by_step, len(self.dataset.classes), self._step(windows))
        with one_thread():
            fitted = self.method.classifier.fit(signatures, targets)
            sharpness = calibrate(self.method.classifier, signatures, targets)
        return Learned(fitted, sharpness, changes)

    def _step(self, windows: Sequence[Windows]) -> float:
        return windows[0].grid.step / self.segments[0].fps

    def timelines(
        self, windows: Sequence[Windows], learned: Learned, tested: Sequence[int]
    ) -> Iterator[NDArray[np.intp]]:
        """For each tested recording, the label of each frame."""
        scorer, sharpness = self.method.classifier.scorer(learned.fitted), learned.sharpness
        moves = transitions(learned.changes, self._step(windows))
        for own in (windows[index] for index in tested):
            with one_thread():
                scores = [scorer(own.rows(steps)) for steps in batches(np.arange(len(own.grid)))]
            shares = np.concatenate(
                [probabilities(s, sharpness or USUAL_SHARPNESS) for s in scores]
            )
            by_step = from_runs([bout[:3] for bout in decode(shares, moves)])
            yield by_step.repeat(own.grid.step)[: own.grid.frames]


def _balanced(labels: NDArray[np.int32], most: int, seed: int) -> Rows:
    """Up to `most` labelled steps, in order. The commonest classes are thinned first."""
    rng = np.random.default_rng(derived_seed(seed, "windows"))
    known = rng.permutation(np.flatnonzero(labels != UNLABELLED))
    by_class = known[np.argsort(labels[known], kind="stable")]
    ranks = np.arange(len(by_class)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(ranks, kind="stable")[:most]])
