import os
import shutil
import time
from pathlib import Path
from zipfile import ZipFile

import numba
import numpy as np
import pytest
from movers import mover, on, predictions, run, stbench_main

import stbench
from stbench.core.clock import work_seconds
from stbench.descriptors.cells import CellHistograms
from stbench.execution import keys, resources
from stbench.execution.cache import Entry
from stbench.execution.workers import Workers
from stbench.video import write_video


@pytest.fixture
def work(monkeypatch):
    """The number of tasks that each stage ran since the dict was last cleared."""
    counts, original = {}, Workers.stream

    def counting(self, stage, tasks):
        counts.update({stage: len(tasks)} if tasks else {})
        return original(self, stage, tasks)

    monkeypatch.setattr(Workers, "stream", counting)
    return counts


@pytest.fixture
def again(movers, tmp_path, work):
    """After a first run on a private copy: runs once more, and gives the stages that worked."""
    shutil.copytree(movers.parent, tmp_path / "clips")

    def rerun(*overrides, folder="clips"):
        work.clear()
        rerun.folder = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        manifest = tmp_path / folder / "clips.csv"
        run(rerun.folder, *on(manifest), f"cache_dir={tmp_path / 'cache'}", *overrides)
        return dict(work)

    assert rerun() == {"features": 24, "sample": 3, "vocabulary": 3, "encode": 1, "classify": 3}
    return rerun


def test_a_rerun_and_a_moved_dataset_repeat_nothing(again, tmp_path):
    first = predictions(again.folder)
    assert again() == {}
    (tmp_path / "clips").rename(tmp_path / "elsewhere")
    assert again(folder="elsewhere") == {}
    assert predictions(again.folder) == first


def test_a_change_repeats_only_what_follows_from_it(again, tmp_path):
    assert set(again("classifier=chi2")) == {"classify"}
    assert set(again("seed=1")) == {"sample", "vocabulary", "encode", "classify"}
    learned = {path: path.stat().st_ino for path in tmp_path.glob("cache/vocabularies/*")}
    again("vocabulary.sizes=[9,12]")
    assert learned == {path: path.stat().st_ino for path in learned}  # none was written anew
    assert len(list(tmp_path.glob("cache/vocabularies/*"))) == 3 * 3  # blocks x (2 seeds + 1 size)
    assert again("detector.threshold=2e-4")["features"] == 24
    assert again("dataset.scale=0.9")["features"] == 24
    write_video(tmp_path / "clips/down/p0_down0.avi", mover("down", 77))
    assert again()["features"] == 1


def test_a_changed_kernel_renews_its_stage(again, tmp_path, monkeypatch):
    package = shutil.copytree(Path(stbench.__file__).parent, tmp_path / "stbench")
    monkeypatch.setattr(keys, "_SOURCES", tmp_path)
    for file, first in [
        ("reports/plots.py", None),
        ("classifiers/search.py", "classify"),
        ("encoding/nearest.py", "sample"),
        ("descriptors/sift3d.py", "features"),
        ("kernels/simd.py", "features"),
    ]:
        with (package / file).open("a") as source:
            source.write("# changed\n")
        keys.code_version.cache_clear()
        assert next(iter(again()), None) == first
    keys.code_version.cache_clear()


def test_a_stages_code_is_all_that_it_imports_and_a_missing_module_is_an_error():
    graph = pytest.importorskip("grimp").build_graph("stbench", cache_dir=None)
    for module in graph.modules:
        assert keys.imported_modules(module) == {module, *graph.find_upstream_modules(module)}
    with pytest.raises(FileNotFoundError):
        keys.code_version("stbench.experiment.moved")


