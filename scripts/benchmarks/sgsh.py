"""Saliency, Brox flow and the whole of SGSH, beside tests/plain_sgsh.py."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import plain_sgsh
from configured import extraction_of, method_of
from numpy.typing import NDArray

from benchmarks.harness import Row, clip_paths, compared, resized, timed
from stbench.core.footage import Stretch
from stbench.video import open_video

# Dataset, width, height, clips, and the frames taken from each.
INPUTS = (
    ("kth", 160, 120, 8, 10),
    ("ucf_sports", 160, 120, 8, 10),
    ("ucf_sports", 360, 240, 4, 5),
    ("ucf_sports", 1280, 720, 1, 3),
)
Clip = tuple[NDArray[np.uint8], NDArray[np.uint8]]  # in colour and in grey


def _clips(
    data: Path, dataset: str, width: int, height: int, count: int, frames: int
) -> list[Clip]:
    """Frames from clips spread over the dataset, early on, when KTH's actors are in view."""
    clips = []
    paths = clip_paths(data, dataset)
    for path in paths[:: max(len(paths) // count, 1)][:count]:
        video = open_video(path, colour=True)
        stop = min(12 + frames, video.shape[0])
        colour = resized(video[max(stop - frames, 0) : stop], width, height)
        clips.append((colour, np.stack([cv2.cvtColor(f, cv2.COLOR_BGR2GRAY) for f in colour])))
    return [clip for clip in clips if len(clip[0]) > 1]


def _saliency(saliency: Any, clips: list[Clip], work: str) -> Row:
    frames = np.concatenate([colour for colour, _ in clips])
    seconds, maps = timed(partial(saliency, frames), 3)
    baseline, expected = timed(lambda: np.array([plain_sgsh.saliency(f) for f in frames]), 2)
    ours, theirs = maps > 0.2, expected > 0.2
    note = f"masks overlap {(ours & theirs).sum() / (ours | theirs).sum():.2f}"
    speeds = len(frames) / baseline, len(frames) / seconds
    return compared("saliency", work, "`plain_sgsh.saliency`", "frames", *speeds, note)


def _brox(flow: Any, clips: list[Clip], work: str) -> Row:
    pairs = [pair for _, grey in clips for pair in pairwise(grey)]
    seconds, fields = timed(lambda: [flow(Stretch(grey))[:-1] for _, grey in clips], 3)
    baseline, expected = timed(lambda: np.array([plain_sgsh.brox(*pair) for pair in pairs]), 2)
    moving = np.linalg.norm(expected, axis=-1) > 0.5
    difference = np.linalg.norm(np.concatenate(fields) - expected, axis=-1)[moving].mean()
    note = f"{difference:.3f} px apart where things move"
    speeds = len(pairs) / baseline, len(pairs) / seconds
    return compared("Brox flow", work, "`plain_sgsh.brox`", "pairs", *speeds, note)


def _features(method: Any, clips: list[Clip]) -> None:
    """Everything between decoding and encoding."""
    for colour, grey in clips:
        list(extraction_of(grey, colour, method.guidance).features(method.channels))


def _plain_features(clips: list[Clip]) -> None:
    sift = cv2.SIFT_create()
    for colour, grey in clips:
        masks = np.array([plain_sgsh.saliency(frame) > 0.2 for frame in colour])
        kept, points = masks.mean((1, 2)) < 0.5, set()
        for t in np.flatnonzero(kept | ~kept.any()):
            found = sift.detect(grey[t], masks[t].view(np.uint8))
            points |= {(t, round(point.pt[1]), round(point.pt[0])) for point in found}
            if t + 1 < len(grey):
                plain_sgsh.hoof(plain_sgsh.brox(grey[t], grey[t + 1])[masks[t]])
        plain_sgsh.cube_sift(grey, list(points))


def rows(data: Path) -> Iterator[Row]:
    method = method_of("method=sgsh")
    for dataset, width, height, count, length in INPUTS:
        clips = _clips(data, dataset, width, height, count, length)
        frames = sum(len(grey) for _, grey in clips)
        work = f"{width}x{height} {'grey' if dataset == 'kth' else 'colour'}, {frames} frames"
        yield _saliency(method.guidance.saliency, clips, work)
        yield _brox(method.channels[1].descriptor.flow, clips, work)
        baseline, _ = timed(partial(_plain_features, clips))
        seconds, _ = timed(partial(_features, method, clips), 2)
        speeds = frames / baseline, frames / seconds
        yield compared("`sgsh` features", work, "`plain_sgsh`", "frames", *speeds)
