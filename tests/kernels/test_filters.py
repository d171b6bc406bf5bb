import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from stbench.kernels.filters import blur, smooth_in_time


@st.composite
def volumes_and_regions(draw):
    shape = tuple(draw(st.integers(1, most)) for most in (20, 40, 70))
    starts = [draw(st.integers(0, size - 1)) for size in shape]
    region = tuple(
        slice(a, draw(st.integers(a + 1, n))) for a, n in zip(starts, shape, strict=True)
    )
    return np.random.default_rng(draw(st.integers(0, 99))).random(shape, np.float32), region


@given(volumes_and_regions(), st.sampled_from([0.1, 0.5, 1, 2.83, 8]))
def test_filters_equal_scipy_and_do_not_depend_on_the_region(case, scale):
    volume, region = case
    for function, scales in ((blur, (0, scale, scale)), (smooth_in_time, (scale, 0, 0))):
        expected = ndimage.gaussian_filter(volume, scales, mode="nearest", truncate=3)
        whole = function(volume, scale)
        np.testing.assert_allclose(whole, expected, atol=2e-6)
        np.testing.assert_array_equal(function(volume, scale, region), whole[region])


@given(volumes_and_regions())
def test_bytes_are_blurred_as_their_floats_at_any_width(case):
    volume, region = case
    frames = np.uint8(255 * volume)
    expected = ndimage.gaussian_filter(frames / 255, (0, 2, 2), mode="nearest", truncate=3)
    np.testing.assert_allclose(blur(frames, 2, region), expected[region], atol=2e-6)


def test_blur_takes_bytes_and_any_layout():
    frames = np.random.default_rng(0).integers(0, 256, (3, 21, 35), np.uint8)
    floats = frames.astype(np.float32) / 255
    expected = ndimage.gaussian_filter(floats, (0, 2, 2), mode="nearest", truncate=3)
    locked = floats.copy()
    locked.flags.writeable = False
    for volume in (frames, np.asfortranarray(frames), np.asfortranarray(floats), locked):
        np.testing.assert_allclose(blur(volume, 2), expected, atol=2e-6)
