import numpy as np
import plain
import pytest
from configured import default_part
from hypothesis import given, settings
from hypothesis import strategies as st
from movers import mover
from scipy import ndimage
from scipy.spatial import KDTree

import stbench
from stbench.core import footage
from stbench.detectors import moments

pytestmark = pytest.mark.parametrize("name", list(plain.SALIENCY))


def rows(points):
    return np.array(points.tolist()).reshape(-1, 6)


def share_matched(a, b, within=1):
    """The share of the rows of `a` that have a row of `b` nearby, at the same scales."""
    weights = (1, 1, 1, 10, 10)
    distances, _ = KDTree(b[:, :5] * weights).query(a[:, :5] * weights, p=np.inf)
    return np.mean(distances < within + 0.01)


def clouds(seed, shape):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 1.5)
    return (0.5 + 0.2 * noise / noise.std()).clip(0, 1).astype(np.float32)


@pytest.mark.parametrize(("sigma", "tau"), [(2, 4), (2 * 2**0.5, 2), (1.3, 2 * 2**0.5)])
def test_saliency_is_the_oracles(name, sigma, tau):
    video = clouds(0, (21, 33, 45))
    expected = plain.SALIENCY[name](video, sigma, tau)
    found = default_part("detector", name).saliency_volume(video, sigma, tau)
    tolerance = 2e-3 if name == "klt" else 2e-4  # float32 has half its digits at a double root
    np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize(
    "clip",
    [
        "kth/running/person02_running_d1_uncomp.avi",
        "weizmann/jack/eli_jack.avi",
        "ucf_sports/ucf action/Diving-Side/001/2538-5_70133.avi",
    ],
)
def test_points_on_real_clips_match_the_oracles_both_ways(name, clip, real_data):
    video = stbench.read_video(real_data / clip)[:44]
    video = video[:, 100:220, 280:440] if "ucf" in clip else video
    expected = plain.detect(video.astype(np.float32) / 255, name)
    found = rows(stbench.detect(video, name, budget=None))
    assert len(expected) > 40
    assert min(share_matched(found, expected), share_matched(expected, found)) >= 0.98


def test_a_still_clip_gives_no_points(name):
    frame = np.random.default_rng(0).integers(0, 256, (40, 50), np.uint8)
    assert len(stbench.detect(np.tile(frame, (30, 1, 1)), name, threshold=0)) == 0


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 40, 40), (30, 2, 40), (30, 40, 1)])
def test_a_clip_with_no_interior_gives_no_points(name, shape):
    video = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert stbench.detect(video, name).shape == (0,)


def test_the_budget_keeps_the_strongest(name):
    video = clouds(1, (20, 70, 70))
    options = {"sigmas": [1, 2], "taus": [1, 2]}
    everything = stbench.detect(video, name, budget=None, **options)
    kept = stbench.detect(video, name, budget=0.5, **options)
    assert len(everything) > 10
    np.testing.assert_array_equal(np.sort(kept["saliency"]), np.sort(everything["saliency"])[-10:])


def test_bytes_and_floats_give_the_same_points(name):
    video = mover("across", 0)
    assert share_matched(*(rows(stbench.detect(v, name)) for v in (video, video / 255))) >= 0.98


@settings(max_examples=6)
@given(st.integers(0, 99), st.integers(40, 130), st.sampled_from([None, 0.3]))
def test_pieces_give_exactly_the_points_of_the_whole(name, seed, frames, budget):
    video = clouds(seed, (frames, 53, 71))
    options = {"sigmas": [1, 1.5], "taus": [1, 2.5], "budget": budget}
    whole = stbench.detect(video, name, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(moments, "_SIDE", 40)
        patch.setattr(footage, "STRETCH_VOXELS", 1)
        patch.setattr(type(default_part("detector", name)), "tile_voxels", 1)
        np.testing.assert_array_equal(stbench.detect(video, name, **options), whole)
    assert len(whole) > 5


@settings(max_examples=4)
@given(st.integers(0, 99))
def test_flipped_and_transposed_clips_give_the_matching_points(name, seed):
    video = clouds(seed, (30, 50, 64))
    options = {"sigmas": [1, 2], "taus": [1, 2], "budget": None}
    found = rows(stbench.detect(video, name, **options))
    flipped = rows(stbench.detect(video[:, :, ::-1], name, **options))
    flipped[:, 2] = 63 - flipped[:, 2]
    turned = rows(stbench.detect(video.swapaxes(1, 2), name, **options))[:, [0, 2, 1, 3, 4, 5]]
    for other in (flipped, turned):
        assert min(share_matched(found, other), share_matched(other, found)) >= 0.98


@settings(max_examples=4)
@given(st.tuples(*[st.integers(1, 19)] * 3))
def test_a_shifted_clip_gives_shifted_points(name, shift):
    event = np.pad(clouds(0, (14, 20, 20)), ((24, 24), (20, 20), (20, 20)), constant_values=0.5)
    later = np.pad(event, [(step, 0) for step in shift], constant_values=0.5)
    before, after = (rows(stbench.detect(v, name, sigmas=1.5, taus=1.5)) for v in (event, later))
    assert len(before)
    np.testing.assert_array_equal(after - (*shift, 0, 0, 0), before)
