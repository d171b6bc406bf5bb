import numpy as np
import pytest
from records import make_record
from scipy import special, stats
from simulated import MASSES, NODES, estimate

from stbench.evaluation.run import Run
from stbench.evaluation.statistics import difference, effective_size, holm

TRIALS = 600


@pytest.mark.parametrize(
    ("subjects", "clips", "logit", "spread"),
    [(9, 10, 2, 0), (9, 10, 2, 1), (9, 24, 1, 1), (9, 10, 4.5, 1), (9, 24, 3, 0.7), (60, 1, 1, 0)],
)
def test_intervals_cover_the_true_accuracy(subjects, clips, logit, spread):
    """Subjects differ in difficulty. At a logit of 4.5, a quarter of the trials score 100%."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(subjects), clips)
    truth = MASSES @ special.expit(logit + spread * NODES) / MASSES.sum()
    chances = special.expit(rng.normal(logit, spread, (TRIALS, subjects)))[:, groups]
    trials = rng.random(chances.shape) < chances
    low, high = np.transpose([estimate(right, groups).interval for right in trials])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.94
    assert np.mean(high - low) < 2.2 * 3.92 * trials.mean(1).std()  # and not by being vast


def test_intervals_cover_a_mean_over_unequal_classes():
    rng, covered = np.random.default_rng(1), 0
    labels, chances = np.repeat([0, 1, 2], [40, 15, 5]), np.array([0.95, 0.8, 0.5])
    record = make_record(classes="abc", groups=20)
    record["tested"] |= {"labels": labels[:, None].tolist(), "groups": list(map(str, range(60)))}
    for _ in range(TRIALS):
        record["sizes"][0]["predicted"] = (labels + (rng.random(60) > chances[labels])) % 3
        low, high = Run(record).headline.interval
        covered += low <= chances.mean() <= high
    assert covered / TRIALS >= 0.94


@pytest.mark.parametrize("hits", [0, 50])
def test_a_perfect_score_gets_the_exact_binomial_interval(hits):
    interval = estimate(np.arange(50) < hits, np.arange(50)).interval
    assert interval == pytest.approx(stats.binomtest(hits, 50).proportion_ci())


def test_errors_of_one_subject_widen_the_interval():
    gathered, scattered = (Run(make_record(wrong)) for wrong in ([0, 1, 2, 3], [0, 5, 10, 15]))
    assert gathered.headline.interval[0] < scattered.headline.interval[0] - 0.1


def test_one_group_or_one_clip_still_gives_an_interval():
    low, high = estimate(np.arange(40) < 30, np.zeros(40, int)).interval
    assert (low, high) == pytest.approx(stats.binomtest(30, 40).proportion_ci(), abs=0.01)
    assert estimate(np.ones(1), np.zeros(1, int)).interval == (0, 1)


@pytest.mark.parametrize(("gap", "fewest", "most"), [(0, 0, 0.05), (2, 0.7, 1)])
def test_the_paired_test_keeps_its_level_and_has_power(gap, fewest, most):
    rng, groups, found = np.random.default_rng(2), np.repeat(np.arange(9), 10), 0
    for _ in range(TRIALS):
        logits = rng.normal(0.5, 1, 9) + rng.normal([[gap], [0]], 0.6, (2, 9))
        first, second = rng.random((2, 90)) < special.expit(logits)[:, groups]
        found += difference(estimate(first, groups), estimate(second, groups)).p < 0.05
    assert fewest <= found / TRIALS <= most


def test_the_paired_test_is_a_t_test_where_subjects_differ_widely():
    hits = np.array([[90, 50, 80, 95, 60, 99], [40, 55, 20, 90, 65, 30]])
    groups = np.repeat(np.arange(6), 100)
    first, second = (estimate((np.arange(100) < row[:, None]).ravel(), groups) for row in hits)
    expected, gap = stats.ttest_rel(*hits / 100), difference(first, second)
    assert gap.p == pytest.approx(expected.pvalue, rel=0.01)
    assert (gap.low, gap.high) == pytest.approx(expected.confidence_interval(), abs=0.001)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([]) == []


def test_a_rare_class_lowers_what_the_clips_are_worth():
    assert effective_size([10, 10, 0]) == pytest.approx(20)
    assert effective_size([1, 1000]) == pytest.approx(4, abs=0.01)
