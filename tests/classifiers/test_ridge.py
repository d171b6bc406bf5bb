import numpy as np
from sklearn import linear_model

from stbench.classifiers.libsvm import NEVER
from stbench.classifiers.ridge import Ridge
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
    assert (found[:, 3] == NEVER).all()


def test_empty_signatures_favour_no_class():
    blank = [np.zeros((5, 3), np.float32)]
    truth = np.eye(2, dtype=bool)[[0, 0, 0, 0, 1]]
    assert not scores(Ridge(100), blank, truth, blank).any()
