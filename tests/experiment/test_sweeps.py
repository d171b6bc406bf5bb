"""Work that the jobs of a sweep share."""

import itertools

import pytest
from movers import on, predictions

import stbench
from stbench.core import clock
from stbench.detectors import moments, structure
from stbench.errors import StbenchError
from stbench.video.reading import Video

DETECTORS = ["asym", "klt", "hessian", "harris"]


def counted(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or original(*a, **k))
    return calls


@pytest.fixture
def sweep(movers, tmp_path):
    numbers = itertools.count()

    def run(*words):
        folder = tmp_path / str(next(numbers))
        own = [f"cache_dir={folder / 'cache'}", "report.frames=false"]
        return stbench.sweep(*on(movers), *own, *words, output=folder)

    return run


def answers(results):
    return [(predictions(result.folder), result.points_per_frame) for result in results]


def test_a_sweep_decodes_once_and_computes_m_once_for_the_answers_of_lone_runs(sweep, monkeypatch):
    alone = [sweep(f"detector={name}")[0] for name in DETECTORS]
    decoded = counted(monkeypatch, Video, "__init__")
    matrices = counted(monkeypatch, moments, "_measure_piece")
    together = sweep(f"detector={','.join(DETECTORS)}")
    assert len(decoded) == len(matrices) == 24
    assert answers(together) == answers(alone)
    assert all(result.compute_seconds["decode"] > 0 for result in together)


def test_densities_share_a_saliency(sweep, monkeypatch):
    alone = [sweep("detector=harris", f"density={density}")[0] for density in (0.04, 0.2)]
    matrices = counted(monkeypatch, moments, "_measure_piece")
    assert answers(sweep("detector=harris", "density=0.04,0.2")) == answers(alone)
    assert len(matrices) == 24 and alone[0].points_per_frame < alone[1].points_per_frame


def test_a_detector_is_charged_for_shared_work_but_not_for_anothers(sweep, monkeypatch):
    def costing(owner, name, seconds):
        original = getattr(owner, name)

        def slow(*arguments):
            clock._PREPARATION.seconds -= seconds
            return original(*arguments)

        monkeypatch.setattr(owner, name, slow)

    costing(moments, "_measure_piece", 10)
    costing(structure, "smallest_eigenvalue", 1000)
    harris, klt = (result.compute_seconds["detect"] for result in sweep("detector=harris,klt"))
    assert harris == pytest.approx(24 * 10, rel=0.1)
    assert klt > 24 * 1010


def test_a_sweep_that_is_larger_than_the_limit_gives_the_same_answers(sweep):
    words = f"detector={','.join(DETECTORS)}"
    assert answers(sweep(words, "cache_limit=0.0003")) == answers(sweep(words))


def test_a_later_jobs_error_is_its_own(sweep, monkeypatch):
    def fail(*arguments):
        raise StbenchError("no Hessian today")

    monkeypatch.setattr(structure, "measure_hessian", fail)
    with pytest.raises(StbenchError, match=r"1 of the sweep's jobs failed.*\n.*job 1.*no Hessian"):
        sweep("detector=asym,hessian,cuboids")
