import numpy as np
import pytest
from scipy import ndimage

from stbench.detectors.motion import Asymmetric, Cuboids
from stbench.errors import StbenchError
from stbench.inspection.changes import CHANGES, Change
from stbench.inspection.repeatability import RANDOM, Repeatability, matches
from stbench.reports.repeatability import repeatability_table

SETTINGS = {"density": 1, "frames": 30, "pixels": 3, "lag": 2, "seed": 0}
DETECTORS = {
    "asym": Asymmetric((2.0,), (2.0,), 1e-4, None),
    "cuboids": Cuboids((2.0,), (2.0,), 1e9, 0.01),  # its threshold and budget must not matter
}


def trials(video, *changes):
    return list(Repeatability(**SETTINGS)("clip", video, DETECTORS, changes))


@pytest.fixture(scope="module")
def texture():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(40, 64, 64)), (1, 2, 2))
    return (128 + 30 * noise / noise.std()).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("change", CHANGES[:8], ids=lambda change: change.name)
def test_pixels_go_where_positions_do(change):
    place, shape = np.array([[12.0, 20, 45]]), (30, 50, 70)
    blob = np.exp(-((np.indices(shape).T - place).T ** 2).sum(0) / 12)
    changed = change.apply(np.rint(255 * blob).astype(np.uint8), None)
    moved = change.forward(place, shape)
    assert np.abs(moved - place).max() > 0.5
    assert ndimage.center_of_mass(changed) == pytest.approx(moved[0], abs=0.1)
    assert change.backward(moved, shape) == pytest.approx(place)


def test_noise_and_compression_do_their_damage(texture):
    def damage(**options):
        changed = Change("", **options).apply(texture, np.random.default_rng(0))
        return np.std(changed - texture.astype(float))

    assert damage(noise=0.02) == pytest.approx(5.1, abs=0.1)
    assert damage(quality=10) > damage(quality=30) > damage() == 0


def test_a_point_has_one_partner_at_most():
    line = np.array([[1.0, 0, 0]])
    assert matches(line * [[0], [0], [0]], line * [[0], [5]]) == 1
    assert matches(line * [[0], [1]], line * [[0.4], [-0.9]]) == 2  # nearest first would find one


def test_an_exact_change_keeps_all_points_and_heavy_noise_few(texture):
    turned, drowned = trials(texture, Change("turn", degrees=90), Change("noise", noise=20))
    assert turned["points"] == drowned["points"] == 30
    assert turned["found"]["asym"] == turned["found"]["cuboids"] == 30
    assert max(turned["found"][RANDOM], *drowned["found"].values()) <= 6


def test_a_still_clip_is_reported_as_having_no_points():
    found = trials(np.zeros((20, 32, 32), np.uint8), CHANGES[0])
    table = repeatability_table({"trials": found, "settings": SETTINGS, "source": "videos"})
    assert table.rows[0][1:] == ["0", *["no points"] * 3]
    assert table.notes[-1].endswith("no points in: clip.")


def test_bad_settings_are_refused():
    with pytest.raises(StbenchError, match="--density"):
        Repeatability(**SETTINGS | {"density": 0})
