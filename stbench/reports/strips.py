"""A few frames of each misclassified clip, side by side."""

import base64
import math
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stbench.errors import StbenchError
from stbench.evaluation.run import Run

_FRAMES = 6
_HEIGHT = 72
_MOST_WIDTH = 780


def _strip(path: str, span: Any, in_seconds: bool, fps: float | None) -> str | None:
    """As a data URL; None if the clip cannot be read."""
    # Imported late: a page without frames should not wait for the decoder.
    import cv2

    from stbench.video.reader import Seconds, resized
    from stbench.video.reading import spaced_frames
    from stbench.video.resampling import Resampling

    try:
        if span:
            span = (
                Seconds(*span)
                if in_seconds
                else tuple(n if n == math.inf else int(n) for n in span)
            )
        resampling = Resampling(height=_HEIGHT, fps=fps)
        strip = np.hstack(spaced_frames(Path(path), resampling, span or None, _FRAMES))
    except (StbenchError, OSError):
        return None
    if strip.shape[1] > _MOST_WIDTH:
        strip = resized(strip, (max(_HEIGHT * _MOST_WIDTH // strip.shape[1], 1), _MOST_WIDTH))
    _, picture = cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, 75])
    return "data:image/jpeg;base64," + base64.b64encode(picture).decode()


def strips(
    runs: Sequence[Run], count: int, seconds: float = math.inf
) -> Iterator[list[str | None]]:
    """For each run, the strips of its first `count` mistakes, or of as many as time allows."""
    strip, deadline = cache(_strip), time.monotonic() + seconds
    for run in runs:
        found: list[str | None] = []
        sources, fps = run.record["sources"], run.values.get("dataset.fps")
        for mistake in run.mistakes[:count] if run.values.get("report.frames", True) else ():
            if not (source := sources.get(mistake.clip)) or (found and time.monotonic() > deadline):
                break
            path = str(Path(run.record["working_folder"], source["path"]))
            found.append(strip(path, tuple(source["span"] or ()), source["in_seconds"], fps))
        yield found
