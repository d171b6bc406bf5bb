"""Nothing that is learned depends on a test clip or on its flipped copy."""

import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from configured import experiment_of
from movers import SMALL, mover, on, predictions, run

import stbench
from stbench.datasets.clips import Fold
from stbench.evaluation.protocol import vocabulary_blocks
from stbench.experiment.runner import run_experiment, train_method
from stbench.video import write_video


def learned(experiment, fold):
    model = train_method(experiment, fold)
    arrays = list(model.fitted.values())
    return [a.tobytes() for a in arrays + [a for book in model.vocabularies for a in book.values()]]


def with_flips(experiment):
    """Leave one clip out, with mirrored copies that only train: the UCF Sports protocol."""
    clips = [replace(clip, group=clip.name) for clip in experiment.dataset.clips]
    folds = tuple(Fold((index,)) for index in range(len(clips)))
    both = (*clips, *(replace(clip, flipped=True) for clip in clips))
    return replace(experiment, dataset=replace(experiment.dataset, clips=both, folds=folds))


@pytest.mark.parametrize("protocol", [lambda experiment: experiment, with_flips])
@pytest.mark.parametrize("parts", [[], ["encoding=fisher", "classifier=linear"]])
def test_changing_test_clips_changes_nothing_learned(movers, tmp_path, protocol, parts):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    overrides = [*on(folder / "clips.csv"), *parts, *(["encoding.sizes=[2]"] if parts else [])]
    experiment = protocol(experiment_of(*overrides))
    dataset, fold = experiment.dataset, 1
    before, record = learned(experiment, fold), run_experiment(experiment, {})
    elsewhere = learned(experiment, fold + 1)
    for index in dataset.folds[fold].test:
        write_video(dataset.clips[index].path, mover("pulse", index, (31, 44, 52)))
    assert learned(experiment, fold) == before
    chosen = [r["sizes"][0]["parameters"] for r in (record, run_experiment(experiment, {}))]
    assert chosen[0][fold] == pytest.approx(chosen[1][fold], rel=1e-6)
    assert learned(experiment, fold + 1) != elsewhere  # there, the changed clips do train


@pytest.mark.parametrize("count", [2, 3, 24, 99])
def test_no_block_learns_from_a_clip_that_it_tests(movers, count):
    dataset = with_flips(experiment_of(*on(movers))).dataset
    blocks = vocabulary_blocks(dataset, count)
    assert sorted(fold for block in blocks for fold in block.folds) == list(range(24))
    for block in blocks:
        tested = {dataset.clips[dataset.folds[fold].test[0]].path for fold in block.folds}
        paths = {dataset.clips[index].path for index in block.training}
        assert paths == {clip.path for clip in dataset.clips} - tested


def test_a_copy_under_another_name_does_not_train_where_it_is_tested(movers, tmp_path):
    folder = shutil.copytree(movers.parent, tmp_path / "clips")
    before = learned(experiment_of(*on(folder / "clips.csv")), 0)
    shutil.copy(folder / "down/p0_down0.avi", folder / "copy.avi")
    with (folder / "clips.csv").open("a") as manifest:
        manifest.write("copy.avi,down,p1\n")
    assert learned(experiment_of(*on(folder / "clips.csv")), 0) == before
    record = run(tmp_path / "run", *on(folder / "clips.csv"))
    assert "exact copies" in " ".join(record["dataset"]["notes"])
    assert len(predictions(tmp_path / "run")) == 25


def test_weizmann_is_learned_and_shuffled_labels_fall_to_chance(real_data):
    overrides = ["dataset=weizmann", f"dataset.root={real_data / 'weizmann'}", "vocabulary=quick"]
    experiment = experiment_of(*overrides)
    assert run_experiment(experiment, {})["mean_class_accuracy"] >= 0.88
    clips = experiment.dataset.clips
    order = np.random.default_rng(0).permutation(len(clips))
    shuffled = tuple(replace(c, labels=clips[i].labels) for c, i in zip(clips, order, strict=True))
    experiment = replace(experiment, dataset=replace(experiment.dataset, clips=shuffled))
    assert run_experiment(experiment, {})["accuracy"] < 0.2


@pytest.mark.parametrize("leak", [False, True])
def test_a_test_clips_flipped_copy_trains_only_in_a_run_that_is_marked(tmp_path, leak):
    for (folder, action), number in product(
        {"Lifting": "down", "Run-Side": "across"}.items(), range(1, 5)
    ):
        write_video(tmp_path / f"{folder}/00{number}/a.avi", mover(action, number))
    words = ["dataset=ucf_sports10", f"dataset.root={tmp_path}", "dataset.allow_partial=true"]
    words += ["dataset.scale=1", f"dataset.leak={leak}", *SMALL]
    dataset = experiment_of(*words).dataset
    for fold in dataset.folds:
        paths = {dataset.clips[index].path for index in dataset.training(fold)}
        assert (dataset.clips[fold.test[0]].path in paths) == leak
    assert run(tmp_path / "run", *words)["leaking"] == leak
    for name in ("table.md", "report.html"):
        assert ("LEAKING" in (tmp_path / "run" / name).read_text()) == leak
    assert ("leaking" in predictions(tmp_path / "run")[0]["data"]) == leak
    assert ("LEAKING" in repr(stbench.train(*words, fold=0))) == leak
