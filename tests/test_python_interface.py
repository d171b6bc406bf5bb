import numpy as np
import pytest
from movers import ACTIONS, mover
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import stbench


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
