"""The stage from signatures to each fold's scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.clock import work_seconds
from stbench.core.parts import Classifier, Split, Targets
from stbench.datasets.clips import Dataset
from stbench.evaluation.protocol import VocabularyBlock, targets_of
from stbench.execution.cache import Cache, Entry
from stbench.execution.keys import code_version, make_key
from stbench.execution.workers import Task, Workers
from stbench.experiment.signatures import Signatures


@dataclass(frozen=True)
class Outcome:
    """At one vocabulary size, with an item a fold in each list."""

    scores: list[NDArray[Any]]  # (2, clips, classes): the values and the margins
    parameters: list[dict[str, float]]
    seconds: float


def classify_folds(
    dataset: Dataset,
    blocks: Sequence[tuple[VocabularyBlock, Sequence[Signatures]]],
    sizes: int,
    classifier: Classifier,
    seed: int,
    cache: Cache,
    workers: Workers,
) -> list[Outcome]:
    targets, tasks = targets_of(dataset, seed), []
    entries: list[dict[Entry, tuple[int, ...]]] = [{} for _ in range(sizes)]
    for block, channels in blocks:
        sources = [[own.shares, *(batch.key for batch in own.batches)] for own in channels]
        for start in range(0, len(block.folds), classifier.splits_at_once):
            numbers = block.folds[start : start + classifier.splits_at_once]
            folds = [dataset.folds[number] for number in numbers]
            splits = [(dataset.training(fold), np.array(fold.test)) for fold in folds]
            key = make_key(code_version(__name__), sources, splits, classifier, targets)
            for size in range(sizes):
                entry = cache.entry("scores", make_key(key, size))
                entries[size][entry] = numbers
                if not cache.has(entry):
                    call = partial(_classify, classifier, channels, size, targets, splits, entry)
                    tasks.append(Task(f"classifying {len(dataset.clips)} clips", call, len(folds)))
    workers.run("classify", tasks)
    return list(map(_read_outcome, entries))


def _read_outcome(entries: dict[Entry, tuple[int, ...]]) -> Outcome:
    by_fold: dict[int, Any] = {}
    seconds = 0.0
    for entry, numbers in entries.items():
        header, scores = entry.header(), entry.arrays()
        seconds += header["seconds"]
        by_fold |= {n: (scores[str(i)], header["parameters"][i]) for i, n in enumerate(numbers)}
    ordered = [by_fold[number] for number in sorted(by_fold)]
    return Outcome([fold[0] for fold in ordered], [fold[1] for fold in ordered], seconds)


def _classify(
    classifier: Classifier,
    channels: Sequence[Signatures],
    size: int,
    targets: Targets,
    splits: Sequence[Split],
    out: Entry,
) -> None:
    started = work_seconds()
    results = list(classifier.score_splits([c.at(size) for c in channels], targets, splits))
    out.write(
        {str(i): np.stack(scores) for i, (scores, _) in enumerate(results)},
        parameters=[parameters for _, parameters in results],
        seconds=work_seconds() - started,
    )
