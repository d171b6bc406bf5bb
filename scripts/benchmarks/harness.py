"""What the benchmark's sections share: inputs, the clock and the rows."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

import stbench

T = TypeVar("T")

Row = dict[str, str]  # the cells by their columns' names


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def ratio(value: float) -> str:
    return f"**{value:.1f}x**"


def compared(
    stage: str, work: str, baseline: str, unit: str, theirs: float, ours: float, note: str = ""
) -> Row:
    """Both speeds are in `unit` a second."""
    return {
        "Stage": stage,
        "Input": work,
        "Baseline": baseline,
        "Unit": f"{unit}/s",
        "Its speed": figure(theirs),
        "stbench": figure(ours),
        "Ratio": ratio(ours / theirs),
        "Notes": note,
    }


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least CPU time of `repeats` calls, and the result. Two calls leave compilation out."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def clip_paths(data: Path, dataset: str) -> list[Path]:
    paths = sorted((data / dataset).rglob("*.avi"))
    if not paths:
        raise SystemExit(f"the benchmark needs clips in {data / dataset}; see docs/datasets.md")
    return paths


def resized(frames: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    return np.stack([cv2.resize(f, (width, height), interpolation=cv2.INTER_AREA) for f in frames])


def joined_clips(data: Path, dataset: str, count: int, width: int, height: int) -> NDArray[Any]:
    """`count` frames of the given size, from clips spread over the dataset."""
    paths, parts = clip_paths(data, dataset), list[NDArray[Any]]()
    while sum(map(len, parts)) < count:
        path = paths[len(parts) * 7 % len(paths)]
        parts.append(resized(stbench.read_video(path), width, height))
    return np.concatenate(parts)[:count]
