"""Folds keep the clips of one source together, with no group column."""

import re
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import touch

from stbench.datasets.clips import Clip, Dataset
from stbench.datasets.folder import folder
from stbench.datasets.grouping import Grouping
from stbench.datasets.manifest import Row

PEOPLE = ["anna", "bo", "carl", "daria", "Émile", "fay", "ido", "lena", "moshe", "张伟"]
LABELS = ["jump", "wave1", "wave2", "sit_down", "Archery"]
SCHEMES = [
    *("v_{label}_g{n:02}_c{take:02}", "person{n:02}_{label}_d{take}", "{name}_{label}{take}"),
    *("{label}_{name}_{take}", "{take}_{name}", "{name} ({take})", "{name}{label}_{take}"),
    *("take {n} part {take}", "take{n}_{take}", "person{n:02}_{first}-{last}", "{n}_{take}"),
    *("rec{n}_{first}-{last}", "IMG_{n:04}_{take}", "VID_20230101_12{n:02}00_part{take}"),
    *("S001C00{take}P{n:03}R001", "cam{take}_{name}", "cam{take}/{name}", "{name}/{take}"),
    *("day{take}_mouse{n}", "2023-05-{n:02}_clip{take}", "clip{take}_video{n}"),
    *("sub-{n:02}_ses-{take}_task-{label}", "{name}-Scene-{take:03}", "{name}/IMG_{serial:04}"),
]


def grouped(names):
    rows = [Row(name, name, name.split("/")[0]) for name in names]
    clips = tuple(Clip(row.path, Path(row.path), (row.label,), "") for row in rows)
    return Grouping("names", 5, 0)(Dataset("folder", "", clips, ()), rows, "here")


def check_folds(dataset, source_of):
    """Every clip is tested once, and never after learning from its own source."""
    sources = [source_of(clip.name) for clip in dataset.clips]
    assert sorted(i for fold in dataset.folds for i in fold.test) == list(range(len(sources)))
    for fold in dataset.folds:
        learned = {sources[index] for index in dataset.training(fold)}
        assert learned and not learned & {sources[index] for index in fold.test}


@settings(max_examples=300)
@given(
    st.sampled_from(SCHEMES),
    st.lists(st.sampled_from(LABELS), min_size=2, max_size=3, unique=True),
    st.lists(st.integers(1, 28), min_size=6, max_size=10, unique=True),
    st.booleans(),
    st.randoms(use_true_random=True),
)
def test_no_source_is_on_both_sides(scheme, labels, numbers, does_all, random):
    sources = {}
    for place, (n, name) in enumerate(zip(numbers, random.sample(PEOPLE, 10), strict=False)):
        for label in labels if does_all else [labels[place % len(labels)]]:
            for take in range(1, random.randint(2, 4) + 1):
                parts = {"first": 75 * take - 74, "last": 75 * take, "serial": len(sources)}
                stem = scheme.format(label=label, n=n, name=name, take=take, **parts)
                sources[f"{label}/{stem}.mp4"] = n
    dataset = grouped(random.sample(list(sources), len(sources)))
    check_folds(dataset, sources.get)
    assert len(dataset.folds) == len(numbers)


@pytest.mark.parametrize("scheme", ["{name}", "{name}_{label}", "{name}_p{take}", "{serial}_{n}"])
def test_other_names_that_tell_their_source(scheme):
    takes = range(2) if "take" in scheme else [0]
    sources = {}
    for serial, (n, label, take) in enumerate(product(range(6), LABELS, takes)):
        stem = scheme.format(name=PEOPLE[n], label=label, take=take, serial=serial, n=n)
        sources[f"{label}/{stem}.avi"] = n
    dataset = grouped(list(sources))
    check_folds(dataset, sources.get)
    assert dataset.protocol == "leave one source out"


def test_the_result_states_the_rule_with_an_example():
    dataset = grouped([f"{label}/{name}.mp4" for label in ("jump", "wave") for name in PEOPLE])
    example = "Names tell 10 sources: for example, anna has jump/anna.mp4, wave/anna.mp4."
    assert dataset.notes[0].startswith(example)


@pytest.mark.parametrize("scheme", ["IMG_{n:04}", "{n}", "clip ({n})", "2023-05-01 12.{m}.{s}"])
def test_where_names_say_nothing_neighbours_are_tested_together(scheme):
    stems = [scheme.format(n=n + 90, m=10 + n // 3, s=10 + n % 3) for n in range(20)]
    dataset = grouped([f"{LABELS[n // 10]}/{stem}.mov" for n, stem in enumerate(stems)])
    assert [f.test for f in dataset.folds] == [(n, n + 1, n + 10, n + 11) for n in range(0, 10, 2)]
    assert f"tested together: for example, jump/{stems[0]}.mov" in dataset.notes[0]


def test_many_sources_are_dealt_into_folds():
    names = [f"{LABELS[n % 2]}/person{n}_{take}.mp4" for n in range(60) for take in range(2)]
    dataset = grouped(names)
    check_folds(dataset, lambda name: name.rpartition("_")[0])
    assert [len(fold.test) for fold in dataset.folds] == [24] * 5


def test_groups_of_one_clip_are_not_called_groups(tmp_path):
    touch(tmp_path, [f"{n}.avi" for n in range(4)])
    rows = "".join(f"{n}.avi,{n % 2},{n}\n" for n in range(4))
    (tmp_path / "a.csv").write_text(f"path,label,group\n{rows}")
    dataset = folder("", tmp_path / "a.csv", 5, 0, False)
    assert (dataset.protocol, dataset.notes) == ("leave one clip out", ())


@pytest.mark.parametrize("name", ["weizmann", "kth"])
def test_real_clips_as_plain_folders_keep_each_person_on_one_side(real_data, name):
    dataset = folder(real_data / name, None, 5, 0, False)
    check_folds(dataset, lambda clip: Path(clip).name.split("_")[0])


def test_real_ucf101_and_hmdb51_names_keep_each_video_whole(real_data):
    lists = {"ucf101/testlist01.txt": r"_c\d+\.avi", "hmdb51/*1.txt": r"(_[^_]+){5}_\d+\.avi"}
    for pattern, ending in lists.items():
        sources = {}
        for path in (real_data / "layouts").glob(pattern):
            for file in re.findall(r"\S+\.avi", path.read_text()):
                name = file if "/" in file else f"{path.name.split('_test')[0]}/{file}"
                sources[name] = re.sub(ending, "", name)
        check_folds(grouped(list(sources)), sources.get)
