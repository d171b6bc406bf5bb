"""A trained method along a long video: a label for each window, or bouts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from stbench.core.bouts import NOTHING
from stbench.core.parts import Floats
from stbench.execution.cache import Cache, Room
from stbench.execution.keys import content_digest, make_key, outside_code
from stbench.execution.workers import Parallelism, Workers, one_thread
from stbench.experiment.extraction import extract_features
from stbench.experiment.segments import Segments
from stbench.pipeline.calibration import USUAL_SHARPNESS, probabilities
from stbench.pipeline.decoding import decode
from stbench.pipeline.model import TrainedMethod
from stbench.pipeline.prediction import DAMAGED, NO_POINTS, STILL, Encoded, Prediction, classify
from stbench.pipeline.timing import transitions
from stbench.pipeline.windows import Piece, Window, sliding_windows, window_signatures

T = TypeVar("T")
_BATCH = 32  # windows scored at once


class Bout(NamedTuple):
    label: str
    start: float  # seconds
    end: float
    probability: float | None


class Watch:
    """One pass over one video."""

    def __init__(
        self, model: TrainedMethod, path: Path, cache: Cache, parallelism: Parallelism
    ) -> None:
        self._model, self._parallelism = model, parallelism
        self._cache = replace(cache, suspicious=True)
        self.segments = Segments.of(
            path, content_digest(path), model.resampling_for(path), model.method
        )
        self._numbers = np.zeros(self.segments.frames, int)  # in the source
        self._moving = np.zeros(self.segments.frames, bool)
        self.decoded_in_part = False

    def _pieces(self, window: int) -> Iterator[Piece]:
        method = self._model.method.for_windows(window)
        segments = replace(self.segments, margin=max(channel.reach for channel in method.channels))
        quiet = replace(self._parallelism.for_tasks(len(segments.starts)), progress=False)
        with (
            Workers(quiet, make_key(outside_code(method))) as workers,
            tqdm(
                desc=segments.path.name,
                total=segments.frames,
                unit=" frames",
                disable=not self._parallelism.progress,
                mininterval=1,
            ) as bar,
        ):
            how = segments.resampling, method, self._cache, workers, True
            extracted = extract_features(segments.clips(), segments.identities(), *how)
            for found, start in zip(extracted, segments.starts, strict=True):
                piece, watched = segments.piece(start, found), found.watched()
                own = np.arange(start, min(piece.stop + 1, segments.frames))
                at = np.minimum(own - piece.clip[0], found.frames - 1)
                self._numbers[own] = watched["numbers"][at]
                self._moving[own] = watched["moving"][at]
                self.decoded_in_part |= found.decoded_in_part
                yield piece
                bar.update(piece.stop - start)
        Room(self._cache).trim()

    def _encoded(self, windows: Sequence[Window]) -> Iterator[Encoded]:
        """Every window has signatures here; its note says if they are of nothing."""
        model, pieces = self._model, self._pieces(max(stop - start for start, stop in windows))
        with one_thread():
            found = window_signatures(model.method, model.poolings, pieces, windows)
            for (start, stop), (signatures, points) in zip(windows, found, strict=True):
                note = STILL if not self._moving[start:stop].any() else "" if points else NO_POINTS
                last = self._numbers[stop] if stop < len(self._numbers) else self._numbers[-1] + 1
                yield Encoded(signatures, note, (int(self._numbers[start]), int(last)))

    def windows(self, length: int, step: int) -> Iterator[Prediction]:
        """Each is labelled as a clip would be."""
        for batch in _batches(self._encoded(sliding_windows(self.segments.frames, length, step))):
            remark = DAMAGED * self.decoded_in_part
            yield from classify(
                self._model,
                [
                    Encoded(None if note else self._model.alone(own or []), note or remark, span)
                    for own, note, span in batch
                ],
            )

    def bouts(self) -> Iterator[Bout]:
        model, fps = self._model, self.segments.fps
        grid = model.timing.grid(self.segments.frames, fps)
        labels = [*model.classes, *[NOTHING] * (NOTHING not in model.classes)]
        step = grid.step / fps
        # What training did not show changes once a window, or as often as the rest, to any label.
        changes = np.full((len(labels),) * 2, 1 / (model.timing.window or 1) / (len(labels) - 1))
        if model.changes is not None:
            changes *= np.median(model.changes.sum(1)) / changes[0, 1:].sum()
            changes[: len(model.classes), : len(model.classes)] = model.changes
        np.fill_diagonal(changes, 0)
        batches = _batches(grid.in_context(self._encoded(grid.windows())))
        shares = chain.from_iterable(map(self._shares, batches))
        for bout in decode(shares, transitions(changes, step)):
            end = self.segments.duration if bout.stop == len(grid) else bout.stop * step
            yield Bout(
                labels[bout.label], bout.start * step, end, model.sharpness and bout.probability
            )

    def _shares(self, steps: list[list[Encoded]]) -> Floats:
        """A model that has no class for it takes stillness for nothing."""
        joined = [
            list(map(np.concatenate, zip(*(own.signatures or () for own in step), strict=True)))
            for step in steps
        ]
        shares = probabilities(self._model.scores(joined), self._model.sharpness or USUAL_SHARPNESS)
        if NOTHING in self._model.classes:
            return shares
        is_empty = np.array([[bool(step[len(step) // 2].note)] for step in steps])
        return np.hstack([shares * ~is_empty, is_empty])


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    return iter(lambda: list(islice(items, _BATCH)), [])
