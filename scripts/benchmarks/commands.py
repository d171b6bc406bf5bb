"""Every command and estimator, on a small input and a large one."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import stbench
from benchmarks.harness import Row, clip_paths, figure, joined_clips, timed
from benchmarks.processes import command_seconds
from stbench.classifiers.ridge import Ridge
from stbench.evaluation.protocol import make_targets
from stbench.video import write_video


def _commands(folder: Path, clips: Path, video: Path) -> dict[str, float]:
    own = [
        "dataset=folder",
        f"dataset.root={clips}",
        "vocabulary.sizes=[100]",
        "vocabulary.restarts=1",
    ]
    runs, model = folder / "runs", folder / "model"
    commands: dict[str, list[object]] = {
        "data check": ["data", "check", "folder", own[1]],
        "run": ["run", *own, "-o", runs / "first"],
        "run --from": ["run", "--from", runs / "first", "classifier=chi2", "-o", runs / "second"],
        "tables": ["tables", runs],
        "compare": ["compare", runs],
        "report": ["report", runs, "-o", folder / "report.html"],
        "train method=best": ["train", "-o", model, *own, "method=best"],
        "predict, all clips": ["predict", model, clips],
        "predict, one video": ["predict", model, video],
        "timeline": ["timeline", model, video],
        "extract": ["extract", video, "-o", folder],
        "show": ["show", video, "-o", folder / "points.png"],
        "repeatability": ["repeatability", video, "-o", folder / "repeated"],
        "cache clear": ["cache", "clear"],
    }
    cache = folder / "cache"
    return {
        f"`{name}`": command_seconds(*words, STBENCH_CACHE=cache)
        for name, words in commands.items()
    }


def _estimators(clips: Path) -> dict[str, float]:
    paths = sorted(clips.rglob("*.avi"))
    labels, seconds = [path.parent.name for path in paths], {}

    def clocked(name: str, work: Callable[[], Any]) -> Any:
        started, result = time.perf_counter(), work()
        seconds[f"`{name}`"] = time.perf_counter() - started
        return result

    features = clocked("FeatureExtractor", lambda: stbench.FeatureExtractor().transform(paths))
    rows = clocked(
        "FeatureEncoder", lambda: stbench.FeatureEncoder(size=100).fit_transform(features)
    )
    clocked("SvmClassifier", lambda: stbench.SvmClassifier().fit(rows, labels).predict(rows))
    with TemporaryDirectory() as cache:
        whole = stbench.ActionClassifier("best", options={"cache_dir": cache})
        clocked("ActionClassifier.fit", lambda: whole.fit(paths, labels))
    return seconds


def _leaving_one_out() -> Iterator[Row]:
    for count in (100, 1000):
        rng, clips = np.random.default_rng(0), np.arange(count)
        signatures = [rng.standard_normal((count, 16_384), np.float32)]
        targets = make_targets(np.eye(10, dtype=bool)[clips % 10], clips, False, 0)
        splits = [(np.delete(clips, n), clips[n : n + 1]) for n in clips]
        scored = partial(Ridge(100, True).score_splits, signatures, targets)
        once, _ = timed(lambda: list(scored(splits)), 2)  # noqa: B023
        yield {
            "Leave one out with `ridge`": f"{count:,} random signatures",
            "Seconds": figure(once),
        }


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        few, long = Path(name, "few"), Path(name, "long.mp4")
        for path in clip_paths(data, "weizmann"):
            if path.parent.name in ("bend", "walk") and path.name < "f":
                write_video(few / path.parent.name / path.name, stbench.read_video(path))
        write_video(long, joined_clips(data, "ucf_sports", 500, 640, 480))
        inputs = (few, next(few.rglob("*.avi"))), (data / "ut_interaction", long)
        columns = [
            _commands(Path(name, str(n)), *own) | _estimators(own[0])
            for n, own in enumerate((inputs[0], *inputs))
        ]
    for work in columns[0]:  # the first round compiles
        yield {
            "Work": work,
            "Small, s": figure(columns[1][work]),
            "Large, s": figure(columns[2][work]),
        }
    yield from _leaving_one_out()
