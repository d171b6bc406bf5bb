from collections import Counter

import pytest
from trees import class_folders, tiny_clip, tiny_frames, write_frames

from stbench.datasets import manifest
from stbench.datasets.folder import folder
from stbench.errors import StbenchError

CLEAN = "path,label,group\nx/é 1.avi,01,a\nx/2.avi,NA,a\nx/3.avi,01,b\nx/4.avi,NA,b\n"
SPLIT = "path,label,split\nx/é 1.avi,a,train\nx/2.avi,b,Train\nx/3.avi,a,TEST\nx/4.avi,c,test\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "x").mkdir()
    for name in ("é 1", "2", "3", "4"):
        (tmp_path / f"x/{name}.avi").touch()

    def load(text, allow_partial=False):
        (tmp_path / "clips.csv").write_bytes(text.encode())
        return folder("absent", tmp_path / "clips.csv", 5, 0, allow_partial)

    return load


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "letter case": CLEAN.replace("path,label,group", "Path,LABEL,Groups").replace("NA,b", "na,B"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n "),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "title": "My clips; March,,\n\n" + CLEAN,
    "extra columns": "".join(f'n,{line},"a, b",\n' for line in CLEAN.splitlines()),
    "empty split column": CLEAN.replace("group", "group,split"),
    "backslashes": CLEAN.replace("/", "\\"),
}


@pytest.mark.parametrize("form", FORMS)
def test_manifests_as_spreadsheets_save_them(load, tmp_path, form):
    dataset = load(FORMS[form])
    assert [(clip.path, *clip.labels, clip.group) for clip in dataset.clips] == [
        (tmp_path / "x/é 1.avi", "01", "a"),
        (tmp_path / "x/2.avi", "NA", "a"),
        (tmp_path / "x/3.avi", "01", "b"),
        (tmp_path / "x/4.avi", "NA", "b"),
    ]
    assert [fold.test for fold in dataset.folds] == [(0, 1), (2, 3)]
    assert dataset.title == tmp_path.name


def test_merged_spellings_are_noted(load):
    dataset = load(CLEAN.replace("NA,b", "Ｎa,b"))
    assert dataset.notes == ("Labels read in their usual spelling: Ｎa as NA.",)


def test_a_test_class_that_training_lacks_is_noted(load):
    dataset = load(SPLIT)
    assert [(fold.train, fold.test) for fold in dataset.folds] == [((0, 1), (2, 3))]
    assert dataset.notes[0].endswith("missed: c.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("label", "kind"), "columns path and label"),
        (CLEAN.replace("group", "label"), "two columns named label"),
        (CLEAN.replace("NA,a", ",a"), "line 3: the label is empty"),
        (CLEAN.replace("NA,a", "N,A,a"), "line 3: more cells"),
        (CLEAN.replace(",b", ",a"), "fewer than two classes"),
        (CLEAN.replace("x/4", "x/../x/2"), "same file twice"),
        (CLEAN.replace("x/4", "x/5"), r"x/5.avi \(line 5\).*allow_partial"),
        (SPLIT.replace("TEST", "val"), "line 4: the split must be train or test"),
        (SPLIT.replace("x/3", "x/2"), "lines 3 and 4: .* both train and test"),
        (SPLIT.replace("x/3", "./x/2"), "same file twice"),
        (SPLIT.lower().replace("test", "train"), "no test clips"),
        ("path,label,group,split\nx/2.avi,a,g,train\nx/3.avi,b,g,test", "g is in both"),
        ("path,label\n", "no clips"),
    ],
)
def test_bad_manifests_name_the_cause(load, text, message):
    with pytest.raises(StbenchError, match=message):
        load(text)


def test_a_partial_manifest_is_marked(load):
    dataset = load(CLEAN + "gone.avi,NA,b", allow_partial=True)
    assert (dataset.partial, dataset.missing, len(dataset.clips)) == (
        True,
        ("gone.avi (line 6)",),
        4,
    )


def test_too_many_rows_are_refused(tmp_path):
    (tmp_path / "big.csv").write_text("path,label\n" + "a,b\n" * 1_001_000)
    with pytest.raises(StbenchError, match="1,000,000 rows"):
        manifest.read_manifest(tmp_path / "big.csv")


def test_class_folders_are_stratified_by_the_seed(tmp_path):
    class_folders(tmp_path, clips=10)
    first, again, other = (folder(tmp_path, None, 5, seed, False) for seed in (0, 0, 1))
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
    assert dataset.protocol == "stratified 6-fold"
    assert [note.split(": ")[1] for note in dataset.notes] == ["loose.avi, jump/a.rm.", "lone."]
