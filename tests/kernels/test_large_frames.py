import cv2
import numpy as np
from sgsh_scenes import configured, moved, texture

import stbench
from stbench.core.footage import Stretch
from stbench.descriptors import cube_sift, hoof
from stbench.guidance import margolin
from stbench.kernels import large_frames


def test_flow_on_frames_over_the_limit_is_in_their_own_pixels(monkeypatch):
    frames, truth = moved(np.array([[1, 0, -3.25], [0, 1, 2]]))
    brox = configured("flow/brox")
    whole = brox(Stretch(frames))[0]
    monkeypatch.setattr(large_frames, "MOST_PIXELS", frames[0].size // 3)
    found = brox(Stretch(frames))[0]
    assert not np.array_equal(found, whole)
    assert np.linalg.norm(found - truth, axis=-1)[12:-12, 12:-12].mean() < 0.2


def test_saliency_over_the_limit_is_that_of_the_shrunk_frame(monkeypatch):
    small, saliency = np.uint8(texture((60, 80))), configured("guidance/saliency").saliency
    expected = cv2.resize(saliency(small[None])[0], (160, 120))
    monkeypatch.setattr(large_frames, "MOST_PIXELS", small.size)
    monkeypatch.setattr(margolin, "_COLOURS", 3)
    np.testing.assert_array_equal(saliency(small.repeat(2, 0).repeat(2, 1)[None])[0], expected)


def test_hoof_is_the_same_in_batches(monkeypatch):
    frames, point = moved(np.array([[1, 0.02, -1], [0, 1, 1]]))[0], [[0, 9, 9, 1, 1]]
    whole = stbench.describe(frames, point, "hoof", flow="dis")
    monkeypatch.setattr(hoof, "_BATCH", 1000)
    np.testing.assert_allclose(stbench.describe(frames, point, "hoof", flow="dis"), whole, 1e-5)


def test_cube_sift_is_the_same_in_tiles(monkeypatch):
    rng = np.random.default_rng(0)
    video = rng.integers(0, 256, (20, 50, 70), np.uint8)
    points = np.c_[rng.integers(0, video.shape, (60, 3)), np.ones((60, 2))]
    whole = stbench.describe(video, points, "cube_sift")
    monkeypatch.setattr(cube_sift, "_TILE", 16)
    np.testing.assert_array_equal(stbench.describe(video, points, "cube_sift"), whole)
