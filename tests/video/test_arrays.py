import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stbench.errors import StbenchError
from stbench.video import open_video

RGB = np.random.default_rng(0).integers(0, 256, (6, 24, 32, 3), np.uint8)


@pytest.mark.parametrize("kind", ["u1", "f2", "f4", "f8", ">f4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_files_of_grey_or_rgb_frames(tmp_path, kind, order):
    frames = (RGB if kind == "u1" else RGB / 255).astype(kind, order)
    np.save(tmp_path / "rgb.npy", frames)
    np.save(tmp_path / "grey.npy", frames[..., 0])
    assert_array_equal(open_video(tmp_path / "grey.npy", span=(2, 5))[:], RGB[2:5, ..., 0])
    assert_array_equal(open_video(tmp_path / "rgb.npy", colour=True)[:], RGB[..., ::-1])
    luma = RGB @ [0.299, 0.587, 0.114]
    assert np.abs(open_video(tmp_path / "rgb.npy")[:] - luma).max() < 0.6


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (RGB[0, ..., 0], r"shape \(24, 32\)"),
        (RGB.transpose(0, 3, 1, 2), r"shape \(6, 3, 24, 32\)"),
        (RGB[:0], r"shape \(0, 24, 32, 3\)"),
        (RGB.astype(complex), "not complex128"),
        (np.array([None]), "not an array"),
    ],
)
def test_other_arrays_are_refused(tmp_path, frames, message):
    np.save(tmp_path / "a.npy", frames)
    with pytest.raises(StbenchError, match=f"a.npy.*{message}"):
        open_video(tmp_path / "a.npy")
