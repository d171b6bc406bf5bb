"""3D SIFT at the asymmetric detector's points, gradients included, beside tests/plain.py."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import plain

import stbench
from benchmarks.detectors import inputs
from benchmarks.harness import Row, compared, timed


def rows(data: Path) -> Iterator[Row]:
    for video, floats, work in inputs(data):
        points = stbench.detect(video)
        seconds, vectors = timed(partial(stbench.describe, video, points), 2)
        early = points[points["t"] < len(floats)]
        baseline, expected = timed(partial(plain.sift3d, floats, np.array(early.tolist())))
        cosine = (expected * vectors[: len(early)]).sum(1).mean()
        speeds = len(early) / baseline, len(points) / seconds
        note = "" if len(floats) < len(video) else f"mean cosine {cosine:.4f}"
        yield compared("3D SIFT", work, "`plain.sift3d`", "points", *speeds, note)
