import numpy as np
import pytest
from configured import method_of
from movers import ACTIONS, mover, on, run
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import stbench
from stbench.api.arrays import named_part


@pytest.mark.parametrize(
    ("encoder", "classifier"),
    [(stbench.FeatureEncoder("bow", 12), "rbf"), (stbench.FeatureEncoder("fisher", 2), "linear")],
)
def test_a_pipeline_cross_validates_on_paths(movers, encoder, classifier):
    paths = sorted(movers.parent.glob("*/*.avi"))
    extractor = stbench.FeatureExtractor(detector_options={"sigmas": [2], "taus": [2]})
    pipeline = make_pipeline(extractor, encoder, stbench.SvmClassifier(classifier))
    labels, groups = [p.parent.name for p in paths], [p.name[:2] for p in paths]
    assert (
        cross_val_score(pipeline, paths, labels, groups=groups, cv=LeaveOneGroupOut()).mean() > 0.85
    )
    videos = [*(mover(action, 50) for action in ACTIONS), np.zeros((5, 20, 20))]
    assert tuple(pipeline.fit(paths, labels).predict(videos))[:3] == ACTIONS


@parametrize_with_checks([stbench.KMeans(3, n_init=2), stbench.SvmClassifier()])
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: stbench.detect(np.zeros((5, 9, 9, 3), np.uint8)), "grey"),
        (lambda: stbench.detect(np.full((5, 9, 9), 200.0)), r"\[0, 1\]"),
        (lambda: stbench.detect(np.full((5, 9, 9), np.nan)), r"\[0, 1\]"),
        (lambda: stbench.detect(np.zeros((5, 9, 9)), "sobel"), "asym"),
        (lambda: stbench.detect(np.zeros((5, 9, 9)), treshold=1), "threshold"),
        (lambda: stbench.describe(np.zeros((5, 9, 9)), [[5, 0, 0, 2, 2]]), "outside"),
        (lambda: stbench.describe(np.zeros((5, 9, 9)), [[1, 0, 0, 0, 2]]), "sigma"),
        (lambda: stbench.describe(np.zeros((5, 9, 9)), [[1, 2, 3]]), "columns"),
    ],
)
def test_bad_arguments_name_their_cause(call, words):
    with pytest.raises(stbench.StbenchError, match=words):
        call()


@pytest.mark.parametrize(
    ("group", "name", "options", "overrides"),
    [
        ("detector", "harris", {"k": 0.001, "sigmas": [3]}, "detector.k=0.001 scales.sigmas=[3]"),
        ("detector", "moving", {"flow": "dis"}, "flow=dis"),
        (
            "descriptor",
            "track_mbh",
            {"flow": "dis_steady", "cells": 3},
            "flow=dis_steady descriptor.cells=3",
        ),
    ],
)
def test_python_and_the_command_line_build_equal_parts(group, name, options, overrides):
    (channel,) = method_of(f"{group}={name}", *overrides.split()).channels
    assert named_part(group, name, options) == getattr(channel, group)


def test_the_estimators_put_pca_in_front_of_cuboids():
    features = stbench.FeatureExtractor("dense", "cuboid").transform([mover("down", 0)])
    encoder = stbench.FeatureEncoder("bow", 5).fit(features)
    assert encoder.encoder_ == method_of("descriptor=cuboid").channels[0].encoder
    assert encoder.vocabulary_["centres"].shape == (5, 100)


@pytest.mark.parametrize("change", [lambda v: v * 1e17, lambda v: v * np.nan, lambda v: v[:, 1:]])
@pytest.mark.parametrize("encoding", ["bow", "fisher"])
def test_vectors_that_a_kernel_cannot_take_are_refused(encoding, change):
    positions, vectors = np.hsplit(np.random.default_rng(0).random((60, 11), np.float32), [3])
    for fitted, given in [
        (
            stbench.FeatureEncoder(encoding, 2).fit([(positions, vectors)]),
            [(positions, change(vectors))],
        ),
        (stbench.KMeans(2).fit(vectors), change(vectors)),
    ]:
        with pytest.raises(stbench.StbenchError):
            getattr(fitted, "predict", fitted.transform)(given)


