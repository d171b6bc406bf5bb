"""From each step's probabilities to bouts, by Viterbi's algorithm."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stbench.core.parts import Floats

_LEAST = 1e-12  # a probability


class Decoded(NamedTuple):
    start: int  # steps
    stop: int
    label: int
    probability: float  # the mean of its steps'


def decode(probabilities: Iterable[Floats], transitions: Floats) -> Iterator[Decoded]:
    """The bouts of the likeliest sequence of labels, each as soon as it is final."""
    start = 0
    for label, steps in groupby(_settled(probabilities, transitions), lambda step: step[0]):
        shares = [share for _, share in steps]
        yield Decoded(start, start := start + len(shares), label, float(np.mean(shares)))


def _settled(probabilities: Iterable[Floats], transitions: Floats) -> Iterator[tuple[int, float]]:
    """Each step's label and its probability. Steps are settled where all best paths have met."""
    moves, best = np.log(transitions.clip(_LEAST)), None
    held: list[tuple[NDArray[np.intp], Floats]] = []  # each step's best predecessors, and shares
    for shares in probabilities:
        paths = np.zeros(moves.shape) if best is None else best[:, None] + moves
        best = paths.max(0) + np.log(shares.clip(_LEAST))
        best -= best.max()
        held.append((paths.argmax(0), shares))
        if len(held) < 16 or len(held) % 16 == 0:
            labels = np.arange(len(best))
            for at in range(len(held) - 1, 0, -1):
                if ((labels := held[at][0][labels]) == labels[0]).all():
                    yield from _traced(held[:at], int(labels[0]))
                    held = held[at:]
                    break
    if best is not None:
        yield from _traced(held, int(best.argmax()))


def _traced(held: list[tuple[NDArray[np.intp], Floats]], label: int) -> list[tuple[int, float]]:
    """The path that ends in `label`."""
    path = []
    for predecessors, shares in reversed(held):
        path.append((label, float(shares[label])))
        label = int(predecessors[label])
    return path[::-1]
