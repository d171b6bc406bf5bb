"""The stage from recordings' features to the signatures of their windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stbench.core.clock import work_seconds
from stbench.core.parts import Matrix, Rows
from stbench.execution.cache import Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task
from stbench.experiment.extraction import Extracted
from stbench.experiment.segments import Segments
from stbench.experiment.stages import Stages
from stbench.experiment.vocabularies import Vocabularies
from stbench.pipeline.method import Method
from stbench.pipeline.timing import Grid, Timing
from stbench.pipeline.windows import Window, window_signatures

_CHUNK = 256  # steps in a cache entry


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


def batches(rows: Rows) -> list[Rows]:
    """Few enough steps at a time to hold their signatures."""
    return np.array_split(rows, len(rows) // (2 * _CHUNK) + 1)


def encode_windows(
    stages: Stages,
    recordings: Sequence[tuple[Segments, Sequence[Extracted]]],
    learned: Sequence[Vocabularies],
    timing: Timing,
) -> list[Windows]:
    method = replace(stages.experiment.method, channels=tuple(own.channel for own in learned))
    key = make_key(code_version(__name__), method.joined, [own.key for own in learned])
    results, tasks = [], []
    for segments, found in recordings:
        grid, chunks = timing.grid(segments.frames, segments.fps), []
        spans = grid.windows()
        for own in (spans[at : at + _CHUNK] for at in range(0, len(spans), _CHUNK)):
            first = own[0][0] // segments.length
            needed = found[first : (own[-1][1] - 1) // segments.length + 1]
            sources = [entry.key for clip in needed for entry in clip.entries]
            chunks.append(out := stages.cache.entry("signatures", make_key(key, sources, own)))
            if not stages.cache.has(out):
                call = partial(_encode, method, learned, segments, needed, first, own, out)
                tasks.append(Task(str(segments.path), call, len(own)))
        results.append(Windows(grid, chunks))
    with stages.timed("encode"):
        stages.workers.run("encode", tasks)
    return results


def _encode(
    method: Method,
    learned: Sequence[Vocabularies],
    segments: Segments,
    found: Sequence[Extracted],
    first: int,
    spans: Sequence[Window],
    out: Entry,
) -> None:
    started, pieces = work_seconds(), segments.pieces(found, first)
    poolings = [own.channel.encoder.pooling([own.entries[0].arrays()]) for own in learned]
    rows = [row for row, _ in window_signatures(method, poolings, pieces, spans)]
    by_channel = {str(n): np.stack(own) for n, own in enumerate(zip(*rows, strict=True))}
    out.write(by_channel, seconds=work_seconds() - started)
