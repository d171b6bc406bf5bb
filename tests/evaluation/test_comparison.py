from dataclasses import dataclass

import numpy as np
import pytest
from records import make_record
from scipy import stats
from simulated import estimate, rates

from stbench.errors import StbenchError
from stbench.evaluation.comparison import compare_runs
from stbench.evaluation.curves import curves, find_sweeps
from stbench.evaluation.pools import find_pools
from stbench.evaluation.run import Run
from stbench.evaluation.statistics import difference, over_datasets
from stbench.reports.comparison import comparison_table
from stbench.reports.tidy import comparison_rows, run_rows

POOR = [i for i in range(36) if i % 4]


def run(wrong=(), fingerprint=None, **options):
    """Keywords that name a part choose it."""
    parts = {key: options.pop(key) for key in ("detector", "descriptor", "flow") if key in options}
    record = make_record(wrong, **{"parts": parts} | options)
    record["dataset"]["fingerprint"] = fingerprint or record["dataset"]["fingerprint"]
    return Run(record)


def swept(key, value, *wrong, default=None, **options):
    departures = [f"{key}={value}"] * (value != default)
    return run(*wrong, departures=departures, config={key: value}, **options)


def verdicts(runs, *baseline):
    return {row.pools[0].name(): row.verdict for row in compare_runs(runs, baseline).rows}


def test_seeds_are_pooled_and_a_repeated_run_counts_once():
    runs = [run(range(errors), seed=seed) for seed, errors in enumerate([3, 6, 12])]
    (pool,) = find_pools([*runs, runs[0]])
    figures = 1 - np.array([3, 6, 12]) / 36
    assert pool.estimate().value == pytest.approx(figures.mean())
    assert pool.sd() == pytest.approx(figures.std(ddof=1))


def test_seeds_that_agree_add_no_clips_and_seeds_that_differ_widen_the_interval():
    def interval(*errors):
        runs = [run(range(0, 900, n), groups=225, seed=seed) for seed, n in enumerate(errors)]
        return find_pools(runs)[0].estimate().interval

    assert interval(5, 5, 5) == pytest.approx(interval(5))
    figures = [1 - len(range(0, 900, n)) / 900 for n in (3, 5, 17)]
    of_seeds = stats.ttest_1samp(figures, 0).confidence_interval()
    assert np.ptp(interval(3, 5, 17)) == pytest.approx(np.ptp(of_seeds), rel=0.2)


def test_clips_are_paired_by_name_whatever_their_order():
    first, second = run([0, 5, 9], descriptor="hog"), run([0, 5, 9, 10, 20, 30])
    expected = difference(second.headline, first.headline)
    shuffled, order = run([0, 5, 9, 10, 20, 30]), np.random.default_rng(0).permutation(36)
    for lists, keys in [
        (shuffled.record["tested"], ["clips", "groups", "folds", "labels"]),
        (shuffled.record["sizes"][0], ["predicted"]),
    ]:
        lists.update({key: [lists[key][i] for i in order] for key in keys})
    found = compare_runs([first, shuffled]).rows[1].difference
    assert (found.value, found.p) == pytest.approx((-3 / 36, expected.p))


def test_a_clip_tested_several_times_is_one_clip():
    once, thrice = run([0, 5, 9]), run([0, 5, 9])
    for lists in (thrice.record["tested"], thrice.record["sizes"][0]):
        lists.update({k: 3 * v for k, v in lists.items() if isinstance(v, list) and len(v) == 36})
    assert thrice.headline.interval == pytest.approx(once.headline.interval)
    assert thrice.estimate("accuracy").interval == pytest.approx(once.headline.interval)
    assert [(own.clip, own.wrong, own.tests) for own in thrice.mistakes] == [
        (clip, 3, 3) for clip in ("jump/9.avi", "jump/5.avi", "bend/0.avi")
    ]


def test_rows_are_named_by_what_differs():
    runs = [run(descriptor="hog"), run(descriptor="hof", flow="dis")]
    runs += [run(descriptor="hog", departures=["descriptor.roots=true"], leaking=True)]
    runs += [run(parts={"method": "best", "detector": None, "classifier": "ridge"})]
    names = ["bow, hog", "bow, hof", "bow, hog, descriptor roots, LEAKING", "best"]
    assert list(verdicts(runs)) == names


def test_an_edited_plugin_gets_a_row_of_its_own_and_other_disputes_are_refused():
    edited = [run([n], outside_code={"mine.f": code}) for n, code in enumerate(["aaaa", "bbbb"])]
    assert list(verdicts(edited)) == ["outside code aaaa", "outside code bbbb"]
    with pytest.raises(StbenchError, match="same settings and seed"):
        verdicts([run([0]), run([1])])


def test_each_row_meets_the_baseline_that_shares_its_other_settings():
    cells = [("klt", "hog", POOR), ("klt", "hof", []), ("asym", "hog", []), ("asym", "hof", POOR)]
    runs = [run(wrong, detector=a, descriptor=b) for a, b, wrong in cells]
    assert list(verdicts(runs, "descriptor=hog").values()) == [
        "baseline",
        "better",
        "baseline",
        "worse",
    ]
    one = ["worse", "can't tell", "baseline", "worse"]
    for words in (["asym, hog"], ["asym", "descriptor=hog"]):
        assert list(verdicts(runs, *words).values()) == one
    with pytest.raises(StbenchError, match='The rows are "klt, hog"'):
        verdicts(runs, "descriptor=mbh")


