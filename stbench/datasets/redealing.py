"""Protocols that any dataset can run under, in place of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from stbench.core.checks import check_integer
from stbench.core.folds import deal_folds
from stbench.core.seeds import derived_seed
from stbench.core.wording import counted, some
from stbench.datasets.clips import Dataset, Fold
from stbench.errors import StbenchError


def _dealt(dataset: Dataset, folds: int, seed: int) -> Iterator[Fold]:
    """Folds that keep groups whole, dealt anew each time that all have been tested."""
    if not dataset.groups.any() or dataset.leaking:
        raise StbenchError(f"this protocol holds groups out, which {dataset.title} does not allow")
    truth = np.equal.outer([clip.labels[0] for clip in dataset.clips], dataset.classes)
    originals = np.array([not clip.flipped for clip in dataset.clips])
    for deal in count():
        numbers = deal_folds(truth, dataset.groups, folds, derived_seed(seed, "protocol", deal))
        for number in range(numbers.max() + 1):
            yield Fold(tuple(np.flatnonzero((numbers == number) & originals).tolist()))


@dataclass(frozen=True)
class KFold:
    folds: int
    seed: int

    def __post_init__(self) -> None:
        check_integer("protocol.folds", self.folds, 2)

    def __call__(self, dataset: Dataset) -> Dataset:
        most = min(self.folds, int(dataset.groups.max()) + 1)
        folds = tuple(islice(_dealt(dataset, self.folds, self.seed), most))
        return replace(dataset, folds=folds, protocol=f"{most} folds that keep each group whole")


@dataclass(frozen=True)
class Splits:
    """Each of `repeats` random splits tests one in `folds` of the groups."""

    repeats: int
    folds: int
    seed: int

    def __post_init__(self) -> None:
        check_integer("protocol.repeats", self.repeats, 1, 1000)
        check_integer("protocol.folds", self.folds, 2)

    def __call__(self, dataset: Dataset) -> Dataset:
        folds = tuple(islice(_dealt(dataset, self.folds, self.seed), self.repeats))
        words = f"{counted(self.repeats, 'split')}, each testing one in {self.folds} of the groups"
        return replace(dataset, folds=folds, protocol=words)


@dataclass(frozen=True)
class Shots(Splits):
    """As `Splits`, learning from `shots` random clips a class. A dataset's one split is kept."""

    shots: int

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("protocol.shots", self.shots)

    def __call__(self, dataset: Dataset) -> Dataset:
        whole = (
            super().__call__(dataset)
            if len(dataset.folds) > 1
            else replace(dataset, folds=dataset.folds * self.repeats)
        )
        folds, short = [], set[str]()
        for number, fold in enumerate(whole.folds):
            rng = np.random.default_rng(derived_seed(self.seed, "shots", number))
            training = whole.training(fold)
            shuffled = [whole.clips[index] for index in rng.permutation(training)]
            names = set[str]()
            for label in whole.classes:
                own = [clip.name for clip in shuffled if label in clip.labels and not clip.flipped]
                names.update(own[: self.shots])
                short.update([label] * (len(own) < self.shots))
            folds.append(
                Fold(fold.test, tuple(int(i) for i in training if whole.clips[i].name in names))
            )
        note = f"In some draws there were fewer training clips of: {some(sorted(short))}."
        clips, draws = counted(self.shots, "training clip"), counted(self.repeats, "draw")
        words = f"{clips} a class, in {draws}, tested on other groups"
        return replace(
            whole, folds=tuple(folds), protocol=words, notes=whole.notes + (note,) * bool(short)
        )
