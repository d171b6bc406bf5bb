"""This checkout beside an earlier release."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.detectors import NAMES
from benchmarks.harness import Row, clip_paths, figure, ratio
from benchmarks.learning import sample
from benchmarks.processes import THIS, WIDTHS, command_seconds, probed

_WORDS = [500, 1000, 1500]


def _row(work: str, vectors: str, before: float, now: float) -> Row:
    seconds = {"The release, s": figure(before), "Now, s": figure(now)}
    return {"Work": work, "Vectors": vectors, **seconds, "Ratio": ratio(before / now)}


def _first_run_and_row(data: Path, python: Path) -> tuple[float, float]:
    """The first run compiles. The row has a 24th of KTH's frames, and few of its 110 k-means."""
    row = ["-m", f"detector={','.join(NAMES)}", "dataset=kth", f"dataset.root={data / 'kth'}"]
    row += ["dataset.allow_partial=true", f"vocabulary.sizes={_WORDS}", "vocabulary.restarts=2"]
    warming = ["-m", f"detector={','.join(NAMES)}", "dataset.subjects=3", "vocabulary.sizes=[20]"]
    with TemporaryDirectory() as folder:
        places = {"NUMBA_CACHE_DIR": f"{folder}/code", "STBENCH_CACHE": f"{folder}/cache"}
        first, _, cold = (
            command_seconds("run", *words, python=python, **places) for words in ([], warming, row)
        )
    return first, cold


def _best_and_predict(data: Path, python: Path) -> tuple[float, float]:
    """Each release runs its own recipe, after a round that compiles."""
    best, clip = ["method=best", "n_jobs=1"], clip_paths(data, "weizmann")[0]
    with TemporaryDirectory() as folder:
        seconds = partial(command_seconds, python=python, STBENCH_CACHE=folder)
        seconds("train", "-o", model := f"{folder}/model", *best, "dataset.subjects=3")
        whole = seconds("run", *best, "dataset=weizmann", f"dataset.root={data / 'weizmann'}")
        return whole, min(seconds("predict", model, clip) for _ in range(4))


def rows(data: Path, release: Path) -> Iterator[Row]:
    native = next(iter(WIDTHS))
    firsts, colds = zip(*(_first_run_and_row(data, p) for p in (release, THIS)), strict=True)
    yield _row("A cold five-detector row", native, *colds)
    yield _row("The first `stbench run`", native, *firsts)
    runs, clips = zip(*(_best_and_predict(data, p) for p in (release, THIS)), strict=True)
    yield _row("`method=best` on Weizmann, one core", native, *runs)
    yield _row("`predict` on one short clip", native, *clips)
    for width in WIDTHS:
        both = (probed("kmeans", sample(data), _WORDS, width, p) for p in (release, THIS))
        for words, *seconds in zip(_WORDS, *both, strict=True):
            yield _row(f"k-means, {words:,} words, 2 restarts", width, *seconds)
