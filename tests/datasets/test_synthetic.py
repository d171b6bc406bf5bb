from concurrent.futures import ThreadPoolExecutor

import pytest
from trees import cut_short, with_little_room

from stbench.datasets.synthetic import synthetic
from stbench.errors import StbenchError
from stbench.video import read_video


def small(cache, seed=0, size=(24, 32)):
    return synthetic(cache, seed, subjects=3, takes=1, frames=6, size=size)


def pixels(dataset):
    return [read_video(clip.path).tobytes() for clip in dataset.clips]


def test_the_seed_fixes_the_clips_and_subjects_are_split(tmp_path):
    dataset = small(tmp_path / "a")
    assert pixels(dataset) == pixels(small(tmp_path / "b"))
    assert len({*pixels(dataset), *pixels(small(tmp_path / "a", seed=1))}) == 36
    assert {dataset.clips[i].group for i in dataset.folds[0].test} == {"subject03"}
    assert dataset.folds[0].train == tuple(range(12))
    assert dataset.synthetic


def test_runs_at_once_agree_and_only_damaged_clips_are_made_again(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: pixels(small(tmp_path)), range(2))
    clips = small(tmp_path).clips
    cut_short(clips[0].path)
    clips[1].path.unlink()
    untouched = clips[2].path.stat().st_mtime_ns
    assert pixels(small(tmp_path)) == first == second
    assert clips[2].path.stat().st_mtime_ns == untouched


def test_a_full_disk_leaves_no_cut_clip_for_later_runs(tmp_path):
    code = "from stbench.datasets.synthetic import synthetic as s; s({!r}, 0, 3, 1, 6, (24, 32))"
    assert "StbenchError: cannot write" in with_little_room(6000, code.format(str(tmp_path / "a")))
    assert not list(tmp_path.rglob("*.avi"))
    assert pixels(small(tmp_path / "a")) == pixels(small(tmp_path / "b"))


@pytest.mark.parametrize("size", [64, "ab", [64], [64, 2], [64, [64]]])
def test_a_wrong_size_is_refused(tmp_path, size):
    with pytest.raises(StbenchError, match=r"dataset\.size"):
        small(tmp_path, size=size)
