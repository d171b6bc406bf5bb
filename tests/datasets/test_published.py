import csv
import shutil
from collections import Counter

import pytest
import trees
from hypothesis import given
from hypothesis import strategies as st
from trees import touch

from stbench.datasets import hmdb51, hollywood, kth, ucf101
from stbench.datasets.manifest import read_manifest
from stbench.datasets.ucf_sports import ucf_sports
from stbench.datasets.weizmann import weizmann
from stbench.errors import StbenchError
from stbench.video import open_video


def sides(dataset):
    (fold,) = dataset.folds
    return [dataset.clips[i] for i in dataset.training(fold)], [dataset.clips[i] for i in fold.test]


def groups(clips):
    return {clip.group for clip in clips}


@pytest.fixture(scope="module")
def kth_root(tmp_path_factory):
    return trees.kth(tmp_path_factory.mktemp("kth"))


@pytest.fixture(scope="module")
def ucf_root(tmp_path_factory):
    return trees.ucf_sports(tmp_path_factory.mktemp("ucf"))


def test_kth_videos(kth_root):
    dataset = kth.kth(kth_root, "video", False)
    train, test = sides(dataset)
    assert (len(train), len(test), len(dataset.classes), dataset.partial) == (383, 216, 6, False)
    assert groups(test) == {f"person{n:02}" for n in (2, 3, 5, 6, 7, 8, 9, 10, 22)}
    assert not groups(train) & groups(test)


def test_kth_sequences(kth_root):
    clips = kth.kth(kth_root, "sequence", False).clips
    assert len({clip.name for clip in clips}) == len(clips) == 2391
    assert [clip.span for clip in clips[:4]] == [(0, 6), (6, 12), (12, 18), (18, 24)]
    cut = [c.name for c in clips[:24] if open_video(c.path, span=c.span).decoded_in_part]
    assert cut == ["person01_boxing_d4:19-24"]


def test_kth_in_one_folder_with_the_real_index(kth_root, real_data, tmp_path):
    touch(tmp_path, [path.name for path in kth_root.rglob("*.avi")])
    for index in ("kth/00sequences.txt", "layouts/kth_00sequences_no_header.txt"):
        shutil.copyfile(real_data / index, tmp_path / "00sequences.txt")
        assert list(map(len, sides(kth.kth(tmp_path, "sequence", False)))) == [1528, 863]


@pytest.mark.parametrize("classes", [9, 10])
def test_ucf_sports_leaves_one_out_with_its_flip(ucf_root, classes):
    dataset = ucf_sports(ucf_root, classes, "leave_one_out", True, False)
    assert (len(dataset.folds), len(dataset.clips), len(dataset.classes)) == (150, 300, classes)
    for fold in dataset.folds:
        (tested,) = (dataset.clips[index] for index in fold.test)
        paths = [dataset.clips[index].path for index in dataset.training(fold)]
        assert (tested.flipped, len(paths), tested.path in paths) == (False, 298, False)


def test_ucf_sports_sets_differ_only_in_labels_and_prefer_frames(ucf_root):
    nine, ten = (ucf_sports(ucf_root, n, "leave_one_out", True, False) for n in (9, 10))
    assert nine.folds == ten.folds
    assert [(c.path, c.flipped) for c in nine.clips] == [(c.path, c.flipped) for c in ten.clips]
    assert Counter(clip.labels for clip in nine.clips[:150])["Swing",] == 33
    assert {len(open_video(clip.path)) for clip in ten.clips[:150]} == {12}


def test_ucf_sports_split(ucf_root):
    train, test = sides(ucf_sports(ucf_root, 10, "split", True, False))
    assert (len(train), sum(clip.flipped for clip in train), len(test)) == (206, 103, 47)
    assert not groups(train) & groups(test)


