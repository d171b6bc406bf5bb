import json
import shutil

import numpy as np
import pytest
from configured import method_of
from matplotlib.figure import Figure
from movers import mover, on, predictions, run, shell, stbench_main
from sklearn.metrics import balanced_accuracy_score

from stbench.config.choices import groups, options
from stbench.config.composing import compose
from stbench.evaluation.run import find_runs
from stbench.reports.plots import size_plots
from stbench.video import read_video, write_video

CHOICES = [f"{group}={name}" for group in groups() for name in options(group)]


@pytest.mark.parametrize("choice", CHOICES)
def test_every_config_composes_and_builds(choice):
    assert compose([choice]).settings["seed"] == 0
    assert (
        choice.endswith(("pretrained", "fused")) or method_of(choice).sizes
    )  # those fetch weights


def test_real_datasets_default_to_the_papers_vocabulary():
    assert method_of("dataset=kth").sizes == tuple(range(500, 1501, 100))
    assert method_of().sizes == (1000,)
    assert len(method_of("vocabulary=paper").sizes) == 11


def test_the_record_agrees_with_the_predictions(movers, tmp_path, capsys):
    record = run(tmp_path, *on(movers), "vocabulary.sizes=[3,12]")
    rows = predictions(tmp_path)
    figures = [
        balanced_accuracy_score(*zip(*[(r["label"], r["predicted"]) for r in part], strict=True))
        for part in (rows[:24], rows[24:])
    ]
    assert (record["n_test"], len(rows), record["partial"]) == (24, 48, False)
    assert record["mean_class_accuracy"] == pytest.approx(np.mean(figures))
    assert figures[1] > 0.9
    (plot,) = size_plots(find_runs([tmp_path]))
    plot.draw(axes := Figure().subplots())
    np.testing.assert_allclose(axes.lines[0].get_xydata().T, [[3, 12], np.multiply(figures, 100)])
    assert record["departures"] == ["vocabulary.sizes=[3,12]", "vocabulary.restarts=2"]
    assert (record["parts"]["detector"], record["parts"]["flow"]) == ("asym", None)
    assert f"{100 * np.mean(figures):.1f}" in capsys.readouterr().out


def test_the_bare_command_says_synthetic_everywhere(tmp_path):
    done = shell("run", cwd=tmp_path)
    (folder,) = [path.parent for path in tmp_path.glob("outputs/*/*/results.json")]
    assert "synthetic" in done.stdout
    for name in ("results.json", "predictions.csv", "table.md", "report.html"):
        assert "synthetic" in (folder / name).read_text()
    assert 0.5 < np.mean([row["label"] == row["predicted"] for row in predictions(folder)]) < 1


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("detector=haris", "harris"),
        ("vocabulary=1000", "quick"),
        ("guidance=null", "none"),
        ("method.channels=3", "method.channels"),
        ("+method.channels.local.colour=red", "colour"),
        ("detectr=asym", "detectr"),
        ("scales.sigmas=abc", "scales.sigmas"),
        ("scales.taus=[2,2]", "scales.taus"),
        ("scales.taus=[[2],3]", "scales.taus"),
        ("detector.threshold=-1", "detector.threshold"),
        ("detector.budget=nan", "detector.budget"),
        ("+detector.colour=red", "colour"),
        ("vocabulary.sizes=[]", "vocabulary.sizes"),
        ("vocabulary.sizes=[1.5]", "vocabulary.sizes"),
        ("vocabulary.restarts=0", "vocabulary.restarts"),
        ("vocabulary.blocks=1", "vocabulary.blocks"),
        ("vocabulary.sample=5", "more words than descriptors"),
        ("classifier.costs=[0]", "classifier.costs"),
        ("dataset.scale=0", "dataset.scale"),
        ("seed=x", "seed"),
        ("seed=${nothing}", "nothing"),
        ("n_jobs=0", "n_jobs"),
        ("cache_dir=null", "cache_dir"),
        ("detector=asym,klt", "multirun"),
        ("detector", "detector"),
        ("parallel.address=somewhere", "parallel=dask"),
    ],
)
def test_a_wrong_value_gets_one_line_before_any_work(movers, tmp_path, capsys, override, words):
    places = [f"cache_dir={tmp_path / 'cache'}", f"hydra.run.dir={tmp_path / 'run'}"]
    assert stbench_main("run", *on(movers), *places, override) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert words in message
    assert not list(tmp_path.iterdir())


def test_an_unreadable_clip_is_named_before_any_work(movers, tmp_path, capsys):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    (folder / "pulse/p3_pulse1.avi").write_text("not a video")
    places = [f"cache_dir={tmp_path / 'cache'}", f"hydra.run.dir={tmp_path / 'run'}"]
    assert stbench_main("run", *on(folder / "clips.csv"), *places) == 1
    assert "p3_pulse1.avi" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("classifier", ["rbf", "chi2", "linear"])
