import numpy as np
import plain_sgsh
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgsh_scenes import configured, lawn, overlap, texture
from skimage.color import rgb2lab

from stbench.guidance.holes import fill_holes
from stbench.guidance.margolin import pattern_and_colour
from stbench.guidance.patches import distinctness
from stbench.guidance.superpixels import superpixels
from stbench.video import open_video

SALIENCY = configured("guidance/saliency").saliency


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 9))
def test_holes_fill_as_by_reconstruction(height, width, seed):
    image = np.random.default_rng(seed).random((height, width), np.float32)
    np.testing.assert_array_equal(fill_holes(image), plain_sgsh.fill_holes(image))


@settings(max_examples=15)
@given(st.integers(20, 90), st.integers(20, 90))
def test_distinctness_is_that_of_a_whole_pca_with_mirror_images(height, width):
    image = texture((height, width), grain=0.8) * np.float32(0.4)
    chosen = texture((height, width), 1) > 100
    expected = plain_sgsh.distinctness(np.float64(image), chosen, mirrored=True)
    np.testing.assert_allclose(distinctness(image, chosen), expected, rtol=5e-3)


def test_both_cues_agree_with_scikit_image_on_the_same_superpixels():
    lab = np.float32(rgb2lab(np.dstack([texture((50, 70), seed, 0.8) / 255 for seed in range(3)])))
    labels = plain_sgsh.superpixels(lab)
    found = pattern_and_colour(np.ascontiguousarray(lab.transpose(2, 0, 1)), labels)
    expected = plain_sgsh.pattern_and_colour(np.float64(lab), labels, mirrored=True)
    np.testing.assert_allclose(found, expected, atol=5e-3)


def test_superpixels_are_compact_and_stop_at_an_edge():
    y, x = np.indices((64, 90))
    disc = np.hypot(y - 30, x - 41) < 21
    labels = superpixels(np.float32([50 + 0 * x, 60 * disc, 0 * x]), 16)
    assert 18 <= len(np.unique(labels)) <= 4 * 6
    for label in np.unique(labels):
        inside = labels == label
        assert len(set(disc[inside])) == 1
        assert max(np.ptp(y[inside]), np.ptp(x[inside])) < 32


@pytest.mark.parametrize("changes", [{}, {"prior": "level_sets"}, {"side": 100}, {"side": 250}])
def test_the_actor_is_cut_out(changes):
    frame, truth = lawn((30, 50))
    mask = configured("guidance/saliency", saliency=changes).saliency(frame[None])[0] > 0.2
    assert mask[truth].mean() > 0.95
    assert overlap(mask, truth) > 0.35


def test_level_sets_draw_the_prior_to_an_actor_off_centre():
    frame, truth = lawn((5, 5))
    centre, level_sets = (
        configured("guidance/saliency", saliency={"prior": prior, "spread": 0.1}).saliency
        for prior in ("centre", "level_sets")
    )
    assert centre(frame[None])[0, truth].mean() < 0.2 < level_sets(frame[None])[0, truth].mean()


def test_the_map_is_close_to_the_plain_one():
    frame, _ = lawn((40, 90))
    found, expected = SALIENCY(frame[None])[0], plain_sgsh.saliency(frame)
    assert np.abs(found - expected).mean() < 0.02
    assert overlap(found > 0.2, expected > 0.2) > 0.8


@pytest.mark.parametrize(
    "name", ["kth/boxing/person01_boxing_d1_uncomp.avi", "weizmann/jack/daria_jack.avi"]
)
def test_masks_of_real_frames_are_close_to_the_plain_ones(real_data, name):
    frames = open_video(real_data / name, colour=True)[10:13]
    expected = np.array([plain_sgsh.saliency(frame) for frame in frames])
    assert overlap(SALIENCY(frames) > 0.2, expected > 0.2) > 0.85


def test_grey_frames_may_have_one_channel_or_noisy_colour():
    grey = lawn((30, 50))[0][None, ..., 2]
    tinted = np.stack([grey] * 3, -1)
    np.testing.assert_array_equal(SALIENCY(grey), SALIENCY(tinted))
    tinted[0, ::2, ::3, 0] += 1
    assert overlap(SALIENCY(tinted) > 0.2, SALIENCY(grey) > 0.2) > 0.95


def test_nothing_is_salient_in_a_blank_frame():
    assert not SALIENCY(np.uint8([np.full((33, 47, 3), v) for v in (0, 255, (9, 99, 199))])).any()


@given(st.integers(1, 24), st.integers(1, 70), st.booleans())
def test_maps_of_tiny_frames_are_in_range(height, width, upright):
    shape = (1, width, height, 3) if upright else (1, height, width, 3)
    found = SALIENCY(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
    assert found.shape == shape[:3]
    assert ((found >= 0) & (found <= 1)).all()
