"""The five detectors at each vector width, beside tests/plain.py."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import plain
from numpy.typing import NDArray

from benchmarks.harness import Row, figure, joined_clips, ratio, timed
from benchmarks.processes import WIDTHS, probed
from stbench.core.footage import as_floats

NAMES = ["harris", "klt", "hessian", "cuboids", "asym"]

# Dataset, width, height, frames, and the frames that the baseline is timed on.
INPUTS = (
    ("kth", 160, 120, 400, 100),
    ("weizmann", 180, 144, 60, 60),
    ("ucf_sports", 360, 240, 300, 60),
    ("ucf_sports", 1280, 720, 30, 10),
)


def inputs(data: Path) -> Iterator[tuple[NDArray[Any], NDArray[Any], str]]:
    """A video, the baseline's part of it, and its name."""
    for dataset, width, height, count, part in INPUTS:
        video = joined_clips(data, dataset, count, width, height)
        yield video, as_floats(video[:part]), f"{width}x{height}, {count} frames"


def rows(data: Path) -> Iterator[Row]:
    for video, floats, work in inputs(data):
        seconds = {width: probed("detect", video, NAMES, width) for width in WIDTHS}
        for number, name in enumerate(NAMES):
            baseline = len(floats) / timed(partial(plain.detect, floats, name))[0]
            row = {"Input": work, "Detector": f"`{name}`", "`plain.detect`": figure(baseline)}
            for width in WIDTHS:
                speed = len(video) / seconds[width][number]
                row |= {width: figure(speed), f"Ratio, {width}": ratio(speed / baseline)}
            yield row
