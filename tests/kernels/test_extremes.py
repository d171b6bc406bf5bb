"""The most extreme inputs that the public functions accept. `.ci/bounds` checks every index."""

import itertools

import numpy as np
import pytest
from configured import default_part

import stbench

SHAPES = [(1, 1, 1), (2, 1, 37), (2, 37, 1), (40, 2, 2), (3, 17, 33), (19, 16, 16)]
DESCRIPTORS = "sift3d cube_sift hog hof hoghof mbh hog3d cuboid hoof track_hog track_mbh".split()


def videos():
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        yield rng.integers(0, 256, shape, np.uint8)
        yield rng.choice(np.float32([-0.5, 0, 1e-38, 1.5]), shape)


@pytest.mark.parametrize("name", ["harris", "klt", "hessian", "cuboids", "asym"])
def test_detectors_take_any_scale_on_any_video(name):
    for video in videos():
        points = stbench.detect(video, name, sigmas=[0.5, 64], taus=[0.5, 64], threshold=0)
        assert np.isfinite(points["saliency"]).all()


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_descriptors_take_any_scale_at_any_corner(name):
    for video in videos():
        corners = [(0, size - 1) for size in video.shape]
        points = list(itertools.product(*corners, (1e-6, 1000), (1e-6, 1000)))
        assert np.isfinite(stbench.describe(video, points, name)).all()


def test_saliency_takes_any_frame():
    saliency = default_part("guidance", "saliency").saliency
    for video in videos():
        assert np.isfinite(saliency(video[:2])).all()
