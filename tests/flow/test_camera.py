"""Camera compensation, and the flow that `method=best` gives it."""

import numpy as np
import plain_beyond
import pytest
from configured import default_part
from scipy import ndimage

from stbench.core.footage import Stretch
from stbench.flow.camera import Steadied


@pytest.mark.parametrize("share", [0.1, 0.35])
def test_a_pan_zoom_and_roll_go_and_the_actor_stays(share):
    y, x = np.mgrid[-40:40, -50:50]
    camera = np.stack([5 + 0.03 * x - 0.02 * y, -2 + 0.02 * x + 0.03 * y], -1)
    actor = np.zeros_like(camera)
    actor[:, 30 : 30 + int(100 * share)] = (-3, 4)
    noise = np.random.default_rng(0).normal(0, 0.05, camera.shape)
    flow = np.float32([camera + actor + noise])
    found = Steadied(lambda _: flow, 0.5)(Stretch(np.zeros((1, 80, 100), np.uint8)))
    np.testing.assert_allclose(found[0], actor + noise, atol=0.03)
    np.testing.assert_allclose(found, plain_beyond.steadied(flow), atol=1e-3)


@pytest.mark.parametrize("pan", [(0.4, 0), (-2.5, 1.2), (6, -3)])
def test_fine_flow_finds_the_ground_and_the_square(pan):
    video, masks = plain_beyond.scene(4, 96, 112, pan)
    flow = default_part("flow", "fine")(Stretch(video))
    ground = ~ndimage.binary_dilation(masks.any(0), iterations=10)
    assert np.median(np.linalg.norm(flow[:-1, ground] - pan, axis=-1)) < 0.1
    assert not flow[-1].any()
    if pan[0] < 1:
        square = ndimage.binary_erosion(masks[0], iterations=4)
        moved = 14 * np.sin(1 / 6), 4 * np.sin(1 / 3)
        assert np.median(np.linalg.norm(flow[0, square] - moved, axis=-1)) < 0.25


@pytest.mark.parametrize("name", ["brox_steady", "dis_steady", "fine_steady"])
def test_each_steady_flow_stills_a_panning_ground(name):
    video, masks = plain_beyond.scene(3, 96, 112, pan=(-1.5, 1))
    speeds = np.linalg.norm(default_part("flow", name)(Stretch(video)), axis=-1)
    assert np.median(speeds[0][~masks[0]]) < 0.15
    assert np.median(speeds[0][masks[0]]) > 2
    assert not speeds[-1].any()
