from collections import Counter

import pytest
from trees import class_folders, tiny_clip, tiny_frames, touch, write_frames

from stbench.datasets.folder import folder
from stbench.datasets.protocols import checked
from stbench.errors import StbenchError


def test_without_grouping_folds_are_stratified_by_the_seed(tmp_path):
    class_folders(tmp_path, clips=10)
    first, again, other = (folder(tmp_path, None, 5, seed, False, "none") for seed in (0, 0, 1))
    assert first.folds == again.folds != other.folds
    assert sorted(index for fold in first.folds for index in fold.test) == list(range(20))
    for fold in first.folds:
        assert Counter(first.clips[i].labels[0] for i in fold.test) == {"jump": 2, "wave": 2}
        assert set(first.training(fold)) == set(range(20)) - set(fold.test)


def test_class_folders_as_people_have_them(tmp_path):
    class_folders(tmp_path, clips=2)
    tiny_clip(tmp_path / "lone/day 1/A.MP4")
    tiny_clip(tmp_path / "loose.avi")
    write_frames(tmp_path / "wave/frames", tiny_frames())
    for name in (".DS_Store", "jump/._0.avi", "jump/Thumbs.db", "jump/a.rm"):
        (tmp_path / name).touch()
    (tmp_path / "wave/circle").symlink_to(tmp_path / "wave")
    dataset = folder(tmp_path, None, 10, 0, False)
    names = "jump/0.avi,jump/1.avi,lone/day 1/A.MP4,wave/0.avi,wave/1.avi,wave/frames"
    assert [clip.name for clip in dataset.clips] == names.split(",")
    assert dataset.protocol == "4 folds of neighbours in name order"
    assert dataset.notes[0] == "Not taken as clips of any class: loose.avi, jump/a.rm."
    assert checked(dataset).notes[-1].endswith("missed: lone.")


def test_one_person_a_class_cannot_be_tested(tmp_path):
    for person, label in enumerate(("jump", "wave")):
        for part in range(4):
            tiny_clip(tmp_path / f"{label}/person0{person}_{part}.avi")
    with pytest.raises(StbenchError, match="fewer than two classes to train on"):
        checked(folder(tmp_path, None, 5, 0, False))


@pytest.mark.parametrize("grouping", ["names", "neighbours", "none"])
@pytest.mark.parametrize(
    ("layout", "sides"),
    [
        ("{side}/{label}/1.h264", ("train", "val", "test")),
        ("{side}/{label}/1.mp4", ("Training", "validation", "Test_set")),
        ("{side}/{label}/1.mp4", ("train", "valid")),
        ("{label}/{side}/1.mp4", ("train", "test")),
    ],
)
def test_split_trees_test_on_their_last_side(tmp_path, layout, sides, grouping):
    names = {s: {layout.format(side=s, label=label) for label in ("side", "up")} for s in sides}
    dataset = folder(touch(tmp_path, set.union(*names.values())), None, 5, 0, False, grouping)
    (fold,) = dataset.folds
    assert dataset.classes == ("side", "up")
    assert {dataset.clips[index].name for index in fold.test} == names[sides[-1]]
    assert sorted([*fold.train, *fold.test]) == list(range(2 * len(sides)))


def test_a_class_may_be_called_train(tmp_path):
    touch(tmp_path, [f"{label}/{n}.mp4" for label in ("bus", "train") for n in range(3)])
    assert folder(tmp_path, None, 5, 0, False).classes == ("bus", "train")


def test_a_source_on_both_sides_of_the_given_split_is_noted(tmp_path):
    people = ("train/{}/anna.mp4", "train/{}/bo.mp4", "test/{}/bo.mp4")
    touch(tmp_path, [name.format(label) for name in people for label in ("jump", "wave")])
    assert folder(tmp_path, None, 5, 0, False).notes[-1].endswith("flatter the result: bo.")
