"""The detectors that sample: `dense` and `moving`."""

from dataclasses import replace

import numpy as np
import plain_beyond
import pytest
from configured import default_part
from scipy import ndimage

import stbench
from stbench.core import footage
from stbench.core.footage import Footage, Stretch, as_floats

FLOW = default_part("flow", "fine_steady")
VIDEO, MASKS = plain_beyond.scene(30, pan=(1, 0.5))
DETECTORS = {
    "dense": default_part("detector", "dense"),
    "moving": replace(default_part("detector", "moving"), flow=FLOW),
}


@pytest.mark.parametrize("shape", [(31, 50, 77), (2, 5, 5)])
def test_dense_is_the_plain_grid(shape):
    points = stbench.detect(np.zeros(shape, np.uint8), "dense", budget=None)
    np.testing.assert_allclose(np.array(points.tolist())[:, :5], plain_beyond.dense(shape, 3))


def test_a_budget_widens_the_grid_and_keeps_it_regular():
    points = stbench.detect(np.zeros((200, 120, 160), np.uint8), "dense", budget=20)
    assert 0.85 * 4000 < len(points) <= 4000
    finest = points[(points["sigma"] == 2) & (points["tau"] == 2)]
    axes = [np.unique(finest[axis]) for axis in "tyx"]
    assert len(finest) == np.prod([len(ticks) for ticks in axes])
    assert np.ptp(np.concatenate([np.diff(ticks) for ticks in axes])) <= 1


@pytest.mark.parametrize("name", DETECTORS)
def test_guidance_spends_the_budget_on_the_foreground(name):
    kept = np.arange(len(VIDEO)) >= 10
    points = replace(DETECTORS[name], budget=2)(Footage(VIDEO, MASKS, kept))
    assert 45 <= len(points) <= 60
    assert (MASKS[points["t"], points["y"], points["x"]] & kept[points["t"]]).all()
    assert not len(DETECTORS[name](Footage(VIDEO, np.zeros_like(MASKS), kept)))


def test_moving_without_a_budget_takes_all_that_has_weight():
    weights = plain_beyond.motion_weights(as_floats(VIDEO), FLOW(Stretch(VIDEO)))
    expected = np.argwhere(weights[:, 1::2, 1::2]) * (1, 2, 2) + (0, 1, 1)
    for video in (VIDEO, as_floats(VIDEO)):
        points = stbench.detect(video, "moving", flow=FLOW, budget=None)
        np.testing.assert_array_equal(np.array(points.tolist())[:, :3], expected)


def test_moving_samples_in_proportion_to_weight():
    ramp = np.broadcast_to(2 * np.arange(120, dtype=np.uint8), (40, 80, 120))
    flow = np.zeros((*ramp.shape, 2), np.float32)
    flow[:, :40, :, 0], flow[:, 40:, :, 0] = 2, 6
    points = stbench.detect(ramp, "moving", flow=lambda _: flow, budget=50)
    assert len(points) == 2000
    assert np.mean(points["y"] >= 40) == pytest.approx(0.75, abs=0.02)
    counts = np.unique(points[["sigma", "tau"]], return_counts=True)[1]
    assert len(counts) == 9 and counts.min() > 0.8 * counts.mean()


def test_moving_ignores_the_ground_under_a_panning_camera():
    points = DETECTORS["moving"](Footage(VIDEO))
    near = ndimage.binary_dilation(MASKS, np.ones((1, 9, 9)))
    assert near[points["t"], points["y"], points["x"]].mean() > 0.9


def test_moving_gives_the_same_points_in_stretches(monkeypatch):
    detector = replace(DETECTORS["moving"], budget=5)
    everything = replace(detector, budget=None)(Footage(VIDEO))
    expected = everything[np.sort(np.argsort(-everything["saliency"])[:150])]
    np.testing.assert_array_equal(detector(Footage(VIDEO)), expected)
    monkeypatch.setattr(footage, "STRETCH_VOXELS", 7 * VIDEO[0].size)
    np.testing.assert_array_equal(detector(Footage(VIDEO)), expected)


def test_moving_reports_large_frames_in_their_own_pixels():
    detector = replace(DETECTORS["moving"], side=60)
    small, large = (detector(Footage(v)) for v in (VIDEO, VIDEO.repeat(3, 1).repeat(3, 2)))
    np.testing.assert_array_equal(large["x"], 3 * small["x"] + 1)
    np.testing.assert_allclose(large["sigma"], 3 * small["sigma"])


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 40), (12, 40, 40)])
def test_a_still_clip_has_no_moving_points(shape):
    picture = np.random.default_rng(0).integers(256, size=shape[1:], dtype=np.uint8)
    assert not len(DETECTORS["moving"](Footage(np.stack([picture] * shape[0]))))
