"""The full datasets first run on users' machines, so their stand-ins go through `stbench run`."""

import json

import pytest
import trees

from stbench.cli.main import main


def run(tmp_path, *overrides):
    small = ("scales=single", "vocabulary=quick", "vocabulary.sizes=[12]", "n_jobs=1")
    places = (f"cache_dir={tmp_path / 'cache'}", f"hydra.run.dir={tmp_path / 'out'}")
    assert main(["run", *small, *places, *overrides]) == 0
    return json.loads((tmp_path / "out/results.json").read_text())


@pytest.mark.parametrize(
    ("tree", "overrides", "tested"),
    [
        (trees.kth, ["dataset=kth"], 216),
        (trees.kth, ["dataset=kth", "dataset.unit=sequence"], 859),
        (trees.ucf_sports, ["dataset=ucf_sports9"], 150),
        (trees.ucf_sports, ["dataset=ucf_sports10", "dataset.protocol=split"], 47),
        (trees.hollywood, ["dataset=hollywood"], 211),
        (trees.weizmann, ["dataset=weizmann"], 93),
    ],
)
def test_complete_trees(tmp_path, tree, overrides, tested):
    result = run(tmp_path, *overrides, f"dataset.root={tree(tmp_path / 'root')}")
    assert (result["n_test"], result["partial"]) == (tested, False)


def test_a_class_of_one_clip_of_two_frames(tmp_path):
    root = trees.class_folders(tmp_path / "root")
    trees.tiny_clip(root / "lone/a.avi", count=2)
    result = run(tmp_path, "dataset=folder", f"dataset.root={root}")
    assert result["n_test"] == 11
    assert 0.6 < result["accuracy"] < 1


def test_fewer_groups_than_folds(tmp_path):
    trees.class_folders(tmp_path)
    rows = [f"{name}/{n}.avi,{name},{n % 2}\n" for name in ("jump", "wave") for n in range(5)]
    (tmp_path / "clips.csv").write_text("path,label,group\n" + "".join(rows))
    result = run(tmp_path, "dataset=folder", f"dataset.manifest={tmp_path / 'clips.csv'}")
    assert result["n_test"] == 10
    assert result["accuracy"] > 0.6