def test_a_whole_method_is_a_classifier_of_arrays_with_any_labels():
    videos = [mover(action, seed) for seed in range(4) for action in ACTIONS]
    classifier = stbench.ActionClassifier("best", n_jobs=1).set_params(detector__budget=20, C=10)
    fitted = clone(classifier).fit(videos, [10, 2, 1] * 4, np.arange(12) // 3)
    method = fitted.model_.trained.method
    assert (method.channels[0].detector.budget, method.classifier.cost) == (20, 10)
    new = [np.stack([mover(action, 9)] * 3, -1) / 255 for action in ACTIONS]
    assert fitted.predict(new).tolist() == [10, 2, 1]
    shares = fitted.predict_proba(new)
    assert shares.argmax(1).tolist() == [2, 1, 0] and shares.sum(1) == pytest.approx(1)


def test_a_result_is_a_table_in_a_notebook_and_the_same_as_the_commands(movers, tmp_path):
    result = stbench.run(*on(movers), detector="klt", detector__budget=3, output=tmp_path / "a")
    record = run(tmp_path / "b", *on(movers), "detector=klt", "detector.budget=3")
    assert (result.sizes, result.departures) == (record["sizes"], record["departures"])
    assert f"<b>{100 * result.mean_class_accuracy:.1f}</b>" in result._repr_html_()


def test_a_closure_is_cached_by_the_values_that_it_holds(movers, tmp_path):
    def saliency(gain):
        return lambda blurred, sigma, tau: gain * np.gradient(blurred, axis=0) ** 2

    runs = [
        stbench.run(
            *on(movers),
            "n_jobs=2",
            "detector.threshold=1e-4",
            detector=saliency(gain),
            output=tmp_path / str(n),
        )
        for n, gain in enumerate((1, 1000, 1))
    ]
    assert runs[0].points_per_frame == runs[2].points_per_frame < runs[1].points_per_frame
    assert runs[0].outside_code == runs[2].outside_code != runs[1].outside_code


def test_a_descriptor_gets_the_patch_around_each_point():
    t, y, x = np.indices((40, 50, 60))
    ramp = (t + 2 * y + 3 * x) / 400  # which smoothing leaves as it is
    options = {"width": 6, "duration": 3, "samples": 3}
    found = stbench.describe(ramp, [[20, 25, 30, 2, 2]], lambda p: p.reshape(len(p), -1), **options)
    np.testing.assert_allclose(found[0], ramp[18:23:2, 21:30:4, 26:35:4].ravel(), atol=1e-5)


def test_a_pipeline_of_scikit_learns_is_stored_without_a_pickle(movers, tmp_path):
    model = stbench.train(
        *on(movers), classifier=make_pipeline(StandardScaler(), ExtraTreesClassifier(20))
    )
    model.save(tmp_path / "m")
    videos = [mover(action, 8) for action in ACTIONS]
    loaded = stbench.load_model(tmp_path / "m")
    assert tuple(loaded.predict(videos, n_jobs=1)) == ACTIONS
    assert (loaded.predict_proba(videos, n_jobs=1) == model.predict_proba(videos, n_jobs=1)).all()


class Forgetful:
    def learn(self, vectors, size, seed):
        return {}


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"detector": lambda blurred: blurred}, "function of .blurred, sigma, tau."),
        ({"descriptor": lambda patches: patches}, "a row of numbers for each patch"),
        ({"descriptor": lambda patches: patches[:, 0, 0] * np.nan}, "NaN"),
        ({"encoding": Forgetful()}, "lacks the method encode"),
        ({"classifier": StandardScaler()}, "lacks the method predict"),
        ({"classifier": ExtraTreesClassifier(-1)}, "n_estimators"),
        ({"dataset": [{"path": "a.avi"}]}, "path, label"),
    ],
)
def test_a_part_that_lacks_something_is_told_what(movers, tmp_path, part, words):
    with pytest.raises(stbench.StbenchError, match=words):
        stbench.run(*([] if "dataset" in part else on(movers)), output=tmp_path, **part)
