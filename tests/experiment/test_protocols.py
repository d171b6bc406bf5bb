"""Other protocols, densities, mirroring, and the choices that the 2012 paper leaves open."""

from collections import Counter

import numpy as np
import pytest
from configured import experiment_of, extraction_of, method_of
from movers import mover, on
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

import stbench
from stbench.classifiers.rescaled import Rescaled
from stbench.classifiers.ridge import Ridge
from stbench.core.points import make_points
from stbench.datasets import puppets
from stbench.evaluation.protocol import make_targets, vocabulary_blocks
from stbench.experiment.stages import with_stages
from stbench.pipeline.positions import about_actor


@pytest.mark.parametrize(
    ("settings", "folds", "a_class"),
    [
        ("protocol=kfold protocol.folds=2", 2, 4),
        ("protocol=splits protocol.repeats=5 protocol.folds=4", 5, 6),
        ("protocol=shots protocol.shots=2 protocol.repeats=7", 7, 2),
    ],
)
def test_protocols_keep_groups_apart_also_in_their_vocabularies(movers, settings, folds, a_class):
    dataset = with_stages(
        experiment_of(*on(movers), *settings.split()), lambda stages: stages.dataset
    )
    assert len(dataset.folds) == folds
    assert {index for fold in dataset.folds for index in fold.test} == set(range(24))
    for block in vocabulary_blocks(dataset, 3):
        (fold,) = (dataset.folds[number] for number in block.folds)
        assert block.training.tolist() == dataset.training(fold).tolist()
        assert not set(dataset.groups[block.training]) & set(dataset.groups[list(fold.test)])
        assert set(Counter(dataset.clips[i].labels for i in block.training).values()) == {a_class}


@pytest.mark.parametrize(
    "detector", ["harris", "hessian", "klt", "cuboids", "asym", "dense", "dog", "moving"]
)
def test_every_detector_reaches_the_density(detector):
    (channel,) = method_of(f"detector={detector}", "flow=dis", "density=0.2").channels
    assert len(extraction_of(mover("down", 0, (30, 60, 80))).points(channel.detector)) == 6


def test_dense_is_its_whole_grid():
    points = stbench.detect(np.zeros((60, 120, 180)), "dense", sigmas=[2], taus=[2])
    assert len(points) == 10 * 20 * 30


def test_sgsh_divides_the_joined_counts_by_their_one_sum(movers):
    model = stbench.train(*on(movers), "method=sh", "flow=dis").trained
    batches = list(extraction_of(mover("down", 30)).features(model.method.channels))
    total = sum(len(vectors) for _, (_, vectors) in batches)
    local, whole = (total * own for own in model.signatures(batches))
    np.testing.assert_allclose(np.r_[local, whole], np.r_[local, whole].round(), atol=1e-3)
    assert (local.sum(), whole.sum()) == pytest.approx((total - 23, 23))


def test_rescaling_is_scikit_learns():
    train, test = np.split(np.random.default_rng(0).random((30, 6), np.float32), [20])
    targets = make_targets(np.eye(2, dtype=bool)[[0, 1] * 10], np.arange(20), False, 0)
    scaler, ours = (
        make_pipeline(FunctionTransformer(np.sqrt), MinMaxScaler()).fit(train),
        Rescaled(Ridge(10), True, True),
    )
    expected = Ridge(10).scores(
        Ridge(10).fit([scaler.transform(train)], targets), [scaler.transform(test)]
    )
    np.testing.assert_allclose(ours.scores(ours.fit([train], targets), [test]), expected, atol=1e-4)


def puppet(seed, action, facing):
    rng = np.random.default_rng(seed)
    frames = puppets.record([(action, 30)], puppets.Subject.drawn(rng), (72, 96), rng)
    return np.array(list(frames))[..., ::facing]


def test_mirror_images_are_used_unless_classes_differ_by_left_and_right():
    def trained(**classes):
        rows = [
            {"path": puppet([n, len(label)], *how), "label": label, "group": n}
            for n in range(3)
            for label, how in classes.items()
        ]
        return stbench.train("method=best", "n_jobs=1", dataset=rows)

    new, others = [puppet(9, "boxing", side) for side in (-1, 1)], {"up": ("handwaving", 1)}
    sided = trained(left=("boxing", -1), right=("boxing", 1), **others)
    assert sided.predict(new, n_jobs=1).tolist() == ["left", "right"]
    either = trained(boxing=("boxing", 1), run=("running", 1), **others)
    assert either.predict(new, n_jobs=1).tolist() == ["boxing"] * 2
    assert ["left and right" in repr(model) for model in (sided, either)] == [True, False]


def test_one_clip_a_class_shows_that_direction_matters(real_data):
    videos = {
        a: stbench.read_video(next(real_data.glob(f"weizmann/**/eli_{a}.avi")))
        for a in ("walk", "run", "side", "jack")
    }
    rows = [{"path": video, "label": action} for action, video in videos.items()]
    turned = [
        {"path": video[..., ::-1], "label": f"{a} back"}
        for a, video in videos.items()
        if a != "jack"
    ]
    notes = [
        repr(stbench.train("method=best", "n_jobs=1", dataset=own)) for own in (rows, rows + turned)
    ]
    assert ["left and right" in own for own in notes] == [False, True]


def test_positions_about_the_actor_leave_out_its_place_and_size():
    t, y, x = np.random.default_rng(0).integers(0, 20, (3, 500))
    near, far = (
        about_actor(make_points(t, zoom * y + shift, zoom * x, 2, 2, 1), (20, 99, 99))
        for zoom, shift in ((1, 0), (3, 30))
    )
    np.testing.assert_allclose(near, far, atol=1e-5)
    assert (near[:, 1:].mean(), near[:, 1:].std()) == pytest.approx((0.5, 0.5), abs=0.02)
