import numpy as np
import pytest
from configured import extraction_of, method_of
from scipy import ndimage

import stbench


def walk(pan, count=12):
    """A square that moves down over a panning ground, and then is gone; and where it is."""
    rng = np.random.default_rng(0)
    ground = 128 + 400 * ndimage.gaussian_filter(rng.standard_normal((100, 200)), 2)
    square, truth = (
        rng.integers(0, 255, (10, 10)).repeat(2, 0).repeat(2, 1),
        np.zeros((count, 100, 140), bool),
    )
    frames = (
        np.array([ground[:, pan * t :][:, :140] for t in range(count)]).clip(0, 255).astype("u1")
    )
    for t in range(count - 2):
        truth[t, 20 + 2 * t : 40 + 2 * t, 60:80] = True
        frames[t][truth[t]] = square.ravel()
    return frames, truth


@pytest.mark.parametrize("pan", [0, 3])
def test_the_foreground_is_what_moves_against_the_camera(pan):
    frames, truth = walk(pan)
    masks, kept = stbench.masks(frames, "motion")
    assert kept.tolist() == [True] * 10 + [False] * 2
    assert masks[truth].mean() > 0.95
    assert not (masks & ~ndimage.binary_dilation(truth, np.ones((1, 19, 19)))).any()


def test_looking_only_around_the_foreground_finds_the_same_motion():
    vectors = []
    for margin in ("8", "null"):
        method, (frames, _) = (
            method_of("method=sgsh", "guidance=motion", f"guidance.margin={margin}"),
            walk(0),
        )
        extraction = extraction_of(frames, guidance=method.guidance)
        points = extraction.points(method.channels[0].detector)
        assert len(points) > 20 and extraction.footage.is_foreground(points).all()
        ((_, (_, hoofs)),) = extraction.features(method.channels[1:])
        vectors.append(hoofs[:9, -15:].astype(float).sum(1))  # straight down
    assert np.min(vectors) > 0.6


def test_a_clip_in_which_no_frame_passes_counts_none_as_kept(tmp_path):
    clips = [
        {
            "path": walk(0)[0][: 10 + n] if label == "a" else walk(0)[0][[n] * 10],
            "label": label,
            "group": n,
        }
        for n in range(2)
        for label in "ab"
    ]
    result = stbench.run(
        "method=sgsh",
        "guidance=motion",
        "vocabulary.sizes=[4]",
        "n_jobs=1",
        dataset=clips,
        output=tmp_path,
    )
    assert len(result.flagged["without_kept_frame"]) == 2
    assert result.class_counts["b"]["frames_kept"] == 0 < result.class_counts["a"]["frames_kept"]
