import numpy as np
import plain
import pytest
from movers import mover

import stbench
from stbench.core import footage
from stbench.descriptors.sift3d import face_normals


def scattered(shape, count):
    """Points anywhere, the very corners included, in no order."""
    rng = np.random.default_rng(0)
    places = np.vstack([rng.integers(0, shape, (count - 2, 3)), (0, 0, 0), np.subtract(shape, 1)])
    return np.column_stack([places, rng.choice(plain.SCALES, (count, 2)), np.ones(count)])


def test_faces_are_the_oracles():
    np.testing.assert_allclose(face_normals(), plain.face_normals(), atol=2e-6)


def test_vectors_are_the_oracles():
    video = mover("pulse", 0)
    points = scattered(video.shape, 60)
    expected = plain.sift3d(video.astype(np.float32) / 255, points)
    assert (stbench.describe(video, points) * expected).sum(1).min() > 0.995


@pytest.mark.parametrize(
    "clip", ["kth/boxing/person01_boxing_d1_uncomp.avi", "weizmann/run/ido_run.avi"]
)
def test_vectors_on_real_clips_are_the_oracles_also_as_bytes(clip, real_data):
    video = stbench.read_video(real_data / clip)[:50]
    points = stbench.detect(video)
    expected = plain.sift3d(video.astype(np.float32) / 255, np.array(points.tolist()))
    stored = stbench.FeatureExtractor().transform([video])[0][1].astype(float)
    for found in (
        stbench.describe(video, points),
        stored / np.linalg.norm(stored, axis=1)[:, None],
    ):
        assert (found * expected).sum(1).mean() >= 0.995


def test_a_blank_clip_gives_zeros():
    assert not stbench.describe(np.full((2, 9, 9), 0.5), [[1, 4, 4, 2, 2]]).any()


def test_stretches_give_exactly_the_vectors_of_the_whole(monkeypatch):
    video = mover("down", 0, (90, 30, 34))
    points = scattered(video.shape, 200)
    whole = stbench.describe(video, points)
    monkeypatch.setattr(footage, "STRETCH_VOXELS", 1)
    np.testing.assert_array_equal(stbench.describe(video, points), whole)
