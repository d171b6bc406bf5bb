import numpy as np
import pytest
from movers import mover, on, predictions, run, stbench_main

import stbench
from stbench.video import write_video

HEADER = "# point-type y-norm x-norm t-norm y x t sigma2 tau2 dscr-hog(72) dscr-hof(90)"


def extract(*arguments):
    assert stbench_main("extract", *arguments, "n_jobs=1") == 0


@pytest.fixture
def clip(movers):
    return movers.parent / "down/p0_down0.avi"


def test_each_format_holds_what_the_functions_give(clip, tmp_path):
    video = stbench.read_video(clip)
    points = stbench.detect(video)
    table, vectors = np.array(points.tolist()), stbench.describe(video, points)
    for name in ("npz", "csv", "stip"):
        extract(clip, "-o", tmp_path, "--format", name)
    with np.load(tmp_path / "p0_down0.npz") as file:
        np.testing.assert_array_equal(file["points"].tolist(), table)
        np.testing.assert_array_equal(file["descriptors"], vectors)
    rows = np.loadtxt(tmp_path / "p0_down0.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(rows, np.hstack([table, vectors]), atol=6e-7)
    assert (tmp_path / "p0_down0.txt").read_text().splitlines()[:2] == [HEADER, "# p0_down0"]
    rows = np.loadtxt(tmp_path / "p0_down0.txt")
    np.testing.assert_allclose(rows[:, 1:4], table[:, [1, 2, 0]] / (40, 48, 24), 1e-6)
    np.testing.assert_array_equal(rows[:, 4:7], table[:, [1, 2, 0]] + 1)
    np.testing.assert_allclose(rows[:, 7:9], table[:, 3:5] ** 2, 1e-6)
    np.testing.assert_allclose(rows[:, 9:], stbench.describe(video, points, "hoghof"), atol=6e-7)


def test_signed_values_keep_their_sign_in_text(clip, tmp_path):
    for name in ("npz", "csv"):
        extract(clip, "-o", tmp_path, "--format", name, "descriptor=cuboid")
    expected = np.load(tmp_path / "p0_down0.npz")["descriptors"]
    rows = np.loadtxt(tmp_path / "p0_down0.csv", delimiter=",", skiprows=1)
    assert expected.min() < -0.01
    np.testing.assert_allclose(rows[:, 6:], expected, atol=6e-7)


def test_coordinates_are_the_sources_after_resizing(tmp_path):
    t, y, x = np.indices((30, 80, 120))
    flash = 200 * np.exp(-((y - 24.5) ** 2 + (x - 90.5) ** 2) / 50 - (t - 14) ** 2 / 8)
    write_video(tmp_path / "flash.avi", flash.astype(np.uint8))
    options = ["detector=hessian", "scales=single", "dataset.scale=0.5"]
    extract(tmp_path / "flash.avi", "-o", tmp_path, *options)
    points = np.load(tmp_path / "flash.npz")["points"]
    assert points[points["saliency"].argmax()].tolist()[:5] == (14, 24.5, 90.5, 4, 2)


def test_videos_with_one_stem_never_share_a_file(tmp_path):
    paths = [tmp_path / name for name in ("a/x.avi", "b/x.avi", "a/x.mkv")]
    for seed, path in enumerate(paths):
        write_video(path, mover("down", seed, (20 + seed, 40, 48)))
    extract(*paths[:2], "-o", tmp_path / "out")
    extract(paths[2], paths[1], "-o", tmp_path / "out")
    frames = {path.name: np.load(path)["shape"][0] for path in (tmp_path / "out").glob("*.npz")}
    assert frames == {"x.npz": 20, "x-2.npz": 21, "x-3.npz": 22}


def test_a_run_reads_all_formats_in_place_of_its_own_features(movers, tmp_path):
    clips, labels = sorted(movers.parent.glob("*/*.avi")), []
    for name in ("npz", "csv", "stip"):
        extract(
            *clips, "-o", tmp_path / name, "--format", name, "scales=single", "descriptor=sift3d"
        )
    joined = tmp_path / "all.txt"  # as Laptev's program writes many videos
    joined.write_text("".join(path.read_text() for path in (tmp_path / "stip").glob("*.txt")))
    own = run(tmp_path / "own", *on(movers))
    for source in ("npz", "csv", "stip", "all.txt"):
        record = run(tmp_path / f"run-{source}", *on(movers), f"features={tmp_path / source}")
        labels.append([row["predicted"] for row in predictions(tmp_path / f"run-{source}")])
        assert record["points_per_frame"] == own["points_per_frame"]
        assert record["parts"]["detector"] == "imported" and record["accuracy"] > 0.9
    assert labels == labels[:1] * 4


def test_a_clip_without_imported_features_is_named(movers, clip, tmp_path, capsys):
    extract(clip, "-o", tmp_path / "one")
    overrides = [f"features={tmp_path / 'one'}", f"hydra.run.dir={tmp_path / 'run'}"]
    assert stbench_main("run", *on(movers), *overrides) == 1
    assert "no features for across/p0_across0.avi" in capsys.readouterr().err