@pytest.mark.parametrize("damage", ["cut", "emptied", "flipped", "removed"])
def test_damaged_entries_are_computed_again(again, tmp_path, damage):
    expected = predictions(again.folder)
    shutil.rmtree(tmp_path / "cache/scores")
    for entry in (tmp_path / "cache").glob("*/*.npz"):
        content = bytearray(entry.read_bytes())
        content[len(content) // 3] ^= 0x40
        kept = {"cut": len(content) // 2, "flipped": len(content)}.get(damage, 0)
        entry.write_bytes(content[:kept])
        if damage == "removed" and entry.parent.name != "features":
            entry.unlink()
    assert again()["features"] == 24
    assert predictions(again.folder) == expected


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*.npz"))


def test_a_run_that_is_larger_than_the_limit_gives_the_same_answer(again, tmp_path, monkeypatch):
    expected, limit = predictions(again.folder), size_of(tmp_path / "cache/features") // 2
    shutil.rmtree(tmp_path / "cache")
    sizes, write = [], Entry.write
    monkeypatch.setattr(
        Entry,
        "write",
        lambda *a, **k: write(*a, **k) or sizes.append(size_of(tmp_path / "cache/features")),
    )
    again(f"cache_limit={limit / 1e9}")
    assert predictions(again.folder) == expected
    assert max(sizes) <= limit and size_of(tmp_path / "cache") <= limit


def test_compressed_features_are_smaller_and_give_the_same_answer(again, tmp_path, monkeypatch):
    results = []
    for compressed in (False, True):
        shutil.rmtree(tmp_path / "cache")
        monkeypatch.setattr(CellHistograms, "compressed", compressed)
        again("descriptor=hog")
        results.append((predictions(again.folder), size_of(tmp_path / "cache/features")))
    assert results[1][0] == results[0][0]
    assert results[1][1] < results[0][1]


def test_what_was_used_longest_ago_goes_first(again, tmp_path):
    room = 2.5 * size_of(tmp_path / "cache") / 1e9
    again("detector.threshold=1.1e-4")
    for entry in (tmp_path / "cache").rglob("*.npz"):
        os.utime(entry, (0, 0))
    assert again() == {}
    again("detector.threshold=1.2e-4", f"cache_limit={room}")
    assert again() == {}
    assert again("detector.threshold=1.1e-4")


def test_an_entry_that_declares_a_huge_shape_is_computed_again(again, tmp_path):
    entry = next((tmp_path / "cache/scores").iterdir())
    with ZipFile(entry) as file:
        header = file.read("header.json")
    with ZipFile(entry, "w") as file, file.open("0.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
        )
    with ZipFile(entry, "a") as file:
        file.writestr("header.json", header)
    assert again() == {"classify": 1}


def test_seconds_leave_out_compiling():
    started, whole = work_seconds(), time.thread_time()
    numba.njit(lambda values: np.sort(values).sum())(np.ones(3))
    assert work_seconds() - started < (time.thread_time() - whole) / 2


def test_clear_removes_only_what_stbench_wrote(again, tmp_path, capsys):
    cache = tmp_path / "cache"
    tiny = ["dataset.subjects=2", "dataset.takes=1", "vocabulary.sizes=[5]", "n_jobs=1"]
    run(tmp_path / "synthetic", *tiny, f"cache_dir={cache}")
    written = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())
    own = [cache / "notes.txt", cache / "features/mine.npz", cache / "synthetic/mine/clip.avi"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(np.random.default_rng(0).bytes(300_000))
    capsys.readouterr()
    assert stbench_main("cache", "info", f"cache_dir={cache}") == 0
    assert capsys.readouterr().out.splitlines()[-1].endswith(f" {written / 1e6:.1f} MB")
    assert stbench_main("cache", "clear", f"cache_dir={cache}") == 0
    assert {path for path in cache.rglob("*") if path.is_file()} == set(own)


def test_the_worker_count_follows_the_containers_and_the_jobs_limits(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text("123456789\n")
    (tmp_path / "membership").write_text("0::/job/step\n")
    assert resources.memory_limit(tmp_path, tmp_path / "membership") == 123456789
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "2500")
    assert resources.default_worker_count() == 2
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert resources.default_worker_count() == 1