def test_each_seed_of_synthetic_data_has_clips_of_its_own():
    def runs(*seeds, **options):
        return [run(seed=s, fingerprint=str(s), synthetic=True, **options) for s in seeds]

    assert len(find_pools(runs(0, 1))[0].clips) == 72
    assert verdicts(runs(0, 1) + runs(1, 0, detector="klt", wrong=POOR))["klt"] == "worse"
    assert verdicts(runs(0) + runs(1, detector="klt", wrong=POOR))["klt"] == "not the same clips"


def test_changed_data_are_not_the_same_clips_but_other_folds_are():
    changed = compare_runs([run(), run(POOR, "f" * 16, detector="klt")])
    assert [row.difference for row in changed.rows] == [None, None]
    assert "not on the same clips" in " ".join(comparison_table(changed).notes)
    assert verdicts([run(), run(POOR, "f" * 16, detector="klt", seed=1)])["klt"] == "worse"


def on_datasets(prefixes):
    few = [0, 5, 10, 15]
    return compare_runs(
        [
            run(
                wrong,
                dataset=f"set{n}",
                prefix=prefix,
                detector=name,
                departures=[f"dataset.height={n}"],
            )
            for n, prefix in enumerate(prefixes)
            for name, wrong in [("klt", few), ("asym", [])]
        ]
    )


def test_datasets_decide_together_unless_they_share_their_clips():
    apart, same = on_datasets("abc"), on_datasets("aaa")
    assert {row.verdict for row in apart.rows} == {"baseline", "can't tell"}
    ((pooled,), (copies,)) = apart.pooled, same.pooled
    assert (pooled.verdict, pooled.difference.value) == ("better", pytest.approx(4 / 36))
    assert copies.difference.p == pytest.approx(same.rows[1].difference.p)


def test_the_pooled_test_is_welchs():
    hits = np.array([[90, 50, 80, 95, 60, 99], [40, 55, 20, 90, 65, 30], [10, 90, 40, 45, 5, 70]])
    groups = np.repeat(np.arange(6), 100)
    a, b, c = (estimate((np.arange(100) < row[:, None]).ravel(), groups) for row in hits)
    expected = stats.ttest_ind(hits[0] - hits[1], hits[2] - hits[0], equal_var=False)
    pooled = over_datasets([[difference(a, b)], [difference(a, c)]])
    assert pooled.p == pytest.approx(expected.pvalue, rel=0.01)


def test_the_pooled_verdict_keeps_its_level_and_finds_more_than_one_dataset():
    _, false_alarms, coverage, _ = rates(300, seeds=3, seed_spread=0.3)
    assert false_alarms <= 0.06 and coverage >= 0.94
    alone, pooled, *_ = rates(100, seeds=3, seed_spread=0.2, gap=0.6)
    assert pooled > 2 * alone > 0.2


def test_a_curve_has_a_line_for_each_other_setting_and_includes_the_default():
    runs = [
        swept("density", n, range(8 // n), default=4, detector=name, points_per_frame=n / 2)
        for name in ("klt", "asym")
        for n in (8, 2, 4)
    ]
    for x, places in [("", [2, 4, 8]), ("points_per_frame", [1, 2, 4])]:
        key, datasets = curves(find_pools(runs), x)
        assert key == (x or "density") and list(datasets["weizmann"]) == ["klt", "asym"]
        found = [(at, pool.estimate().value) for at, pool in datasets["weizmann"]["klt"]]
        np.testing.assert_allclose(found, np.transpose([places, [32 / 36, 34 / 36, 35 / 36]]))
    with pytest.raises(StbenchError, match="Choose --x from: density, points_per_frame"):
        curves(find_pools(runs), "detector")


def test_sweeps_are_told_from_other_runs():
    runs = [swept(key, n) for key in ("density", "protocol.shots") for n in (1, 3)]
    found = find_sweeps([*runs, run(detector="klt")])
    assert {key: [pool.name() for pool in pools] for key, pools in found} == {
        "density": ["density 1", "density 3"],
        "protocol.shots": ["protocol shots 1", "protocol shots 3"],
    }


def test_a_learning_curve_joins_runs_that_test_different_clips():
    runs = [swept("protocol.shots", n) for n in (1, 3)]
    runs[1].record["tested"]["clips"][0] = "other.avi"
    assert [at for at, _ in curves(find_pools(runs))[1]["weizmann"]["asym"]] == [1, 3]


@dataclass(frozen=True, eq=False)
class Recordings(Run):
    """Another kind of run, which has no predictions of clips."""

    figures = ("frame_accuracy",)

    @property
    def clips(self):
        return {f"{n}.mp4": str(n) for n in range(20)}

    def estimate(self, key):
        return estimate(np.arange(20) < self.values["window"], self.groups)


def test_another_kind_of_run_is_compared_by_its_figures_alone():
    records = [swept("window", n, headline="frame_accuracy").record for n in (5, 20)]
    runs = [
        Recordings({k: v for k, v in r.items() if k not in ("sizes", "tested")}) for r in records
    ]
    assert [row["frame_accuracy"] for row in run_rows(runs)] == [0.25, 1]
    comparison = compare_runs(runs)
    assert comparison_rows(comparison)[1]["difference"] == 0.75
    assert comparison_table(comparison).title == "Frame accuracy on weizmann"
    assert curves(comparison.pools)[0] == "window"
