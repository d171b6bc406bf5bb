import numpy as np
import pytest
from sklearn.metrics import average_precision_score, balanced_accuracy_score, precision_recall_curve

from stbench.evaluation import metrics


@pytest.mark.parametrize("seed", range(4))
def test_figures_equal_scikit_learns_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    weights, scores = rng.integers(1, 4, 60).astype(float), rng.random((60, 4)).round(1)
    several, labels = rng.random((60, 4)) < 0.3, rng.integers(0, 4, 60)
    expected = average_precision_score(several, scores, average=None, sample_weight=weights)
    np.testing.assert_allclose(metrics.average_precisions(several, scores, weights), expected)
    truth = metrics.truth_table(labels[:, None].tolist(), 5)  # the fifth class has no clip
    found = metrics.over_classes(metrics.class_accuracies(truth, scores.argmax(1), weights))
    expected = balanced_accuracy_score(labels, scores.argmax(1), sample_weight=weights)
    assert found == pytest.approx(expected)


def test_the_top_class_may_be_any_of_the_labels():
    truth = metrics.truth_table([[0, 1], [2], [1]], 3)
    assert metrics.accuracy(truth, np.array([1, 0, 1]), np.ones(3)) == pytest.approx(2 / 3)


@pytest.mark.parametrize("seed", range(4))
def test_eleven_point_precision_follows_scikit_learns_curve(seed):
    rng = np.random.default_rng(seed)
    weights, scores = rng.integers(0, 4, 60).astype(float), rng.random((60, 1)).round(1)
    truth = rng.random((60, 1)) < scores / 2
    curve = precision_recall_curve(truth, scores, sample_weight=weights)
    precision, recall = curve[0][:-1], curve[1][:-1]
    expected = np.mean([precision[recall >= n / 10].max() for n in range(11)])
    assert metrics.eleven_point_precisions(truth, scores, weights) == pytest.approx([expected])
