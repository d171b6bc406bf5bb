import numpy as np
import pytest
from sgsh_scenes import configured, texture

from stbench.core import footage
from stbench.core.footage import Footage

DOG = configured("detector/dog")
VIDEO = np.uint8([texture((60, 80), seed) for seed in range(5)])


@pytest.mark.parametrize("sigma", [2.5, 5])
def test_a_blob_gives_one_point_at_its_place_and_scale(sigma):
    y, x = np.indices((64, 96))
    blob = 40 + 180 * np.exp(-((y - 25) ** 2 + (x - 60) ** 2) / (2 * sigma**2))
    (point,) = DOG(Footage(np.uint8([0 * blob, blob])))
    assert (point["t"], point["y"], point["x"]) == (1, 25, 60)
    assert point["sigma"] == pytest.approx(sigma, rel=0.2)


def test_guidance_keeps_the_points_inside_the_masks_of_kept_frames():
    masks = np.random.default_rng(0).random(VIDEO.shape) < 0.5
    kept = np.array([True, False, True, True, False])
    every = DOG(Footage(VIDEO))
    expected = every[kept[every["t"]] & masks[every["t"], every["y"], every["x"]]]
    assert len(expected) > 20
    np.testing.assert_array_equal(DOG(Footage(VIDEO, masks, kept)), expected)


def test_a_long_clip_gives_the_same_points_in_stretches(monkeypatch):
    whole = DOG(Footage(VIDEO))
    monkeypatch.setattr(footage, "STRETCH_VOXELS", 2 * 60 * 80)
    np.testing.assert_array_equal(DOG(Footage(VIDEO)), whole)


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 50), (2, 50, 2), (2, 6, 6)])
def test_tiny_frames_give_no_points(shape):
    assert len(DOG(Footage(np.random.default_rng(0).integers(0, 256, shape, np.uint8)))) == 0


def test_floats_just_outside_the_range_are_clipped():
    frames = np.where(VIDEO > 128, 1.01, -0.01).astype(np.float32)
    expected = DOG(Footage(np.uint8(VIDEO > 128) * np.uint8(255)))
    assert len(expected) > 20
    np.testing.assert_array_equal(DOG(Footage(frames)), expected)
