"""`stbench run` with a cold cache on all cores, beside the baselines chained on all cores."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
import plain
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row
from benchmarks.learning import plain_nearest, plain_svm
from stbench.config.building import build_dataset
from stbench.config.composing import compose
from stbench.datasets.clips import Dataset
from stbench.evaluation.protocol import VocabularyBlock, vocabulary_blocks


def _plain_vectors(path: Path) -> NDArray[np.float32]:
    video = plain.decode(path)
    points = plain.detect(video, "asym")
    return plain.sift3d(video, points[np.argsort(-points[:, 5])[: 40 * len(video)]])


def _plain_centres(vectors: list[NDArray[Any]], block: VocabularyBlock) -> NDArray[Any]:
    training = np.concatenate([vectors[index] for index in block.training])
    sample = training[np.random.default_rng(0).permutation(len(training))[:100_000]]
    return KMeans(1000, init="random", n_init=1, random_state=0).fit(sample).cluster_centers_


def _plain_run(dataset: Dataset) -> tuple[NDArray[np.float64], float]:
    """At 1,000 words: the seconds for features, for k-means and for the rest; and the accuracy."""
    labels, times = np.array([clip.labels[0] for clip in dataset.clips]), [time.perf_counter()]
    parallel, blocks, folds = joblib.Parallel(-1), vocabulary_blocks(dataset, 3), []
    vectors = parallel(joblib.delayed(_plain_vectors)(clip.path) for clip in dataset.clips)
    times.append(time.perf_counter())
    with threadpool_limits(joblib.cpu_count()):
        vocabularies = [_plain_centres(vectors, block) for block in blocks]
        times.append(time.perf_counter())
        for block, centres in zip(blocks, vocabularies, strict=True):
            counts = [np.bincount(plain_nearest(v, centres), minlength=1000) for v in vectors]
            signatures = counts / np.sum(counts, 1, keepdims=True)
            folds += [(signatures, dataset.folds[number]) for number in block.folds]
    trainings = [(signatures, dataset.training(fold)) for signatures, fold in folds]
    svms = parallel(
        joblib.delayed(plain_svm)(s[t], labels[t], dataset.groups[t]) for s, t in trainings
    )
    predicted = [
        svm.predict(s[list(fold.test)]) for svm, (s, fold) in zip(svms, folds, strict=True)
    ]
    truth = labels[[index for _, fold in folds for index in fold.test]]
    figure = balanced_accuracy_score(truth, np.concatenate(predicted))
    return np.diff([*times, time.perf_counter()]), figure


def _command(*words: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "stbench", *words], check=True, capture_output=True)
    return time.perf_counter() - started


def _run(folder: Path, *overrides: str) -> tuple[float, float]:
    """The seconds and the mean class accuracy. A folder that has been used has a warm cache."""
    seconds = _command("run", *overrides, f"cache_dir={folder}", f"hydra.run.dir={folder / 'run'}")
    return seconds, json.loads((folder / "run/results.json").read_text())["mean_class_accuracy"]


def rows(data: Path) -> Iterator[Row]:
    stage = f"Whole run, {joblib.cpu_count()} cores"
    with TemporaryDirectory() as name:
        folder = Path(name)
        _run(folder / "compiling", "dataset.subjects=3", "vocabulary.sizes=[20]")
        for dataset in ("kth", "weizmann"):
            on = [f"dataset={dataset}", f"dataset.root={data / dataset}"]
            on += ["dataset.allow_partial=true"]
            clips = build_dataset(compose(on).settings)
            parts, expected = _plain_run(clips)
            seconds, figure = _run(folder / dataset, *on, "vocabulary=quick")
            warm, _ = _run(folder / dataset, *on, "vocabulary=quick")
            work = f"{len(clips.clips)} clips of {dataset}, asym"
            note = f"{parts.sum():.0f} s against {seconds:.1f} s; a warm rerun {warm:.1f} s"
            if not clips.partial:
                note += f"; accuracy {expected:.1%} against {figure:.1%}"
            yield _row(
                stage, f"{work}, `quick`", "the baselines chained", parts.sum(), seconds, note
            )

        # 1,000 words is the mean of the paper's 11 sizes, which have 10 restarts each.
        estimate = float(parts @ (1, 110, 11))
        seconds, _ = _run(folder / "paper", *on)
        alone, _ = _run(folder / "alone", *on, "n_jobs=1")
        for baseline, theirs in (
            ("the same, 1 of 110 k-means timed", estimate),
            ("`n_jobs=1`", alone),
        ):
            note = f"{theirs:.0f} s against {seconds:.0f} s"
            yield _row(stage, f"{work}, `paper`", baseline, theirs, seconds, note)
    print(f"\n`stbench --help` takes {min(_command('--help') for _ in range(5)):.2f} s.")


def _row(stage: str, work: str, baseline: str, theirs: float, ours: float, note: str) -> Row:
    return Row(stage, work, baseline, "runs", 1 / theirs, 1 / ours, note)
