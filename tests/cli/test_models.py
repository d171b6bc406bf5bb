import csv
import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from movers import mover, on, predictions, run, shell, stbench_main

from stbench.config.choices import options
from stbench.video import write_video


def train(path, *overrides):
    assert stbench_main("train", "-o", path, *overrides) == 0
    return path


def predict(capsys, *arguments):
    capsys.readouterr()
    assert stbench_main("predict", *arguments, "--n-jobs", 1) == 0
    return list(csv.DictReader(capsys.readouterr().out.splitlines()))


@pytest.fixture(scope="module")
def model(movers, tmp_path_factory):
    return train(tmp_path_factory.mktemp("model") / "movers.model", *on(movers))


@pytest.mark.parametrize(
    "parts",
    [
        *([f"method={name}"] for name in options("method")),
        ["detector=hessian", "classifier=chi2", "dataset.scale=0.8"],
        ["detector=dense", "descriptor=cuboid", "classifier=linear"],
    ],
    ids=" ".join,
)
def test_predict_reproduces_a_runs_predictions(movers, tmp_path, capsys, parts):
    overrides = [*on(movers), *parts]
    run(tmp_path / "run", *overrides)
    expected = [row for row in predictions(tmp_path / "run") if row["group"] == "p2"]
    path = train(tmp_path / "m", *overrides, "--fold", 2)
    found = predict(capsys, path, *(movers.parent / row["clip"] for row in expected))
    assert list(found[0]) == ["path", "label", "score"]
    assert [row["label"] for row in found] == [row["predicted"] for row in expected]
    scores = [[float(row["score"]) for row in rows] for rows in (found, expected)]
    np.testing.assert_allclose(*scores, atol=2e-3)


def test_a_long_video_is_labelled_window_by_window(model, tmp_path, capsys):
    parts = [mover(action, 9, (length, 40, 48)) for action, length in (("down", 48), ("pulse", 30))]
    write_video(tmp_path / "long.avi", np.concatenate(parts))
    rows = predict(capsys, model, tmp_path / "long.avi", "--window", 24)
    assert [(row["start"], row["end"], row["label"]) for row in rows] == [
        ("0", "24", "down"),
        ("24", "48", "down"),
        ("48", "72", "pulse"),
        ("54", "78", "pulse"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format_version": 2', '"format_version": 9', "format version 9"),
        ('"Sift3d"', '"this.Anything"', "no part called"),
        ('"part": "Sift3d"', '"outside_function": "this.s"', "--function"),
    ],
)
def test_a_model_file_cannot_ask_for_imports(model, movers, tmp_path, capsys, old, new, words):
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(tmp_path / "m", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old.encode(), new.encode()))
    assert stbench_main("predict", tmp_path / "m", movers.parent / "down/p0_down0.avi") == 1
    assert words in capsys.readouterr().err
    assert "this" not in sys.modules


@pytest.mark.parametrize("keep", [0, 0.5, 0.99])
def test_a_cut_model_file_is_refused(model, movers, tmp_path, capsys, keep):
    (tmp_path / "m").write_bytes(model.read_bytes()[: int(keep * model.stat().st_size)])
    assert stbench_main("predict", tmp_path / "m", movers.parent / "down/p0_down0.avi") == 1
    assert "not a stbench model" in capsys.readouterr().err


def test_the_how_to_for_a_new_detector_works_as_written(movers, tmp_path):
    page = (Path(__file__).parents[2] / "docs/new-detector.md").read_text()
    for name, text in re.findall(r"`(mine/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_video(tmp_path / "clip.avi", mover("down", 0))
    small = [*on(movers), "n_jobs=2", f"cache_dir={tmp_path / 'cache'}"]
    printed = {}
    for line in re.findall(r"^stbench (.*)", page, re.MULTILINE):
        words = line.split()
        done = shell(*words, *(small if words[0] in ("run", "train") else []), cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        printed[words[0]] = done.stdout
    assert "flicker" in printed["tables"] and "clip.avi,down," in printed["predict"]
    assert (tmp_path / "flicker.png").stat().st_size > 1000

    source = tmp_path / "mine/flicker.py"
    source.write_text(source.read_text().replace("return ", "return 1000 * "))
    shell("run", "-cd", "mine", "detector=flicker", *small, "hydra.run.dir=changed", cwd=tmp_path)
    records = [json.loads(path.read_text()) for path in sorted(tmp_path.rglob("results.json"))]
    densities = [r["points_per_frame"] for r in records if r["parts"]["detector"] == "flicker"]
    assert densities[0] > densities[1]
