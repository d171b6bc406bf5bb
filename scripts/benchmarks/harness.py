"""What the benchmark's sections share: inputs, the clock and the rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

import stbench
from stbench.kernels import simd
from stbench.kernels.compiled import kernel

T = TypeVar("T")

_MANY, _MORE = 8 * simd.LANES, 4 * simd.LANES  # twelve registers of independent sums


@dataclass(frozen=True)
class Row:
    """Both speeds are in `unit` a second."""

    stage: str
    work: str
    baseline: str
    unit: str
    baseline_speed: float
    speed: float
    note: str = ""

    def __str__(self) -> str:
        speeds = [f"{_figure(s)} {self.unit}/s" for s in (self.baseline_speed, self.speed)]
        ratio = f"**{self.speed / self.baseline_speed:.1f}x**"
        cells = [self.stage, self.work, self.baseline, *speeds, ratio, self.note]
        return f"| {' | '.join(cells)} |"


HEADER = "| Stage | Input | Baseline | Its speed | stbench | Ratio | Notes |\n" + "|---" * 7 + "|"


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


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


@kernel
def _multiply_add(values: NDArray[np.float32], rounds: int) -> None:
    many, more = simd.load(values, 0, _MANY), simd.load(values, _MANY, _MORE)
    for _ in range(rounds):
        many, more = simd.fma(many, values[0], values[1]), simd.fma(more, values[0], values[1])
    simd.store(values, 0, many)
    simd.store(values, _MANY, more)


@cache
def multiply_add_rate() -> float:
    """float32 multiply-adds a second on one core, with nothing but registers."""
    rounds = 50_000_000
    seconds, _ = timed(lambda: _multiply_add(np.full(_MANY + _MORE, 0.5, np.float32), rounds), 3)
    return (_MANY + _MORE) * rounds / seconds


def share_of_peak(multiply_adds: float, seconds: float) -> str:
    return f"{multiply_adds / seconds / multiply_add_rate():.0%} of peak"
