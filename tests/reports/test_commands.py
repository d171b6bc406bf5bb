import csv
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from records import make_record, store

from stbench.cli.main import main
from stbench.video import open_video, write_video

ROOT = Path(__file__).parents[2]
OUTSIDE = """
defaults: [_outside]
function: {_target_: shown_detector.saliency}
threshold: 1.0e-3
"""


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A disc that swings from side to side."""
    path = tmp_path_factory.mktemp("clip") / "swing $1$ (é).avi"
    frames = np.full((24, 48, 64), 40, np.uint8)
    for t, frame in enumerate(frames):
        cv2.circle(frame, (round(32 + 12 * np.sin(t / 2)), 24), 5, 230, -1)
    write_video(path, frames)
    return str(path)


def circled_rows(path):
    """How many bands of the picture hold green circles."""
    blue, green, _ = cv2.split(cv2.imread(str(path)).astype(np.int16))
    rows = np.flatnonzero((green - blue > 100).any(1))
    return len(rows) and 1 + np.count_nonzero(np.diff(rows) > 60)


def test_tables_load_no_heavy_library(tmp_path):
    store(tmp_path, [make_record(range(9))])
    command = [sys.executable, "-X", "importtime", "-m", "stbench", "tables", tmp_path]
    result = subprocess.run([*command, "--format", "csv"], capture_output=True, text=True)
    assert list(csv.reader(result.stdout.splitlines()))[2][-1].startswith("75.0 (")
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"numba", "cv2", "sklearn", "matplotlib", "hydra"}


@pytest.mark.parametrize(("words", "rows"), [([], 5), (["detector=asym,dense"], 2)])
def test_show_draws_a_row_for_each_detector(clip, tmp_path, words, rows):
    assert main(["show", clip, "-o", str(tmp_path / "a.png"), *words]) == 0
    assert circled_rows(tmp_path / "a.png") == rows


def test_show_draws_an_outside_detector(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "detector").mkdir()
    (tmp_path / "detector" / "mine.yaml").write_text(OUTSIDE)
    (tmp_path / "shown_detector.py").write_text(
        "import numpy\ndef saliency(blurred, sigma, tau): return numpy.gradient(blurred, axis=0)**2"
    )
    output = tmp_path / "a.png"
    assert main(["show", clip, "-o", str(output), "-cd", str(tmp_path), "detector=mine"]) == 0
    assert circled_rows(output) == 1


@pytest.mark.parametrize(
    ("word", "size"), [("scales=single", (600, 1200)), ("method=sgsh", (600, 1600))]
)
def test_show_writes_a_video_of_every_frame(clip, tmp_path, word, size):
    assert main(["show", clip, "-o", str(tmp_path / "a.mp4"), word]) == 0
    assert open_video(tmp_path / "a.mp4").shape == (24, *size)


def test_show_plots_the_filters(tmp_path):
    assert main(["show", "--filters", "-o", str(tmp_path / "a.svg"), "scales.taus=[3]"]) == 0
    assert "tau = 3" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show", "CLIP", "-o", "CLIP"], "is the video itself"),
        (["show", "CLIP", "-o", "a.txt"], "must end in"),
        (["show", "CLIP", "-o", "a.png", "--at", "24"], "from 0 to 23"),
        (["show", "CLIP", "-o", "a.png", "--views", "flow"], "needs guidance"),
        (["show", "CLIP", "-o", "a.png", "--views", "saliency", "guidance=motion"], "no view"),
        (["show", "absent.avi", "-o", "a.png"], "absent.avi"),
        (["show", "-o", "a.png"], "takes one video"),
        (["repeatability", "CLIP", "detector=dense"], "no space-time saliency"),
        (["repeatability", "CLIP", "guidance=saliency"], "without guidance"),
        (["tables", "."], "holds no results.json"),
    ],
)
def test_bad_input_gets_a_message(clip, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    assert main([clip if word == "CLIP" else word for word in words]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_repeatability_stores_what_it_prints(tmp_path, capsys):
    small = ["dataset.subjects=3", "dataset.takes=1", f"cache_dir={tmp_path}", "scales=single"]
    assert (
        main(["repeatability", "--clips", "2", "-o", str(tmp_path), "detector=asym", *small]) == 0
    )
    result, printed = json.loads((tmp_path / "repeatability.json").read_text()), capsys.readouterr()
    found, points = np.sum([(t["found"]["asym"], t["points"]) for t in result["trials"]], 0)
    (total,) = [line for line in printed.out.splitlines() if line.startswith("| all")]
    assert f"| {100 * found / points:.1f} (" in total
    assert result["format_version"] == 1 and len(result["trials"]) == 24
    assert "2 clips of synthetic (SYNTHETIC data)" in printed.out


def reproduce(folder, *words):
    command = [sys.executable, ROOT / "scripts" / "reproduce.py", f"cache_dir={folder}", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_reproduce_says_when_there_is_no_dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("STBENCH_DATA", str(tmp_path))
    result = reproduce(tmp_path)
    assert result.returncode == 1
    assert "Skipping kth" in result.stderr and "No dataset is present" in result.stderr


def test_reproduce_runs_a_narrowed_sweep_and_reports_it(tmp_path, monkeypatch):
    monkeypatch.setenv("STBENCH_DATA", str(tmp_path))
    small = ["dataset.subjects=4", "dataset.takes=1", "vocabulary.sizes=[20]", "n_jobs=1"]
    plan = ["--experiments", "table1", "--datasets", "synthetic", "detector=asym,cuboids"]
    result = reproduce(tmp_path, *plan, *small)
    assert result.returncode == 0, result.stderr
    (folder,) = (tmp_path / "outputs" / "reproduce").iterdir()
    assert len(list(folder.rglob("results.json"))) == 2
    for name in ("tables.md", "tables.csv", "tables.tex", "report.html"):
        assert "Paired comparisons: synthetic (SYNTHETIC" in (folder / name).read_text("utf-8")
    figures = {path.name[:12] for path in folder.glob("figures/*")}
    assert figures == {"2012_figure1", "2012_figure2", *(f"2016_figure{n}" for n in range(1, 7))}
