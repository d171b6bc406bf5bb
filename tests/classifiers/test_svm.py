import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import chi2_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from stbench.classifiers.libsvm import NEVER, fit_svm, svm_scores
from stbench.classifiers.search import held_out_scores
from stbench.classifiers.svm import ChiSquaredSvm, LinearSvm, RbfSvm
from stbench.core.folds import deal_folds
from stbench.core.parts import Targets


def histograms(classes, count=120, seed=0, size=37):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    counts = rng.gamma(4, size=(classes, size))[labels] * rng.gamma(1.2, size=(count, size))
    return (
        (counts / counts.sum(1)[:, None]).astype("f4"),
        labels,
        np.eye(classes, dtype=bool)[labels],
    )


def accuracy(truth, scores):
    return np.mean(truth.argmax(1) == scores.argmax(1))


def libsvm(cost, pairwise):
    svm = SVC(C=cost, kernel="precomputed")
    return svm if pairwise else OneVsRestClassifier(svm)


@pytest.mark.parametrize("pairwise", [True, False])
def test_the_search_solves_what_libsvm_solves(pairwise):
    signatures, labels, truth = histograms(5)
    gram, folds, costs = rbf_kernel(signatures, gamma=15), np.arange(120) // 5 % 4, (30, 0.5, 3)
    for cost, found in zip(
        costs, held_out_scores(gram, truth, folds, costs, pairwise), strict=True
    ):
        expected = cross_val_predict(
            libsvm(cost, pairwise),
            gram,
            labels,
            cv=PredefinedSplit(folds),
            method="decision_function",
        )
        assert np.mean(np.abs(found - expected) < 0.01) > 0.99  # a vote on the fence may differ


@pytest.mark.parametrize(("classes", "pairwise"), [(3, True), (6, True), (4, False)])
def test_stored_svms_score_as_libsvm_does(classes, pairwise):
    signatures, labels, truth = histograms(classes)
    gram = rbf_kernel(signatures.astype(float), gamma=15)
    fitted = fit_svm(gram[:80, :80], truth[:80], 10, pairwise)
    expected = (
        libsvm(10, pairwise).fit(gram[:80, :80], labels[:80]).decision_function(gram[80:, :80])
    )
    np.testing.assert_allclose(svm_scores(fitted, gram[80:, fitted["support"]]).values, expected)


@pytest.mark.parametrize("pairwise", [True, False])
def test_two_classes_are_the_right_way_round_and_an_absent_class_never_wins(pairwise):
    signatures, labels, _ = histograms(2)
    gram, truth = rbf_kernel(signatures, gamma=15), np.eye(3, dtype=bool)[2 * labels]
    fitted = fit_svm(gram, truth, 1000, pairwise)
    scores = svm_scores(fitted, gram[:, fitted["support"]]).values
    np.testing.assert_array_equal(scores.argmax(1), 2 * labels)
    assert (scores[:, 1] == NEVER).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_chosen_parameters_are_the_best_of_a_grid_search(seed):
    signatures, labels, truth = histograms(4, seed=seed)
    svm, groups = RbfSvm((0.3, 3, 100), 5, (0.1, 1, 8)), np.arange(120) // 8
    fitted = svm.fit([signatures], Targets(truth, groups, False, accuracy, 0))
    gammas = np.array(svm.gammas) / pdist(signatures, "sqeuclidean").mean()
    folds = PredefinedSplit(deal_folds(truth, groups, 5, 0))
    search = GridSearchCV(SVC(break_ties=True), {"C": svm.costs, "gamma": gammas}, cv=folds)
    results = search.fit(signatures, labels).cv_results_
    chosen = [p == pytest.approx(svm.parameters(fitted), rel=1e-4) for p in results["params"]]
    assert results["mean_test_score"][chosen] == pytest.approx([search.best_score_])
    assert np.ptp(results["mean_test_score"]) > 0.05


def last_scores(svm, channels, truth):
    """The scores of the clips from 80 on, which must be the same by both ways to get them."""
    targets, split = (
        Targets(truth, np.arange(120), False, accuracy, 0),
        np.split(np.arange(120), [80]),
    )
    fitted = svm.fit([channel[:80] for channel in channels], targets.of(split[0]))
    ((shared, _),) = svm.score_splits(channels, targets, [split])
    np.testing.assert_allclose(svm.scores(fitted, [c[80:] for c in channels]), shared, atol=1e-6)
    return shared.values


def test_chi_squared_divides_each_channel_by_its_mean_distance():
    (a, labels, truth), (b, _, _) = histograms(3), histograms(3, seed=1, size=200)
    distances = [-np.log(chi2_kernel(channel.astype(float))) for channel in (a, 5 * b)]
    gram = np.exp(-sum(d / (d[:80, :80].sum() / 80 / 79) for d in distances) / 2)
    expected = libsvm(10, True).fit(gram[:80, :80], labels[:80]).decision_function(gram[80:, :80])
    svm = ChiSquaredSvm((10,), 5, (1,))
    np.testing.assert_allclose(last_scores(svm, [a, 5 * b], truth), expected, atol=5e-3)


def test_the_linear_svm_is_libsvms_on_scaled_signatures():
    signatures, labels, truth = histograms(3)
    scaled = signatures / np.sqrt((signatures[:80] ** 2).sum(1).mean())
    expected = OneVsRestClassifier(SVC(C=10, kernel="linear")).fit(scaled[:80], labels[:80])
    svm, channels = LinearSvm((10,), 5), [signatures[:, :9], signatures[:, 9:]]
    found = last_scores(svm, channels, truth)
    np.testing.assert_allclose(found, expected.decision_function(scaled[80:]), atol=5e-3)


def test_folds_keep_groups_whole_and_spread_the_classes():
    _, labels, truth = histograms(4, count=80)
    groups = np.arange(80) % 40
    folds = deal_folds(truth, groups, 5, 1)
    np.testing.assert_array_equal(folds[:40], folds[40:])
    assert all(np.bincount(labels[folds == fold]).tolist() == [4] * 4 for fold in range(5))
