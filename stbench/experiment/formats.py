"""The stage that reads each clip's size and rate, and so finds clips that cannot be read."""

from collections.abc import Sequence

import numpy as np

from stbench.datasets.clips import Clip
from stbench.execution.cache import Cache
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import in_threads
from stbench.video import Resampling, check_readable
from stbench.video.resampling import UNCHANGED, Format

Shape = tuple[tuple[int, int], float | None]
"""A source's height and width, and its frames a second."""


def read_shapes(
    clips: Sequence[Clip], identities: Sequence[str], fps: float | None, cache: Cache
) -> list[Shape]:
    entry = cache.entry("formats", make_key(code_version(__name__), identities, fps))
    if not cache.has(entry):
        # If a video's last clip can be reached, so can the others.
        last = {c.path: c for c in sorted(clips, key=lambda clip: clip.span or ())}
        shapes = in_threads(lambda clip: _shape(clip, fps), last.values())
        by_path = dict(zip(last, shapes, strict=True))
        entry.write({"shapes": np.array([by_path[clip.path] for clip in clips])})
    return [((int(h), int(w)), rate or None) for h, w, rate in entry.arrays()["shapes"].tolist()]


def _shape(clip: Clip, fps: float | None) -> tuple[float, ...]:
    reader = check_readable(clip.path, clip.span, fps)
    return *reader.size, reader.rate or 0


def formats(shapes: Sequence[Shape], resampling: Resampling = UNCHANGED) -> list[Format]:
    return [resampling.format(*shape) for shape in shapes]


def resampling_note(shapes: Sequence[Shape], resampling: Resampling) -> str:
    def spread(values: Sequence[float]) -> str:
        return " to ".join(dict.fromkeys(f"{value:.4g}" for value in (min(values), max(values))))

    sides, rates = zip(*formats(shapes), strict=True)
    size = (
        f"{resampling.height} rows"
        if resampling.height
        else f"a shorter side of {resampling.side} pixels"
    )
    note, had = f"Clips were brought to {size}", f"shorter sides of {spread(sides)}"
    if any(rates):
        note += f" and {resampling.fps:.4g} frames a second"
        had += f", and rates of {spread([rate for rate in rates if rate])}"
    return f"{note}. They had {had}."
