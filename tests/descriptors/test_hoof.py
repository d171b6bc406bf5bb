from dataclasses import dataclass

import numpy as np
import plain_sgsh
import pytest
from sgsh_scenes import configured, moved, texture

from stbench.core.footage import Footage, Stretch
from stbench.descriptors.hoof import Hoof
from stbench.detectors.frames import EachFrame


@dataclass(eq=False)
class Given:
    field: np.ndarray

    def __call__(self, stretch):
        return np.array([self.field, 0 * self.field], np.float32)


def hoofs(flow, frames, masks=None, kept=None):
    points = EachFrame()(Footage(frames, masks, kept))
    return Hoof(flow, 150)(Stretch(frames, 0, masks, kept), points)


def of_field(field, mask=None):
    frames = np.zeros((2, *field.shape[:2]), np.uint8)
    masks = None if mask is None else np.array([mask, mask])
    return hoofs(Given(field), frames, masks)[0]


def test_agrees_with_numpy_inside_the_mask():
    random = np.random.default_rng(0)
    field, mask = random.normal(size=(20, 30, 2)), random.random((20, 30)) < 0.3
    np.testing.assert_allclose(of_field(field), plain_sgsh.hoof(field), atol=1e-6)
    np.testing.assert_allclose(of_field(field, mask), plain_sgsh.hoof(field[mask]), atol=1e-6)


def test_left_and_right_are_alike_and_speed_is_the_weight():
    histogram = of_field(np.array([[[2, 0], [-2, 0], [0, 3], [0, -1]]]))
    assert {int(k): histogram[k] for k in histogram.nonzero()[0]} == {0: 0.125, 75: 0.5, 149: 0.375}


def test_no_motion_or_no_foreground_gives_zeros():
    assert not of_field(np.zeros((4, 4, 2))).any()
    assert not of_field(np.ones((4, 4, 2)), np.zeros((4, 4), bool)).any()


def test_a_translation_peaks_at_its_angle():
    frames, _ = moved(np.array([[1, 0, -2.0], [0, 1, 1]]))
    peak = hoofs(configured("flow/brox"), frames)[0].argmax()
    assert abs(peak - 150 * (np.arctan2(1, 2) / np.pi + 0.5)) < 1.5


@pytest.mark.parametrize("name", ["brox", "dis"])
@pytest.mark.parametrize("chosen", [[0, 1, 5, 7], [3], [7]])
def test_dropping_frames_leaves_the_other_histograms_as_they_were(name, chosen):
    flow = configured(f"flow/{name}")
    frames = np.uint8([np.roll(texture((40, 50)), (t * t % 3, t), (0, 1)) for t in range(8)])
    masks = np.random.default_rng(0).random(frames.shape) < 0.5
    every = hoofs(flow, frames, masks, np.ones(8, bool))
    some = hoofs(flow, frames, masks, np.isin(np.arange(8), chosen))
    np.testing.assert_array_equal(some, every[[t for t in chosen if t < 7]])
