"""Ways to deal clips into folds, and the check that the folds can be learned from."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from natsort import natsorted

from stbench.core.wording import some
from stbench.datasets.clips import Clip, Dataset, Fold
from stbench.errors import StbenchError


def split(tested: Sequence[bool | None]) -> tuple[Fold, ...]:
    """One fold: true tests, false trains, and None does neither."""
    test = tuple(index for index, side in enumerate(tested) if side)
    return (Fold(test, tuple(index for index, side in enumerate(tested) if side is False)),)


def leave_one_group_out(clips: Sequence[Clip]) -> tuple[Fold, ...]:
    members = defaultdict(list)
    for index, clip in enumerate(clips):
        if not clip.flipped:
            members[clip.group].append(index)
    return tuple(Fold(tuple(indices)) for indices in members.values())


def by_number(numbers: Sequence[Hashable]) -> tuple[Fold, ...]:
    """A fold for each different number, which tests the clips that have it."""
    members = defaultdict(list)
    for index, number in enumerate(numbers):
        members[number].append(index)
    return tuple(Fold(tuple(members[number])) for number in natsorted(members))


def neighbour_runs(keys: Sequence[str], labels: Sequence[str], count: int) -> list[int]:
    """Cut each class's clips, in the order of their keys, into `count` runs. Gives each one's run.

    Where the classes have the same keys, they are cut at the same places.
    """
    by_class = defaultdict(set)
    for key, label in zip(keys, labels, strict=True):
        by_class[label].add(key)
    everyone = set(keys)
    are_alike = all(len(own) >= 0.6 * len(everyone) for own in by_class.values())
    runs: dict[tuple[str, str], int] = {}
    for label, own in by_class.items():
        ordered = natsorted(sorted(everyone if are_alike else own))
        runs |= {(label, key): rank * count // len(ordered) for rank, key in enumerate(ordered)}
    return [runs[pair] for pair in zip(labels, keys, strict=True)]


def stratified(clips: Sequence[Clip], count: int, seed: int) -> tuple[Fold, ...]:
    """Shuffle each class and deal its clips in turn. Unlike scikit-learn's, any class size does."""
    order = np.random.default_rng(seed).permutation(len(clips)).tolist()
    order.sort(key=lambda index: clips[index].labels)
    return tuple(Fold(tuple(sorted(order[n::count]))) for n in range(min(count, len(clips))))


def checked(dataset: Dataset) -> Dataset:
    """Refuse folds that cannot be run, and note classes that a fold tests but cannot learn."""
    clips, unlearned = dataset.clips, set[str]()
    total = Counter(label for clip in clips for label in clip.labels)
    by_group = defaultdict[str, list[str]](list)
    for clip in clips:
        by_group[clip.group] += clip.labels
    for fold in dataset.folds:
        if not fold.test:
            raise StbenchError(f"{dataset.title} has no test clips ({dataset.protocol}); add some")
        if fold.train is None:
            groups = {clips[index].group for index in fold.test}
            held = Counter(label for group in groups for label in by_group[group])
            lacking = {label for label in held if held[label] == total[label]}
        else:
            lacking = set(total) - {label for index in fold.train for label in clips[index].labels}
        if len(total) - len(lacking) < 2:
            raise StbenchError(
                f"{dataset.title} leaves fewer than two classes to train on when "
                f"{clips[fold.test[0]].name} is tested ({dataset.protocol}); "
                "add clips of more classes or groups. `stbench train` needs no folds"
            )
        unlearned.update(lacking.intersection(n for i in fold.test for n in clips[i].labels))
    if not unlearned:
        return dataset
    note = f"Tested with no training clip of their class, so missed: {some(sorted(unlearned))}."
    return replace(dataset, notes=(*dataset.notes, note))
