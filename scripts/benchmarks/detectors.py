"""The five detectors, beside tests/plain.py."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import plain
from numpy.typing import NDArray

import stbench
from benchmarks.harness import Row, joined_clips, share_of_peak, timed
from stbench.core.footage import as_floats
from stbench.detectors.motion import gabor_pair, sinc_pair
from stbench.kernels.filters import gaussian

# Dataset, width, height, frames, and the frames that the baseline is timed on.
INPUTS = (
    ("kth", 160, 120, 400, 400),
    ("weizmann", 180, 144, 60, 60),
    ("ucf_sports", 360, 240, 60, 60),
    ("ucf_sports", 360, 240, 1000, 60),
    ("ucf_sports", 1280, 720, 30, 10),
    ("ucf_sports", 1280, 720, 300, 10),
)


def filter_taps(detector: str) -> int:
    """The multiply-adds a voxel that the filters need, over the nine scales."""
    total = sum(2 * len(gaussian(sigma)) for sigma in plain.SCALES)
    for sigma, tau in product(plain.SCALES, plain.SCALES):
        if detector in ("asym", "cuboids"):
            taps, _ = (sinc_pair if detector == "asym" else gabor_pair)(tau)
            total += len(taps) + int((abs(taps.real) > 1e-12).sum())
        else:
            total += len(gaussian(tau))
        if detector in ("harris", "klt"):
            total += 6 * (2 * len(gaussian(2 * sigma)) + len(gaussian(2 * tau)))
    return total


def inputs(data: Path) -> Iterator[tuple[NDArray[Any], NDArray[Any], str, str]]:
    """A video, the baseline's part of it, and words for both."""
    for dataset, width, height, count, part in INPUTS:
        video = joined_clips(data, dataset, count, width, height)
        on_part = "" if part == count else f" on {part} frames"
        yield video, as_floats(video[:part]), f"{width}x{height}, {count} frames", on_part


def rows(data: Path) -> Iterator[Row]:
    for video, floats, work, on_part in inputs(data):
        for name in ("asym", "cuboids", "hessian", "harris", "klt"):
            stbench.detect(video[:8], name)
            repeats = 3 if video.size < 20e6 else 1
            seconds, _ = timed(partial(stbench.detect, video, name, budget=None), repeats)
            baseline, _ = timed(partial(plain.detect, floats, name))
            share = share_of_peak(filter_taps(name) * video.size, seconds)
            speeds = len(floats) / baseline, len(video) / seconds
            yield Row(name, work, f"`plain.detect`{on_part}", "frames", *speeds, share)
