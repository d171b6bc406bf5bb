"""The stage from signatures to each fold's scores."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.stages import Arrays, Classifier
from stbench.datasets.clips import Dataset
from stbench.experiment import metrics
from stbench.experiment.cache import Cache, Entry
from stbench.experiment.keys import code_version, derived_seed, make_key
from stbench.experiment.protocol import Block, class_table
from stbench.experiment.signatures import Signatures
from stbench.experiment.workers import Task, Workers

_FOLDS_PER_TASK = 25


@dataclass(frozen=True)
class Trainer:
    """A classifier, with what it must know of the clips."""

    classifier: Classifier
    truth: NDArray[np.bool_]
    groups: NDArray[np.intp]
    multilabel: bool
    seed: int

    def fit(self, comparisons: NDArray[np.float32], training: NDArray[np.intp]) -> Arrays:
        """A machine, from the comparisons among the clips `training`."""
        truth, groups = self.truth[training], self.groups[training]
        seed = derived_seed(self.seed, "folds")
        return self.classifier.fit(comparisons, truth, groups, self._figure, self.multilabel, seed)

    def _figure(self, truth: NDArray[np.bool_], scores: NDArray[np.float64]) -> float:
        once = np.ones(len(truth))
        if self.multilabel:
            return float(metrics.over_classes(metrics.average_precisions(truth, scores, once)))
        return float(metrics.over_classes(metrics.class_accuracies(truth, scores.argmax(1), once)))


@dataclass(frozen=True)
class Outcome:
    """At one vocabulary size, with an item a fold in each list."""

    scores: list[NDArray[np.float64]]
    parameters: list[dict[str, float]]
    seconds: float


def classify_folds(
    dataset: Dataset,
    blocks: Sequence[tuple[Block, Sequence[Signatures]]],
    steps: int,
    classifier: Classifier,
    seed: int,
    cache: Cache,
    workers: Workers,
) -> list[Outcome]:
    trainer = Trainer(classifier, class_table(dataset), dataset.groups, dataset.multilabel, seed)
    code = code_version("experiment/classification", "experiment/metrics")
    tasks = []
    entries: list[dict[Entry, tuple[int, ...]]] = [{} for _ in range(steps)]
    for block, channels in blocks:
        sources = [[batch.key for batch in channel.batches] for channel in channels]
        for start in range(0, len(block.folds), _FOLDS_PER_TASK):
            numbers = block.folds[start : start + _FOLDS_PER_TASK]
            folds = [dataset.folds[number] for number in numbers]
            splits = [(dataset.training(fold), np.array(fold.test)) for fold in folds]
            key = make_key(
                code,
                sources,
                splits,
                classifier,
                trainer.truth,
                trainer.groups,
                trainer.multilabel,
                seed,
            )
            for step in range(steps):
                entry = cache.entry("scores", make_key(key, step))
                entries[step][entry] = numbers
                if not cache.has(entry):
                    call = partial(_classify, trainer, channels, step, splits, entry)
                    tasks.append(Task(f"the SVM over {len(dataset.clips)} clips", call, len(folds)))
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


def score_splits(
    trainer: Trainer,
    signatures: Sequence[NDArray[np.float32]],
    splits: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]],
) -> list[tuple[NDArray[np.float64], dict[str, float]]]:
    """For each (training, test) pair: the test clips' scores, and the chosen parameters."""
    classifier = trainer.classifier
    pool = np.unique(np.concatenate([training for training, _ in splits]))
    pooled = [channel[pool] for channel in signatures]
    among = classifier.compare(pooled, pooled)
    tested = np.concatenate([test for _, test in splits])
    to_pool = classifier.compare([channel[tested] for channel in signatures], pooled)
    results, row = [], 0
    for training, test in splits:
        at = np.searchsorted(pool, training)
        own = among if np.array_equal(training, pool) else among.take(at, 1).take(at, 2)
        machine = trainer.fit(own, training)
        to_support = to_pool[:, row : row + len(test), at[machine["support"]]]
        results.append((classifier.scores(machine, to_support), classifier.parameters(machine)))
        row += len(test)
    return results


def _classify(
    trainer: Trainer, channels: Sequence[Signatures], step: int, splits: Any, out: Entry
) -> None:
    started = time.thread_time()
    results = score_splits(trainer, [channel.at(step) for channel in channels], splits)
    out.write(
        {str(i): scores for i, (scores, _) in enumerate(results)},
        parameters=[parameters for _, parameters in results],
        seconds=time.thread_time() - started,
    )