def test_awkward_clips_and_classes_are_all_classified(movers, tmp_path, classifier):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    write_video(folder / "still.avi", np.full((20, 40, 48), 90, np.uint8))
    write_video(folder / "two.avi", mover("down", 5)[:2])
    write_video(folder / "only.avi", mover("down", 6, (30, 64, 70)))
    cut = folder / "down/p1_down0.avi"
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    with (folder / "clips.csv").open("a") as manifest:
        manifest.write("still.avi,down,p0\ntwo.avi,down,p1\nonly.avi,rare,p2\n")
    record = run(tmp_path / "run", *on(folder / "clips.csv"), f"classifier={classifier}")
    assert record["flagged"]["without_points"] == ["still.avi", "two.avi"]
    assert record["flagged"]["decoded_in_part"] == ["down/p1_down0.avi"]
    by_clip = {row["clip"]: row["predicted"] for row in predictions(tmp_path / "run")}
    assert len(by_clip) == record["n_test"] == 27
    assert by_clip["only.avi"] != "rare"  # its fold's training has no such class


def test_clips_of_mixed_sizes_and_rates_are_brought_to_one(movers, tmp_path):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    for number, path in enumerate(sorted(folder.glob("*/*.avi"))):
        zoom, repeats = [(1, 1), (2, 1), (1, 2), (3, 2), (1, 1)][number % 5]
        frames = read_video(path).repeat(zoom, 1).repeat(zoom, 2).repeat(repeats, 0)
        write_video(path, frames, 25 * repeats)
    mixed, plain = (
        run(tmp_path / n, *on(m)) for n, m in (("a", folder / "clips.csv"), ("b", movers))
    )
    assert mixed["sizes"] == plain["sizes"]
    assert mixed["dataset"]["notes"][-1] == (
        "Clips were brought to a shorter side of 40 pixels and 25 frames a second. They had "
        "shorter sides of 40 to 120, and rates of 25 to 50."
    )


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda record: record["tested"]["groups"].pop(), "differ in length"),
        (lambda record: record["dataset"]["classes"].pop(), "class that it lacks"),
        (lambda record: record["sizes"][0]["predicted"].reverse(), "not that of its predictions"),
        (lambda record: record.update(accuracy=float("nan")), "accuracy cannot be nan"),
    ],
)
def test_a_result_whose_lists_do_not_fit_is_refused(movers, tmp_path, capsys, damage, words):
    damage(record := run(tmp_path, *on(movers)))
    (tmp_path / "results.json").write_text(json.dumps(record))
    assert stbench_main("tables", tmp_path) == 1
    assert words in capsys.readouterr().err


def test_two_groups_are_enough(movers, tmp_path):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    lines = movers.read_text().splitlines()
    (folder / "clips.csv").write_text("\n".join(lines[:13]))
    assert run(tmp_path / "run", *on(folder / "clips.csv"))["accuracy"] > 0.6


@pytest.mark.parametrize("name", ["my clips (é), 2", "Jo's [new] a=b", "2024", "50% #1 {x}"])
@pytest.mark.parametrize("sweep", [False, True])
def test_paths_need_no_quoting(movers, tmp_path, monkeypatch, name, sweep):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(movers.parent, name)
    out = ["-m", f"hydra.sweep.dir=out {name}"] if sweep else [f"hydra.run.dir=out {name}/0"]
    assert stbench_main("run", *on(f"{name}/clips.csv"), f"dataset.root={name}", *out) == 0
    assert len(predictions(tmp_path / f"out {name}/0")) == 24


def test_swept_parts_take_settings_that_the_default_choice_lacks(movers, tmp_path, capsys):
    sweep = ["-m", "dataset=folder,folder", *on(movers)[1:], f"hydra.sweep.dir={tmp_path}"]
    assert stbench_main("run", *sweep, "detector=dense,dense", "detector.spacing=4") == 0
    assert len(list(tmp_path.glob("*/results.json"))) == 4
    assert stbench_main("run", *sweep[:-1], f"hydra.sweep.dir={tmp_path}/x", "dataset.rot=a") == 1
    assert "rot" in capsys.readouterr().err


def test_no_run_overwrites_anothers_folder(movers, tmp_path, capsys):
    run(tmp_path, *on(movers))
    run(tmp_path, *on(movers), "n_jobs=-1")  # the same experiment may be repeated
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert stbench_main("run", *on(movers), "seed=1", f"hydra.run.dir={tmp_path}") == 1
    assert "another run" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_slurm_config_composes(capsys):
    pytest.importorskip("submitit")
    assert stbench_main("run", "hydra/launcher=slurm", "--cfg", "hydra") == 0
    assert "SlurmLauncher" in capsys.readouterr().out


def test_help_loads_no_heavy_library():
    done = shell("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "extract" in done.stdout and "argparse" in done.stderr
    assert "numpy" not in done.stderr and "hydra" not in done.stderr
