"""The parts of docs/beyond.md, beside tests/plain_beyond.py."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import plain_beyond
from configured import default_part, extraction_of, method_of
from sklearn import linear_model
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import stbench
from benchmarks.harness import Row, clip_paths, compared, joined_clips, timed
from stbench.core.footage import Stretch, as_floats
from stbench.core.parts import Features
from stbench.core.points import Points
from stbench.evaluation.protocol import make_targets
from stbench.video import open_video

FRAMES = 100
WORK = f"180x144, {FRAMES} frames"
PLAIN = "`plain_beyond`"


def _row(
    stage: str,
    work: str,
    name: str,
    unit: str,
    count: int,
    baseline: Callable[[], Any],
    ours: Callable[[], Any],
    note: str = "",
) -> Row:
    speeds = count / timed(baseline)[0], count / timed(ours, 3)[0]
    return compared(stage, work, name, unit, *speeds, note)


def _plain_cells(name: str, part: Any, video: Any, flow: Any, points: Points) -> Any:
    fields = plain_beyond.field_votes(name.removeprefix("track_"), video, flow, part.bins)
    layout = part.width, part.duration, part.cells, part.steps, part.block, part.norm
    return plain_beyond.cell_histograms(fields, points, *layout, flow if part.track else None)


def _features(data: Path) -> Iterator[Row]:
    video = joined_clips(data, "weizmann", FRAMES, 180, 144)
    floats, flow = as_floats(video), default_part("flow", "fine")(Stretch(video))
    given, without = (lambda _: flow), "flow left out"
    steady = replace(default_part("flow", "fine_steady"), flow=given)
    for stage, baseline, ours in (
        (
            "dense",
            partial(plain_beyond.dense, video.shape, 3),
            partial(stbench.detect, video, "dense", budget=None),
        ),
        (
            "moving",
            partial(plain_beyond.motion_weights, floats, flow),
            partial(stbench.detect, video, "moving", flow=given),
        ),
        (
            "camera compensation",
            partial(plain_beyond.steadied, flow),
            partial(steady, Stretch(video)),
        ),
    ):
        yield _row(
            stage, WORK, PLAIN, "frames", FRAMES, baseline, ours, without * (stage != "dense")
        )

    points = stbench.detect(video, "dense")
    for name in ("hog", "hof", "hoghof", "mbh", "track_mbh", "hog3d", "cuboid"):
        part = default_part("descriptor", name)
        flows = {key: given for key in ("flow", "track") if getattr(part, key, None)}
        if name in ("hog3d", "cuboid"):
            baseline = partial(getattr(plain_beyond, name), floats, points)
        else:
            baseline = partial(_plain_cells, name, part, floats, flow, points)
        ours = partial(stbench.describe, video, points, name, **flows)
        yield _row(name, WORK, PLAIN, "points", len(points), baseline, ours, without * bool(flows))


def _extract(path: Path, channels: Any) -> list[tuple[int, Features]]:
    return list(extraction_of(open_video(path)).features(channels))


def _plain_mixture(vectors: Any) -> tuple[Any, Any]:
    pca = PCA(64, whiten=True).fit(vectors)
    mixture = GaussianMixture(
        64,
        covariance_type="diag",
        tol=0.064,
        reg_covar=0.01,
        init_params="random_from_data",
        random_state=0,
    )
    return pca, mixture.fit(pca.transform(vectors))


def _learning(features: Features) -> Iterator[Row]:
    fisher, grid = (default_part("encoding", name) for name in ("fisher", "fisher_grid"))
    (positions, vectors), count = features, len(features[1])
    floats, work = vectors.astype(np.float32), f"{count:,} x {vectors.shape[1]}, 64 Gaussians"
    theirs, (pca, mixture) = timed(partial(_plain_mixture, floats))
    ours, vocabulary = timed(lambda: next(fisher.learn(features, [(64, 0)])), 2)
    yield compared("PCA and mixture", work, "scikit-learn", "vectors", count / theirs, count / ours)

    def plain_cells(grids: Any) -> None:
        reduced = pca.transform(floats)
        for cells in grids:
            numbers = np.ravel_multi_index((positions * cells).astype(int).T, cells, "clip")
            for number in np.unique(numbers):
                plain_beyond.fisher(reduced[numbers == number], mixture)

    for stage, encoder, grids in (
        ("fisher", fisher, [(1, 1, 1)]),
        ("fisher_grid", grid, grid.grids),
    ):
        sign = partial(encoder.pooling([vocabulary]).encode, [features])
        yield _row(stage, work, PLAIN, "vectors", count, partial(plain_cells, grids), sign)


def _ridge() -> Row:
    ridge, rng = default_part("classifier", "ridge"), np.random.default_rng(0)
    signatures, truth = (
        rng.normal(size=(100, 32_256)).astype(np.float32),
        np.eye(10, dtype=bool)[np.arange(100) % 10],
    )
    folds = [np.delete(np.arange(100), left_out) for left_out in range(100)]

    def ours() -> None:
        splits = [(fold, np.array([left_out])) for left_out, fold in enumerate(folds)]
        list(
            ridge.score_splits([signatures], make_targets(truth, np.arange(100), False, 0), splits)
        )

    theirs = partial(linear_model.RidgeCV([1.0]).fit, signatures, truth.astype(np.float32))
    return _row("ridge", "100 x 32,256, leave one out", "`RidgeCV`", "folds", 100, theirs, ours)


def rows(data: Path) -> Iterator[Row]:
    yield from _features(data)
    channels = method_of("method=best").channels
    extracted = [item for p in clip_paths(data, "weizmann")[::6] for item in _extract(p, channels)]
    positions, vectors = zip(*(part for index, part in extracted if index == 0), strict=True)
    yield from _learning((np.concatenate(positions), np.concatenate(vectors)))
    yield _ridge()
