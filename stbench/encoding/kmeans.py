"""Lloyd's k-means, exact, revisiting only what can have changed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stbench.encoding.nearest import Centres, Matches, Matrix, Projected, Projection, Tiles
from stbench.kernels.compiled import kernel

MAX_ITERATIONS = 300
_REGROUPED = (1, 7)  # the iterations at which vectors are sorted by cluster; later, few change


class Clustering(NamedTuple):
    centres: Matrix
    labels: NDArray[np.int32]
    error: float  # the sum of squared distances to the nearest centre
    iterations: int


class Lloyd:
    """Vectors (uint8 or float), made ready once for any number of runs."""

    def __init__(self, vectors: NDArray[Any]) -> None:
        self._vectors = vectors
        self._project = Projection(vectors)
        self._points = self._project(vectors)
        self._sorted = Projected(*map(np.empty_like, vars(self._points).values()))

    def random_start(self, words: int, rng: np.random.Generator) -> NDArray[Any]:
        return self._vectors[rng.choice(len(self._vectors), words, replace=False)]

    def run(self, start: NDArray[Any], max_iterations: int = MAX_ITERATIONS) -> Clustering:
        """Iterate from the centres `start` until no vector changes its cluster."""
        points, size = self._points, self._vectors.shape[1]
        centres = self._project(np.array(start, np.float32))
        sums, counts = np.zeros(centres.vectors.shape), np.zeros(len(start), np.int64)
        members = np.full(len(points.vectors), -1, np.int32)  # the labels that `sums` counts
        matches = Centres(centres).nearest(points)
        rows, iterations = np.arange(len(members)), 0
        while iterations < max_iterations:
            iterations += 1
            moved, refilled = np.zeros(len(start), bool), np.empty(0, np.intp)
            _transfer(points.vectors, matches.labels, members, sums, counts, moved)
            if not counts.all():
                refilled = _fill_empty_clusters(matches, counts)
                _transfer(points.vectors, matches.labels, members, sums, counts, moved)
            chosen = np.flatnonzero(moved & (counts > 0))
            if not len(chosen):
                break
            means = self._project(sums[chosen, :size] / counts[chosen, None])
            drifts = _move(centres, chosen, means)
            matches.labels[refilled] = -1  # nothing is known of their new surroundings
            if iterations in _REGROUPED:
                # Moving the vectors costs less than reading them out of order.
                order = np.argsort(members, kind="stable")
                rows, members = rows[order], members[order]
                matches.labels, matches.distances = matches.labels[order], matches.distances[order]
                points = self._points.take(rows, self._sorted)
                tiles = Tiles(len(rows), len(start), remember=True)
            Centres(centres).improve(points, tiles, drifts, matches)
        error = float(matches.distances.sum(dtype=np.float64))
        return Clustering(
            centres.vectors[:, :size].copy(), matches.labels[np.argsort(rows)], error, iterations
        )


def _move(centres: Projected, chosen: NDArray[np.intp], means: Projected) -> Matrix:
    """Put the chosen centres at their means. Gives how far each centre went, rounded up."""
    steps = means.vectors - centres.vectors[chosen]
    drifts = np.zeros(len(centres.vectors), np.float32)
    drifts[chosen] = np.sqrt(np.vecdot(steps, steps)) * 1.0001
    centres.vectors[chosen], centres.heads[chosen] = means.vectors, means.heads
    centres.lengths[chosen] = means.lengths
    return drifts


def _fill_empty_clusters(matches: Matches, counts: NDArray[np.int64]) -> NDArray[np.intp]:
    """Give each the vector that is worst served, as scikit-learn does. Gives their rows."""
    empty = np.flatnonzero(counts == 0)
    farthest = np.argsort(-matches.distances, kind="stable")[: len(empty)]
    farthest = farthest[matches.distances[farthest] > 0]
    matches.labels[farthest] = empty[: len(farthest)]
    return farthest


@kernel
def _transfer(vectors: Any, labels: Any, members: Any, sums: Any, counts: Any, moved: Any) -> None:
    """Move each vector whose label changed from its old cluster's sum to its new one's."""
    for row in range(len(labels)):
        old, new = members[row], labels[row]
        if old != new:
            for cluster, sign in ((old, -1), (new, 1)):
                if cluster >= 0:
                    for i in range(vectors.shape[1]):
                        sums[cluster, i] += sign * np.float64(vectors[row, i])
                    counts[cluster] += sign
                    moved[cluster] = True
            members[row] = new
