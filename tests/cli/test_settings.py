"""Settings that would mislead, users' YAML files, and repeating a run."""

import json
import shutil

import pytest
from configured import method_of
from movers import on, predictions, run, shell, stbench_main

import stbench
from stbench.config.building import build_method
from stbench.config.composing import compose

METHOD = "# @package _global_\ndefaults:\n  - bow\n  - override /detector: klt\n"


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ("+threshold=1", "Did you mean detector.threshold?"),
        ("+scales.sigma=[4]", "Did you mean scales.sigmas?"),
        ("detector.treshold=1", "Did you mean detector.threshold?"),
        ("+detector.treshold=1", "Did you mean threshold?"),
        ("detectr=asym", "Did you mean detector?"),
        ("detector=haris", "Did you mean harris?"),
        ("flow.smoothness=9", "flow.smoothness would have no effect"),
        ("-m seed=0,1 flow.smoothness=9", "flow.smoothness would have no effect"),
        ("method=best descriptor.clip=0.3", "descriptor.clip would have no effect"),
        ("timeline.step=1", "timeline.step would have no effect"),
        ("density=2 detector.threshold=1", "detector.threshold would have no effect"),
        ("experiment=table2 hydra.run.dir=x", "hydra.sweep.dir"),
        ("hydra.sweep.dir=x", "hydra.run.dir"),
    ],
)
def test_a_setting_with_no_effect_is_refused(tmp_path, monkeypatch, capsys, overrides, words):
    monkeypatch.chdir(tmp_path)
    assert stbench_main("run", *overrides.split()) == 1
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_in_a_sweep_a_setting_names_only_the_runs_that_use_it(movers, tmp_path):
    results = stbench.sweep(
        *on(movers), "descriptor=hog,hof", "flow=dis", "flow.preset=fast", output=tmp_path
    )
    assert ["flow.preset=fast" in result.departures for result in results] == [False, True]


def test_a_mistyped_command_suggests_the_right_one():
    assert "Did you mean predict?" in shell("predcit").stderr


@pytest.mark.parametrize("path", ["a/${oc.env:HOME}", r"C:\${x}\\${y", "it's ${"])
def test_a_path_is_text(path):
    assert compose(["dataset=folder", f"dataset.root={path}"]).settings["dataset"]["root"] == path


def own_method(folder, content):
    (folder / "method").mkdir()
    (folder / "method/mine.yaml").write_bytes(content)
    return build_method(compose(["method=mine"], [folder]).settings)


@pytest.mark.parametrize(
    "content",
    [
        METHOD.encode("utf-8-sig"),
        METHOD.encode("utf-16"),
        f"# café\n{METHOD}".replace("\n", "\r\n").encode("cp1252"),
        f"---\n{METHOD}".encode(),
        METHOD.partition("\n")[2].encode(),
    ],
)
def test_a_method_file_is_read_as_editors_save_it(tmp_path, content):
    assert own_method(tmp_path, content) == method_of("detector=klt")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1: expected settings"),
        ("- a\n- b\n", "line 1: expected settings"),
        (METHOD.replace("  ", "\t"), "line 3: indent with spaces"),
        (METHOD + "seed: 1\nseed: 2\n", "line 6: found duplicate key"),
    ],
)
def test_a_broken_method_file_is_named_with_its_line(tmp_path, content, words):
    with pytest.raises(stbench.StbenchError, match=f"mine.yaml, {words}"):
        own_method(tmp_path, content.encode())


@pytest.fixture
def finished(movers, tmp_path, monkeypatch):
    """A run with relative paths and a method of the user's, whose file is then lost."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(movers.parent, "my clips")
    (tmp_path / "mine").mkdir()
    own_method(tmp_path / "mine", METHOD.encode())
    run(
        tmp_path / "first",
        *on("my clips/clips.csv"),
        "-cd",
        "mine",
        "method=mine",
        "detector.threshold=1e-7",
    )
    shutil.rmtree("mine")
    monkeypatch.chdir(tmp_path / "my clips/down")
    return tmp_path / "first"


def test_a_run_is_repeated_from_its_folder_alone(finished, tmp_path, capsys):
    assert stbench_main("run", "--from", finished, "-o", tmp_path / "second") == 0
    assert (
        "the code and the settings are the same.\nThe predictions are the same"
        in capsys.readouterr().out
    )
    assert predictions(tmp_path / "second") == predictions(finished)
    changed = stbench.repeat(
        tmp_path / "second", "detector=asym", "seed=1", output=tmp_path / "third"
    )
    assert "detector.threshold" in changed.differences[0]
    assert (changed.config["detector"]["threshold"], changed.config["seed"]) == (1e-4, 1)


def edit(folder, change):
    record = json.loads((folder / "results.json").read_text())
    change(record)
    (folder / "results.json").write_text(json.dumps(record))


def test_a_repeat_keeps_old_defaults_and_says_what_differs(finished, tmp_path):
    def age(record):
        record["config"]["detector"]["budget"] = 1
        record["config"]["method"]["channels"]["local"]["detector"]["budget"] = 1
        record["versions"]["code"] = "older"

    edit(finished, age)
    shutil.copy("p0_down0.avi", "p0_down1.avi")
    result = stbench.repeat(finished, output=tmp_path / "second")
    assert result.points_per_frame <= 1 and "detector.budget=1" in result.departures
    assert [line[:15] for line in result.differences[:2]] == ["The data differ", "The code differ"]


def test_a_result_cannot_ask_for_code_to_be_run(finished):
    edit(
        finished,
        lambda record: record.update(
            command=record["command"].replace(
                "stbench run", "stbench run classifier._target_=this.s"
            )
        ),
    )
    with pytest.raises(stbench.StbenchError, match=r"this\.s.*-cd"):
        stbench.repeat(finished)
