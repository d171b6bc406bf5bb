import csv
import os
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from movers import ACTIONS, mover, on, predictions, recording, run, shell, stbench_main

import stbench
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
        *([f"method={name}"] for name in ("best", "bow", "sgsh", "sh")),
        ["method=sgsh", "guidance=motion", "classifier=rbf_scaled"],
        ["classifier=_outside", "classifier.estimator._target_=sklearn.svm.SVC"],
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
    assert list(found[0]) == ["path", "label", "score", "probability", "note"]
    assert [row["label"] for row in found] == [row["predicted"] for row in expected]
    scores = [[float(row["score"]) for row in rows] for rows in (found, expected)]
    np.testing.assert_allclose(*scores, atol=2e-3)


def test_predict_loads_no_library_that_only_training_needs(movers, tmp_path):
    model, clip = train(tmp_path / "m", *on(movers), "method=best"), movers.parent / "down"
    command = [sys.executable, "-X", "importtime", "-m", "stbench", "predict", model]
    for _ in range(2):  # the first may compile
        done = subprocess.run([*command, next(clip.iterdir())], capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported and ",down," in done.stdout
    assert not imported & {"sklearn", "hydra", "joblib", "pandas", "scipy.linalg"}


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
    assert list(rows[0])[:5] == ["path", "label", "score", "start", "end"]
    assert predict(capsys, model, tmp_path / "long.avi", "--window", "0.96s") == rows


def test_a_window_in_which_nothing_moves_gets_no_label(model, tmp_path, capsys):
    write_video(tmp_path / "long.avi", recording(["down", "rest"], 9))
    rows = predict(capsys, model, tmp_path / "long.avi", "--window", 24, "--step", 76)
    assert [(row["label"], row["note"]) for row in rows] == [("down", ""), ("", "nothing moves")]


@pytest.mark.parametrize(("zoom", "repeats"), [(4, 1), (1, 3), (3, 2)])
def test_videos_are_brought_to_the_size_and_rate_of_training(
    model, tmp_path, capsys, zoom, repeats
):
    for action in ACTIONS:
        clip = mover(action, 40)
        write_video(tmp_path / f"a/{action}.avi", clip)
        larger = clip.repeat(zoom, 1).repeat(zoom, 2).repeat(repeats, 0)
        write_video(tmp_path / f"b/{action}.avi", larger, 25 * repeats)
    same, other = (
        [list(row.values())[1:] for row in predict(capsys, model, tmp_path / f)] for f in "ab"
    )
    assert same == other and tuple(row[0] for row in same) == ACTIONS


def test_clips_without_motion_get_the_reason_and_no_label(model, tmp_path, capsys):
    clips = {
        "black": np.zeros((20, 40, 48), np.uint8),
        "one": mover("down", 1)[:1],
        "still": mover("rest", 1),
    }
    for name, frames in clips.items():
        write_video(tmp_path / f"{name}.avi", frames)
    rows = predict(capsys, model, tmp_path)
    assert [row["note"] for row in rows] == ["nothing moves", "it has one frame", "nothing moves"]
    assert {row[key] for row in rows for key in ("label", "score", "probability")} == {""}


def test_a_damaged_file_gets_a_row_and_stops_no_other(model, tmp_path, capsys):
    (tmp_path / "a.mp4").write_text("not a video")
    write_video(tmp_path / "b.avi", mover("down", 3))
    capsys.readouterr()
    assert stbench_main("predict", model, tmp_path, "--n-jobs", 1) == 1
    damaged, sound = csv.DictReader(capsys.readouterr().out.splitlines())
    assert "a.mp4: it is damaged" in damaged["note"] and not damaged["label"]
    assert sound["label"] == "down" and 0.5 < float(sound["probability"]) <= 1


def test_one_clip_a_class_is_enough_to_train(tmp_path, capsys):
    for action in ACTIONS:
        write_video(tmp_path / f"clips/{action}/1.avi", mover(action, 1))
    write_video(tmp_path / "new.avi", mover("pulse", 2))
    path = train(
        tmp_path / "m",
        "dataset=folder",
        f"dataset.root={tmp_path / 'clips'}",
        "method=best",
        "n_jobs=1",
    )
    (row,) = predict(capsys, path, tmp_path / "new.avi")
    assert (row["label"], row["probability"]) == ("pulse", "")


def test_names_are_printed_as_utf_8_whatever_the_streams_encoding(model, tmp_path):
    write_video(tmp_path / "歩く.avi", mover("down", 3))
    done = shell(
        "predict",
        model,
        "歩く.avi",
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        encoding="utf-8",
    )
    assert "歩く.avi,down" in done.stdout


@pytest.mark.parametrize(
    "name", ["format1.model", "format1-best.model", "format1-cuboids.model", "new"]
)
def test_a_model_whose_arrays_do_not_fit_is_refused(model, tmp_path, name):
    path = model if name == "new" else Path(__file__).parents[1] / "stored" / name
    with zipfile.ZipFile(path) as source:
        members = {member: source.read(member) for member in source.namelist()}
    unused = ("error.npy", "header.json")
    for member in (member for member in members if not member.endswith(unused)):
        array = np.load(BytesIO(members[member]))
        changes = [
            None,
            np.stack([array, array]),
            *([array[1:], array * np.nan] if array.ndim else []),
        ]
        for changed in changes:
            with zipfile.ZipFile(tmp_path / "m", "w") as target:
                for other in members.keys() - {member}:
                    target.writestr(other, members[other])
                if changed is not None:
                    with target.open(member, "w") as file:
                        np.save(file, changed)
            with pytest.raises(stbench.StbenchError, match="model"):
                stbench.load_model(tmp_path / "m")
                print("accepted", member, changed if changed is None else changed.shape)


def test_sure_predictions_are_right_on_people_who_were_held_out(real_data):
    data = [
        "dataset=weizmann",
        f"dataset.root={real_data / 'weizmann'}",
        "vocabulary=quick",
        "detector=cuboids",
    ]
    dataset, found = stbench.load_dataset(*data), []
    for fold in (0, 3, 6):
        clips = [dataset.clips[index] for index in dataset.folds[fold][1]]
        answers = stbench.train(*data, fold=fold).predictions([clip.path for clip in clips])
        found += [
            (own.probability, own.label == c.label) for own, c in zip(answers, clips, strict=True)
        ]
    sure = [is_right for probability, is_right in found if probability >= 0.9]
    assert 5 < len(sure) < len(found) and np.mean(sure) >= 0.9


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format_version": 2', '"format_version": 9', "format version 9"),
        ('"Sift3d"', '"this.Anything"', "no part called"),
        ('"part": "Sift3d"', '"outside_function": "this.s"', "--function"),
        ('"part": "Sift3d"', '"outside_class": "this.s"', "--function"),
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
