"""k-means, assignment and the SVM search, beside scikit-learn."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from configured import default_part
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import balanced_accuracy_score, euclidean_distances
from sklearn.model_selection import GroupKFold
from sklearn.svm import SVC

import stbench
from benchmarks.harness import Row, clip_paths, compared, timed
from stbench.evaluation.protocol import make_targets

SIZES = range(500, 1501, 100)


@cache
def clip_vectors(data: Path, dataset: str) -> list[NDArray[np.uint8]]:
    """Each clip's asym + 3D SIFT vectors, as a run stores them."""
    return [part[1] for part in stbench.FeatureExtractor().transform(clip_paths(data, dataset))]


def plain_nearest(vectors: NDArray[Any], centres: NDArray[Any]) -> NDArray[np.intp]:
    """One matrix product, a few thousand rows at a time so that it stays in the cache."""
    halves = (centres**2).sum(1) / 2
    batches = (vectors[start : start + 2048] for start in range(0, len(vectors), 2048))
    return np.concatenate([(batch @ centres.T - halves).argmax(1) for batch in batches])


def plain_svm(svm: Any, distances: Any, labels: Any, groups: Any, train: Any, test: Any) -> Any:
    """The test clips' labels, after LibSVM's search of `svm`'s grid on precomputed kernels."""
    among, truth = distances[np.ix_(train, train)], labels[train]
    dealer = GroupKFold(min(svm.folds, len(set(groups[train]))))
    folds = list(dealer.split(train, groups=groups[train]))
    merits, predicted = {}, np.empty_like(truth)
    for gamma in np.array(svm.gammas) / among.mean():
        kernel = np.exp(-gamma * among)
        parts = [(a, b, kernel[np.ix_(a, a)], kernel[np.ix_(b, a)]) for a, b in folds]
        for cost in svm.costs:
            for a, b, fitted, held in parts:
                predicted[b] = SVC(C=cost, kernel="precomputed").fit(fitted, truth[a]).predict(held)
            merits[gamma, cost] = balanced_accuracy_score(truth, predicted)
    gamma, cost = max(merits, key=merits.__getitem__)
    best = SVC(C=cost, kernel="precomputed").fit(np.exp(-gamma * among), truth)
    return best.predict(np.exp(-gamma * distances[np.ix_(test, train)]))


@cache
def sample(data: Path) -> NDArray[np.uint8]:
    everything = np.concatenate(clip_vectors(data, "kth") + clip_vectors(data, "weizmann"))
    return everything[np.sort(np.random.default_rng(0).permutation(len(everything))[:100_000])]


def rows(data: Path) -> Iterator[Row]:
    vectors, rng = sample(data), np.random.default_rng(0)
    floats = vectors.astype(np.float32)
    start = floats[rng.choice(len(floats), 1000, replace=False)]
    stbench.KMeans(2).fit(vectors[:99]), stbench.KMeans(2).fit(floats[:99])
    baseline, expected = timed(lambda: KMeans(1000, init=start, n_init=1).fit(floats))
    for kind, given in (("uint8", vectors), ("float32", floats)):
        seconds, found = timed(lambda x=given: stbench.KMeans(1000, init=start).fit(x), 2)  # type: ignore[misc]
        work = f"{len(vectors):,} x 640 {kind}; k = 1000"
        note = f"error differs by {found.inertia_ / expected.inertia_ - 1:+.4%}"
        yield compared(
            "k-means", work, "scikit-learn's Lloyd", "runs", 1 / baseline, 1 / seconds, note
        )

    books = [stbench.KMeans(n, n_init=1, random_state=0).fit(vectors[::3]) for n in SIZES]
    vocabularies = [{"centres": book.cluster_centers_} for book in books]
    pooling = default_part("encoding", "bow").pooling
    seconds, signed = timed(lambda: pooling(vocabularies).encode([(None, vectors)]), 2)
    baseline, words = timed(lambda: [plain_nearest(floats, b["centres"]) for b in vocabularies])
    moved = sum(
        np.abs(np.rint(ours * len(vectors)) - np.bincount(theirs, minlength=len(ours))).sum() / 2
        for ours, theirs in zip(signed, words, strict=True)
    )
    speeds = len(vectors) / baseline, len(vectors) / seconds
    note = f"{moved:.0f} of {len(SIZES) * len(vectors):,} counts differ"
    work = f"{len(vectors):,} vectors, 11 vocabularies"
    yield compared("Assignment", work, "a matrix product each", "vectors", *speeds, note)

    yield _leave_one_out(data, pooling([vocabularies[5]]).encode)


def _leave_one_out(data: Path, sign: Any, baseline_folds: int = 10) -> Row:
    """The shape of UCF Sports, 150 clips in 10 classes with a copy each, from Weizmann's clips."""
    clips, paths = clip_vectors(data, "weizmann"), clip_paths(data, "weizmann")
    chosen = np.arange(150) * 7 % len(clips)
    rng = np.random.default_rng(0)
    halves = [clips[i][rng.random(len(clips[i])) < 0.5] for i in np.tile(chosen, 2)]
    signatures = np.stack([sign([(None, half)])[0] for half in halves])
    labels = np.tile(np.unique([paths[i].parent.name for i in chosen], return_inverse=True)[1], 2)
    groups = np.tile(np.arange(150), 2)
    splits = [(np.flatnonzero(groups != i), np.array([i])) for i in range(150)]
    truth = np.eye(labels.max() + 1, dtype=bool)[labels]
    svm, targets = default_part("classifier", "rbf"), make_targets(truth, groups, False, 0)
    next(svm.score_splits([signatures], targets, splits))
    seconds, _ = timed(lambda: list(svm.score_splits([signatures], targets, splits)))
    distances = euclidean_distances(signatures.astype(float), squared=True)
    baseline, _ = timed(
        lambda: [plain_svm(svm, distances, labels, groups, *s) for s in splits[:baseline_folds]]
    )
    against = "`SVC`, precomputed kernels"
    speeds = baseline_folds / baseline, 150 / seconds
    return compared("SVM search", "150 folds, 300 x 1000, 24 settings", against, "folds", *speeds)
