import cv2
import numpy as np
import plain_sgsh
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgsh_scenes import configured, moved, texture

from stbench.core.footage import Stretch
from stbench.errors import StbenchError
from stbench.video import read_video


@pytest.fixture(scope="module", params=["brox", "dis"])
def flow(request):
    return configured(f"flow/{request.param}")


def end_point_error(a, b):
    return np.linalg.norm(a - b, axis=-1)


@pytest.mark.parametrize(
    "matrix",
    [np.array([[1, 0, u], [0, 1, v]]) for u, v in ((0.4, 0), (0, -1.5), (-3.25, 2), (6.0, 1))]
    + [cv2.getRotationMatrix2D((64, 48), degrees, 1) for degrees in (1, -4)],
)
def test_recovers_translations_and_rotations(flow, matrix):
    frames, truth = moved(matrix)
    found = flow(Stretch(frames))
    assert end_point_error(found[0], truth)[12:-12, 12:-12].mean() < 0.15
    assert not found[1].any()


@settings(max_examples=25)
@given(st.integers(3, 70), st.integers(3, 100))
def test_brox_agrees_with_opencv_at_any_size(height, width):
    scene = np.uint8(texture((height + 1, width + 1), grain=1.5))
    frames = np.array([scene[1:, 1:], scene[:-1, :-1]])
    found = configured("flow/brox")(Stretch(frames))[0]
    assert end_point_error(found, plain_sgsh.brox(*frames)).mean() < 0.05


@pytest.mark.parametrize("width", [191, 192, 351, 520])
def test_brox_agrees_with_opencv_in_every_column_of_a_wide_frame(width):
    scene = np.uint8(texture((60, width), grain=1.5))
    turned = cv2.warpAffine(
        scene, cv2.getRotationMatrix2D((width / 2, 30), 0.5, 1.01), (width, 60), borderMode=1
    )
    found = configured("flow/brox")(Stretch(np.array([scene, turned])))[0]
    assert end_point_error(found, plain_sgsh.brox(scene, turned)).mean(0).max() < 0.05


def test_brox_agrees_with_opencv_on_a_runner(real_data):
    frames = read_video(real_data / "kth/running/person01_running_d1_uncomp.avi")[12:16]
    found = configured("flow/brox")(Stretch(frames))[:-1]
    expected = np.array([plain_sgsh.brox(*frames[t : t + 2]) for t in range(3)])
    moving = np.linalg.norm(expected, axis=-1) > 0.5
    assert moving.mean() > 0.05
    assert end_point_error(found, expected)[moving].mean() < 0.05


def test_a_field_depends_on_its_two_frames_alone(flow):
    frames = np.uint8([texture((50, 70), seed) for seed in range(4)])
    whole = flow(Stretch(frames))
    for t in range(3):
        np.testing.assert_array_equal(flow(Stretch(frames[t : t + 2], t))[0], whole[t])


@pytest.mark.parametrize("preset", ["fast", "ultrafast"])
def test_dis_keeps_its_settings_on_small_frames(preset):
    flow = configured("flow/dis", preset=preset)
    frames = np.random.default_rng(0).integers(0, 256, (3, 48, 90), np.uint8)
    np.testing.assert_array_equal(flow(Stretch(frames))[1], flow(Stretch(frames[1:]))[0])


def test_floats_give_the_flow_of_their_bytes(flow):
    frames, _ = moved(np.array([[1, 0, 1.0], [0, 1, 0]]))
    floats = np.float32(frames / 255)
    np.testing.assert_allclose(flow(Stretch(floats)), flow(Stretch(frames)), atol=1e-3)


def test_still_and_blank_clips_have_no_flow(flow):
    for frame in (np.uint8(texture((60, 80))), np.full((60, 80), 77, np.uint8)):
        assert not flow(Stretch(np.array([frame] * 3))).any()


@pytest.mark.parametrize("name", ["brox", "medium", "fast", "ultrafast"])
@pytest.mark.parametrize(
    "shape", [(1, 30, 30), (2, 1, 1), (2, 1, 40), (2, 9, 2), (2, 12, 700), (2, 700, 12)]
)
def test_tiny_and_narrow_frames_give_finite_flow(name, shape):
    flow = configured("flow/brox") if name == "brox" else configured("flow/dis", preset=name)
    found = flow(Stretch(np.random.default_rng(0).integers(0, 256, shape, np.uint8)))
    assert found.shape == (*shape, 2)
    assert np.isfinite(found).all()


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("brox", "factor", 1), ("brox", "relaxation", 2), ("brox", "sweeps", 0), ("dis", "preset", 3)],
)
def test_bad_settings_are_named(name, key, value):
    with pytest.raises(Exception, match=f"flow.{key} must be") as caught:
        configured(f"flow/{name}", **{key: value})
    assert isinstance(caught.value.__cause__, StbenchError)


def test_dis_clips_floats_just_outside_the_range():
    bright, dis = moved(np.array([[1, 0, 1.0], [0, 1, 0]]))[0] > 128, configured("flow/dis")
    found = dis(Stretch(np.where(bright, 1.01, -0.01).astype(np.float32)))
    np.testing.assert_array_equal(found, dis(Stretch(np.uint8(bright) * np.uint8(255))))
