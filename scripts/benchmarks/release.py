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


def _first_run_and_rows(data: Path, python: Path, *vocabularies: list[str]) -> list[float]:
    """The first run compiles. Each row is on a 24th of KTH's frames, with an empty cache."""
    sweep = ["-m", f"detector={','.join(NAMES)}"]
    row = [*sweep, "dataset=kth", f"dataset.root={data / 'kth'}", "dataset.allow_partial=true"]
    warming = [*sweep, "dataset.subjects=3", "vocabulary.sizes=[20]"]
    with TemporaryDirectory() as folder:
        seconds = partial(command_seconds, "run", python=python, NUMBA_CACHE_DIR=f"{folder}/code")
        first, _, *colds = (
            seconds(*words, STBENCH_CACHE=f"{folder}/{number}")
            for number, words in enumerate([[], warming, *(row + own for own in vocabularies)])
        )
    return [first, *colds]


def _best_and_predict(data: Path, python: Path) -> tuple[float, float, float]:
    """Each release runs its own recipe, after a round that compiles."""
    best, clip = ["method=best", "n_jobs=1"], clip_paths(data, "weizmann")[0]
    with TemporaryDirectory() as folder:
        seconds = partial(command_seconds, python=python, STBENCH_CACHE=folder)
        seconds("train", "-o", model := f"{folder}/model", *best, "dataset.subjects=3")
        on = ["dataset=weizmann", f"dataset.root={data / 'weizmann'}", f"cache_dir={folder}/cold"]
        whole = seconds("run", *best, *on)
        stored = sum(path.stat().st_size for path in Path(folder, "cold").rglob("*.npz"))
        return whole, min(seconds("predict", model, clip) for _ in range(4)), stored / 1e6


def rows(data: Path, release: Path) -> Iterator[Row]:
    native = next(iter(WIDTHS))
    few = [f"vocabulary.sizes={_WORDS}", "vocabulary.restarts=2"]
    both = (_first_run_and_rows(data, p, few, ["vocabulary=paper"]) for p in (release, THIS))
    firsts, short, whole = zip(*both, strict=True)
    yield _row("A cold five-detector row, 6 k-means runs each", native, *short)
    yield _row("A cold five-detector row, 110 k-means runs each", native, *whole)
    yield _row("The first `stbench run`", native, *firsts)
    runs, clips, sizes = zip(*(_best_and_predict(data, p) for p in (release, THIS)), strict=True)
    yield _row("`method=best` on Weizmann, one core", native, *runs)
    yield _row("`predict` on one short clip", native, *clips)
    for width in WIDTHS:
        both = (probed("kmeans", sample(data), _WORDS, width, p) for p in (release, THIS))
        for words, *seconds in zip(_WORDS, *both, strict=True):
            yield _row(f"k-means, {words:,} words, 2 restarts", width, *seconds)
    megabytes = {"The release, MB": figure(sizes[0]), "Now, MB": figure(sizes[1])}
    yield {
        "The cache after": "`best` on Weizmann",
        **megabytes,
        "Ratio": ratio(sizes[0] / sizes[1]),
    }
