"""Which clips each fold and each vocabulary may learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from stbench.core.parts import Rows, Targets
from stbench.core.seeds import derived_seed
from stbench.core.wording import some
from stbench.datasets.clips import Dataset, Fold
from stbench.errors import StbenchError
from stbench.evaluation.metrics import mean_average_precision, mean_class_accuracy, truth_table


@dataclass(frozen=True)
class VocabularyBlock:
    """Folds that share a vocabulary, and the clips that train in all of them."""

    folds: tuple[int, ...]
    training: NDArray[np.intp]


def class_table(dataset: Dataset) -> NDArray[np.bool_]:
    """(clips, classes): true where a clip has a label."""
    numbers = {label: number for number, label in enumerate(dataset.classes)}
    labels = [[numbers[label] for label in clip.labels] for clip in dataset.clips]
    return truth_table(labels, len(numbers))


def targets_of(dataset: Dataset, seed: int) -> Targets:
    return make_targets(class_table(dataset), dataset.groups, dataset.multilabel, seed)


def make_targets(truth: NDArray[np.bool_], groups: Rows, multilabel: bool, seed: int) -> Targets:
    metric = mean_average_precision if multilabel else mean_class_accuracy
    return Targets(truth, groups, multilabel, metric, derived_seed(seed, "folds"))


def without_leaks(dataset: Dataset, identities: Sequence[str]) -> Dataset:
    """Keep exact copies of a fold's test clips out of its training.

    A standard dataset's protocol is fixed, so there the copies are only reported.
    """
    contents = np.unique(identities, return_inverse=True)[1]
    if contents.max() + 1 == sum(not clip.flipped for clip in dataset.clips):
        return dataset
    folds, copies = [], set[str]()
    for fold in dataset.folds:
        training = dataset.training(fold)
        leaking = np.isin(contents[training], contents[list(fold.test)])
        copies.update(dataset.clips[index].name for index in training[leaking])
        folds.append(Fold(fold.test, tuple(training[~leaking].tolist())) if leaking.any() else fold)
    if not copies:
        return dataset
    note = f"{len(copies)} training clips are exact copies of test clips ({some(sorted(copies))})"
    if dataset.name != "folder":
        return replace(dataset, notes=(*dataset.notes, f"{note}; the protocol keeps them."))
    notes = (*dataset.notes, f"{note}, and do not train where their copy is tested.")
    return replace(dataset, folds=tuple(folds), notes=notes)


def vocabulary_blocks(dataset: Dataset, count: int) -> list[VocabularyBlock]:
    """Deal the folds into at most `count` blocks."""
    tested = [index for fold in dataset.folds for index in fold.test]
    if len(set(tested)) < len(tested):  # repeated splits have few training clips in common
        count = len(dataset.folds)
    blocks = []
    for first in range(min(count, len(dataset.folds))):
        folds = tuple(range(first, len(dataset.folds), count))
        training = reduce(np.intersect1d, (dataset.training(dataset.folds[i]) for i in folds))
        if not len(training):
            raise StbenchError(
                f"with vocabulary.blocks={count}, every clip is tested in some fold of a block, so "
                "none is left to learn its vocabulary from. Raise vocabulary.blocks."
            )
        blocks.append(VocabularyBlock(folds, training))
    return blocks
