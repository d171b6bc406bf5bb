import cv2
import numpy as np
import pytest
from configured import default_part
from movers import mover

import stbench
from stbench.core.footage import Footage
from stbench.detectors.scale_space import ScaleSpaceDetector, detect_with
from stbench.execution.workers import thread_limit


def test_detectors_find_the_same_points_together_as_alone():
    harris, klt, asym = (default_part("detector", name) for name in ("harris", "klt", "asym"))
    alike, footage = [harris, klt, klt.at_density(0.1)], Footage(mover("across", 0, (40, 50, 70)))
    found = detect_with(harris, [asym, *alike], footage)
    assert list(found) == alike
    for detector, (points, _) in found.items():
        assert len(points)
        np.testing.assert_array_equal(points, detector(footage))


@pytest.mark.parametrize("budget", [None, 0.2])
def test_threads_find_the_points_of_one(monkeypatch, budget):
    video = np.random.default_rng(0).integers(0, 256, (60, 70, 90), np.uint8)
    with thread_limit(1):
        expected = stbench.detect(video, "hessian", budget=budget)
    monkeypatch.setattr(ScaleSpaceDetector, "tile_voxels", 30_000)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 4)
    np.testing.assert_array_equal(stbench.detect(video, "hessian", budget=budget), expected)


def test_a_detector_may_call_another():
    def nested(blurred, sigma, tau):
        stbench.detect(1 - blurred, "cuboids")
        return blurred

    video = mover("pulse", 0)
    stbench.detect(video)  # leaves its buffers for the next
    expected = stbench.detect(video, lambda blurred, sigma, tau: blurred, sigmas=[2])
    assert len(expected)
    np.testing.assert_array_equal(stbench.detect(video, nested, sigmas=[2]), expected)
