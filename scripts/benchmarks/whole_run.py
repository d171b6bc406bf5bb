"""`stbench run` with a cold cache on all cores, beside the baselines chained on all cores."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
import plain
from configured import default_part
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import balanced_accuracy_score, euclidean_distances
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, figure, ratio
from benchmarks.learning import plain_nearest, plain_svm
from benchmarks.processes import command_seconds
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
            distances = euclidean_distances(signatures, squared=True)
            folds += [(distances, dataset.folds[number]) for number in block.folds]
    search, svm = joblib.delayed(plain_svm), default_part("classifier", "rbf")
    predicted = parallel(
        search(svm, distances, labels, dataset.groups, dataset.training(fold), list(fold.test))
        for distances, fold in folds
    )
    truth = labels[[index for _, fold in folds for index in fold.test]]
    accuracy = balanced_accuracy_score(truth, np.concatenate(predicted))
    return np.diff([*times, time.perf_counter()]), accuracy


def _run(folder: Path, *overrides: str) -> tuple[float, float]:
    """The seconds and the mean class accuracy. A folder that has been used has a warm cache."""
    places = f"cache_dir={folder}", f"hydra.run.dir={folder / 'run'}"
    seconds = command_seconds("run", *overrides, *places)
    return seconds, json.loads((folder / "run/results.json").read_text())["mean_class_accuracy"]


def rows(data: Path) -> Iterator[Row]:
    on = ["dataset=weizmann", f"dataset.root={data / 'weizmann'}"]
    parts, expected = _plain_run(build_dataset(compose(on).settings))
    with TemporaryDirectory() as name:
        _run(Path(name, "compiling"), "dataset.subjects=3", "vocabulary.sizes=[20]")
        # 1,000 words is the mean of the paper's 11 sizes, which have 10 restarts each.
        for vocabulary, baseline in (("quick", parts.sum()), ("paper", sum(parts * (1, 110, 11)))):
            (seconds, accuracy), (warm, _) = (
                _run(Path(name, vocabulary), *on, f"vocabulary={vocabulary}") for _ in range(2)
            )
            yield {
                "Vocabulary": f"`{vocabulary}`",
                "Baseline, s": figure(baseline),
                "stbench, s": figure(seconds),
                "Ratio": ratio(baseline / seconds),
                "Warm rerun, s": figure(warm),
                "Baseline's accuracy": f"{expected:.1%}" if vocabulary == "quick" else "",
                "stbench's accuracy": f"{accuracy:.1%}",
            }
