"""HOG, HOF, MBH, HOG3D and cuboids."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import plain_beyond
import pytest
from configured import default_part

import stbench
from stbench.core import footage
from stbench.core.footage import Stretch, as_floats
from stbench.core.points import in_order, make_points
from stbench.errors import StbenchError

CELLS = ["hog", "hof", "hoghof", "mbh", "track_hog", "track_hof", "track_mbh"]
ALL = [*CELLS, "hog3d", "cuboid"]
VIDEO, _ = plain_beyond.scene()
FLOW = default_part("flow", "fine")


@dataclass(frozen=True, eq=False)
class Given:
    field: np.ndarray

    def __call__(self, stretch):
        return self.field


def options(name, flow=FLOW):
    part = default_part("descriptor", name)
    return {key: flow for key in ("flow", "track") if getattr(part, key, None)}


def some_points(shape, count=40, sigmas=(2, 3), taus=(2, 3)):
    rng = np.random.default_rng(1)
    places = [np.r_[0, size - 1, rng.integers(size, size=count - 2)] for size in shape]
    return in_order(make_points(*places, rng.choice(sigmas, count), rng.choice(taus, count), 1))


@pytest.mark.parametrize("block", [1, 4])
@pytest.mark.parametrize("name", CELLS)
def test_histograms_match_the_plain_ones(name, block):
    video = np.ascontiguousarray(VIDEO[:, :59, :73])  # the last blocks are cut short
    points, flow = some_points(video.shape), FLOW(Stretch(video))
    part = default_part("descriptor", name)
    fields = plain_beyond.field_votes(name.split("_")[-1], as_floats(video), flow, part.bins)
    layout = part.width, part.duration, part.cells, part.steps, block, part.norm
    expected = plain_beyond.cell_histograms(fields, points, *layout, flow if part.track else None)
    found = stbench.describe(video, points, name, block=block, **options(name))
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("name", ["hog3d", "cuboid"])
def test_lattice_descriptors_match_the_plain_ones(name):
    points = some_points(VIDEO.shape, sigmas=(2, 2.83, 4), taus=(2, 4))
    expected = getattr(plain_beyond, name)(as_floats(VIDEO), points)
    np.testing.assert_allclose(stbench.describe(VIDEO, points, name), expected, atol=1e-3)


def test_hoghof_has_laptevs_layout():
    ramp = np.broadcast_to(np.arange(60, dtype=np.uint8)[:, None], (20, 60, 60))
    leftwards = np.zeros((20, 60, 60, 2), np.float32)
    leftwards[:, :24, :, 0] = -1  # in the top row of cells alone
    (vector,) = stbench.describe(ramp, [[10, 29, 29, 2, 2]], "hoghof", flow=Given(leftwards))
    hog, hof = vector[:72].reshape(2, 3, 3, 4), vector[72:].reshape(2, 3, 3, 5)
    assert (hog.argmax(-1) == 2).all()
    assert (hof[:, 0].argmax(-1) == 2).all() and (hof[:, 1:].argmax(-1) == 4).all()


def test_a_tracked_patch_sees_a_panning_picture_stand_still():
    picture = np.random.default_rng(0).integers(256, size=(60, 120), dtype=np.uint8)
    panning = np.stack([np.roll(picture, 4 * (t - 8), 1) for t in range(16)])
    flow = np.tile(np.float32([4, 0]), (*panning.shape, 1))
    point = [[8, 30, 60, 3, 2]]
    standing = stbench.describe(np.stack([picture] * 16), point, "track_hog", track=None)
    tracked = stbench.describe(panning, point, "track_hog", track=Given(flow))
    np.testing.assert_allclose(tracked, standing, atol=1e-5)
    assert not np.allclose(stbench.describe(panning, point, "track_hog", track=None), standing)


@pytest.mark.parametrize("name", ALL)
def test_mirroring_a_vector_equals_mirroring_the_clip(name):
    points, flow = some_points(VIDEO.shape), FLOW(Stretch(VIDEO))
    opposite = points.copy()
    opposite["x"] = VIDEO.shape[2] - 1 - points["x"]
    turned = Given(flow[:, :, ::-1] * np.float32([-1, 1]))
    expected = stbench.describe(VIDEO[:, :, ::-1], opposite, name, **options(name, turned))
    vectors = stbench.describe(VIDEO, points, name, **options(name, Given(flow)))
    np.testing.assert_allclose(
        default_part("descriptor", name).mirror(vectors), expected, atol=2e-3
    )


@pytest.mark.parametrize("name", ALL)
def test_stretches_give_the_vectors_of_the_whole(name, monkeypatch):
    video, _ = plain_beyond.scene(70, 48, 48, pan=(1, 0))
    points = some_points(video.shape, 300)
    chosen = options(name, default_part("flow", "fine_steady"))
    whole = stbench.describe(video, points, name, **chosen)
    monkeypatch.setattr(footage, "STRETCH_VOXELS", 1)
    np.testing.assert_array_equal(stbench.describe(video, points, name, **chosen), whole)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 40), (2, 30, 30)])
def test_tiny_and_blank_clips_give_finite_vectors(name, shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    points, size = some_points(shape, 4), default_part("descriptor", name).size
    assert np.isfinite(stbench.describe(noise, points, name, **options(name))).all()
    blank = stbench.describe(np.zeros_like(noise), points, name, **options(name))
    assert np.isfinite(blank).all() and blank.any() == ("hof" in name)  # stillness has a bin
    assert stbench.describe(noise, points[:0], name).shape == (0, size)


def test_large_frames_are_described_at_the_working_size():
    large = np.stack([cv2.resize(f, None, fx=3, fy=3, interpolation=0) for f in VIDEO])
    points = some_points(VIDEO.shape)
    scaled = make_points(
        points["t"], 3 * points["y"] + 1, 3 * points["x"] + 1, 3 * points["sigma"], points["tau"], 1
    )
    chosen = options("track_mbh") | {"side": 60}
    np.testing.assert_array_equal(
        stbench.describe(large, scaled, "track_mbh", **chosen),
        stbench.describe(VIDEO, points, "track_mbh", **chosen),
    )


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("hog", "bins", 6),
        ("hog", "track", True),
        ("mbh", "side", 3),
        ("hof", "still", "abc"),
        ("hog3d", "cells", 0),
        ("cuboid", "smoothing", 0),
    ],
)
def test_wrong_values_are_named(name, key, value):
    with pytest.raises(StbenchError, match=f"descriptor.{key}"):
        replace(default_part("descriptor", name), **{key: value})
