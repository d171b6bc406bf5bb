import numpy as np
import plain_sgsh
import pytest
from sgsh_scenes import configured

from stbench.core.footage import Stretch
from stbench.core.points import make_points

CUBE = configured("descriptor/cube_sift")


def describe(video, places):
    return CUBE(Stretch(video), make_points(*np.transpose(places), 2, 2, 1))


@pytest.mark.parametrize("shape", [(14, 30, 37), (3, 20, 20), (1, 9, 9), (12, 2, 3)])
def test_agrees_with_numpy_up_to_the_borders(shape):
    random = np.random.default_rng(0)
    video = random.integers(0, 256, shape, np.uint8)
    places = [(0, 0, 0), np.subtract(shape, 1), *random.integers(0, shape, (10, 3))]
    np.testing.assert_allclose(
        describe(video, places), plain_sgsh.cube_sift(video, places), atol=1e-4
    )


@pytest.mark.parametrize(
    ("axis", "bins"), [(2, [(0, 0), (1, 0)]), (1, [(0, 2), (2, 0)]), (0, [(1, 2), (2, 2)])]
)
def test_a_ramp_fills_one_bin_in_each_plane_that_holds_its_axis(axis, bins):
    video = np.uint8(5 * np.indices((24, 24, 24))[axis])
    expected = np.zeros((8, 3, 8))
    for plane, place in bins:
        expected[:, plane, place] = 0.25
    np.testing.assert_allclose(describe(video, [(12, 12, 12)])[0], expected.ravel(), atol=1e-4)


def test_a_blank_clip_gives_zeros():
    assert not describe(np.full((9, 20, 20), 200, np.uint8), [(4, 10, 10), (0, 0, 19)]).any()


def test_frames_beyond_its_reach_do_not_matter():
    video = np.random.default_rng(0).integers(0, 256, (20, 16, 16), np.uint8)
    reach = CUBE.reach(2)
    part = describe(video[10 - reach : 11 + reach], [(reach, 8, 8)])
    np.testing.assert_array_equal(part, describe(video, [(10, 8, 8)]))