def test_ucf_sports_agrees_with_the_published_table(real_data, tmp_path):
    listing = (real_data / "layouts/ucf_sports_listing.txt").read_text().splitlines()
    one_of_a_kind = {(n.rpartition("/")[0], n[-3:]): n for n in listing if n[0] != "#"}
    touch(tmp_path, one_of_a_kind.values())
    with (real_data / "layouts/ucf_sports_clips.tsv").open() as file:
        table = {row["clip"]: row for row in csv.DictReader(file, delimiter="\t")}
    train, test = sides(ucf_sports(tmp_path, 10, "split", False, False))
    assert groups(test) == {name for name, row in table.items() if row["split"] == "test"}
    assert len({(clip.labels, table[clip.name]["class10"]) for clip in train + test}) == 10
    for clip in train + test:
        assert clip.path.is_dir() == (table[clip.name]["top_level_jpgs"] == "yes")


def test_hollywood(tmp_path):
    dataset = hollywood.hollywood(trees.hollywood(tmp_path), False)
    counts = [(len(s), sum(len(c.labels) for c in s), len(groups(s))) for s in sides(dataset)]
    assert counts == [(219, 231, 12), (211, 217, 20)]
    assert (dataset.multilabel, len(dataset.classes), dataset.clips[9].span) == (True, 8, (8, 20))


def test_weizmann_is_whole_with_93_or_90_clips_but_not_89(tmp_path):
    assert len(weizmann(trees.weizmann(tmp_path), False).clips) == 93
    for action in ("run", "skip", "walk"):
        first, second = sorted(tmp_path.glob(f"{action}/lena_*"))
        first.rename(first.with_stem(f"lena_{action}"))
        second.unlink()
    dataset = weizmann(tmp_path, False)
    assert [len(fold.test) for fold in dataset.folds] == [10] * 9
    assert (len(dataset.classes), dataset.partial) == (10, False)
    (tmp_path / "jack/eli_jack.avi").unlink()
    with pytest.raises(StbenchError, match=r"1 missing: eli_jack.avi.*dataset.allow_partial"):
        weizmann(tmp_path, False)
    assert weizmann(tmp_path, True).partial


@pytest.mark.parametrize("folder", ["", "absent"])
def test_a_missing_dataset_says_where_and_how(tmp_path, folder):
    with pytest.raises(StbenchError, match=f"{tmp_path / folder}.*stbench data download kth"):
        kth.kth(tmp_path / folder, "video", True)


def test_ucf101(real_data, tmp_path):
    for path in (real_data / "layouts/ucf101").glob("*list01.txt"):
        shutil.copyfile(path, tmp_path / path.name)
        touch(tmp_path / "UCF-101", [word for word in path.read_text().split() if "/" in word])
    dataset = ucf101.ucf101(tmp_path, 1, False)
    train, test = sides(dataset)
    assert (len(train), len(test), len(dataset.classes)) == (9537, 3783, 101)
    assert (len(groups(train)), len(groups(test))) == (101 * 18, 101 * 7)


@pytest.mark.parametrize("split", [1, 2, 3])
def test_hmdb51(real_data, tmp_path, split):
    for path in (real_data / "layouts/hmdb51").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
        touch(tmp_path / path.name.split("_test_")[0], path.read_text().split()[::2])
    with pytest.raises(StbenchError, match="48 of the 51"):
        hmdb51.hmdb51(tmp_path, split, False)
    train, test = sides(hmdb51.hmdb51(tmp_path, split, True))
    assert (len(train), len(test)) == (3 * 70, 3 * 30)
    assert len(groups(train)) < len(train) / 2


PIECES = [
    *("person01_boxing_d1 frames ", "*missing*", '"a b.avi"', "(1-9)", "<Kiss>", "1-5", "9" * 5000),
    *("path,label,start,end\n", "file,behavior,time,status\n", "START", "STOP", "1:05", "1e99"),
    *("A/v_A_g01_c01.avi", "path,label\n", "path;label;group;split\n", "train", "a.avi 1"),
    *',;\t\r\n\0"-()<> 0²',
]


def manifest_rows(path):
    return read_manifest(path, {}).rows


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join).map(str.encode))
@pytest.mark.parametrize(
    "read",
    [kth.read_index, hollywood.read_annotations, ucf101.read_list, hmdb51.read_list, manifest_rows],
)
def test_any_text_gives_a_result_or_our_error(tmp_path_factory, read, data):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    for content in (data, data + b"\xff"):
        path.write_bytes(content)
        try:
            assert len(read(path)) <= len(content.splitlines())
        except StbenchError as error:
            assert str(path) in str(error)
