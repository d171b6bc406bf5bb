"""The figures of a timeline (Lea, Flynn, Vidal, Reiter and Hager 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import NOTHING, UNLABELLED, runs
from stbench.core.parts import Floats

OVERLAPS = (10, 25, 50)
FIGURES = ("frame_accuracy", "mean_class_accuracy", "edit_score", *(f"f1_at_{n}" for n in OVERLAPS))


def edit_score(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    """1 less the Levenshtein distance between two orders of labels, over the longer's length."""
    places = distances = np.arange(len(predicted) + 1)
    for number, label in enumerate(truth, 1):
        kept = np.minimum(distances[1:] + 1, distances[:-1] + (predicted != label))
        distances = np.minimum.accumulate(np.append(number, kept) - places) + places  # insertions
    return 1 - float(distances[-1]) / max(len(truth), len(predicted), 1)


def hits(truth: NDArray[np.intp], predicted: NDArray[np.intp], overlap: float) -> int:
    """The true bouts that are the best match of a predicted one, by intersection over union."""
    found = set()
    for start, stop, label in predicted if len(truth) else ():
        shared = np.minimum(stop, truth[:, 1]) - np.maximum(start, truth[:, 0])
        ratios = shared / (np.maximum(stop, truth[:, 1]) - np.minimum(start, truth[:, 0]))
        ratios[truth[:, 2] != label] = 0
        found |= {ratios.argmax()} if ratios.max() >= overlap else set()
    return len(found)


@dataclass(frozen=True, eq=False)
class Tallies:
    """Each has a row a recording. Frames with no true label count nowhere, and bouts of
    `nothing` count in neither the edit score nor F1."""

    confusion: Floats  # (recordings, true, predicted), in frames
    edit: Floats
    hits: Floats  # (recordings, overlaps)
    bouts: Floats  # (recordings, 2): true and predicted

    @classmethod
    def of(cls, pairs: list[tuple[NDArray[Any], NDArray[Any]]], names: Sequence[str]) -> "Tallies":
        """From each recording's true and predicted label of every frame."""
        classes, background = len(names), names.index(NOTHING) if NOTHING in names else None
        rows = []
        for truth, predicted in pairs:
            truth, predicted = truth[truth != UNLABELLED], predicted[truth != UNLABELLED]
            confusion = np.bincount(truth * classes + predicted, minlength=classes**2)
            true, found = (own[own[:, 2] != background] for own in (runs(truth), runs(predicted)))
            matched = [hits(true, found, overlap / 100) for overlap in OVERLAPS]
            edit = edit_score(true[:, 2], found[:, 2])
            rows.append(
                (confusion.reshape(classes, classes), edit, matched, (len(true), len(found)))
            )
        return cls(*(np.array(column, float) for column in zip(*rows, strict=True)))

    def class_accuracies(self, weights: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return weights @ self.confusion.diagonal(0, 1, 2) / (weights @ self.confusion.sum(2))

    def figure(self, key: str, weights: Floats) -> Floats:
        """`weights`, (..., recordings), counts each recording so many times."""
        if key == "mean_class_accuracy":
            return np.nanmean(self.class_accuracies(weights), -1)
        if key == "edit_score":
            return weights @ self.edit / weights.sum(-1)
        if key.startswith("f1_at_"):
            bouts = weights @ self.bouts.sum(1)
            return np.where(
                bouts > 0,
                2 * weights @ self.hits[:, OVERLAPS.index(int(key[6:]))] / np.maximum(bouts, 1),
                1,
            )
        return weights @ self.confusion.trace(0, 1, 2) / (weights @ self.confusion.sum((1, 2)))
