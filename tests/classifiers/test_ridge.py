from dataclasses import replace

import numpy as np
import pytest
from configured import default_part
from sklearn import linear_model

from stbench.classifiers.libsvm import NEVER
from stbench.classifiers.ridge import Ridge
from stbench.core.parts import Classifier
from stbench.evaluation.protocol import make_targets


def scores(ridge, train, truth, test):
    targets = make_targets(truth, np.arange(len(truth)), False, 0)
    return ridge.scores(ridge.fit(train, targets), test)


def test_scores_are_scikit_learns_less_the_class_shares():
    rng = np.random.default_rng(0)
    train, test = (rng.normal(1, 1, (count, 50)).astype(np.float32) for count in (30, 8))
    truth = np.eye(4, dtype=bool)[rng.choice(3, 30, p=[0.6, 0.3, 0.1])]
    found = scores(Ridge(10), np.hsplit(train, 2), truth, np.hsplit(test, 2))
    theirs = linear_model.Ridge((train**2).sum(1).mean() / 10).fit(train, truth[:, :3] * 1.0)
    np.testing.assert_allclose(
        found.values[:, :3], theirs.predict(test) - truth[:, :3].mean(0), atol=1e-4
    )
    assert (found.values[:, 3] == NEVER).all()


def test_empty_signatures_favour_no_class():
    blank = [np.zeros((5, 3), np.float32)]
    truth = np.eye(2, dtype=bool)[[0, 0, 0, 0, 1]]
    assert not scores(Ridge(100), blank, truth, blank).values.any()


@pytest.mark.parametrize("width", [5, 200])
def test_leaving_out_by_one_factorisation_equals_fitting_each_fold(width):
    rng = np.random.default_rng(1)
    signatures = [rng.normal(1, 1, (40, width)).astype(np.float32)]
    truth = np.eye(4, dtype=bool)[[3, *rng.choice(3, 39, p=[0.6, 0.3, 0.1])]]
    targets, ridge = make_targets(truth, np.arange(40), False, 0), Ridge(100, True)
    splits = [(np.delete(np.arange(40), [n, n + 20]), np.array([n])) for n in range(20)]
    ours, plain = (
        list(score(ridge, signatures, targets, splits))
        for score in (Ridge.score_splits, Classifier.score_splits)
    )
    np.testing.assert_allclose([s.values for s, _ in ours], [s.values for s, _ in plain], atol=1e-4)


@pytest.mark.parametrize("name", ["ridge", "linear", "rbf"])
def test_large_classes_do_not_crowd_out_small_ones(name):
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.3, (8, 300))

    def clips(labels):
        return [(centres[labels] + rng.normal(size=(len(labels), 300))).astype(np.float32)]

    def small_classes_right(classifier, others):
        labels, tested = np.repeat(range(8), [2] * 3 + [others] * 5), np.repeat(range(3), 200)
        truth = np.eye(8, dtype=bool)[labels]
        return (
            scores(classifier, clips(labels), truth, clips(tested)).values.argmax(1) == tested
        ).mean()

    classifier = default_part("classifier", name)
    among_their_like = small_classes_right(classifier, 2)
    crowded, balanced = (
        small_classes_right(replace(classifier, balanced=b), 8) for b in (False, True)
    )
    assert balanced > max(crowded + 0.05, among_their_like - 0.1)
