"""Lloyd's k-means, exact, revisiting only what can have changed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stbench.encoding.nearest import Centres, Matches, Matrix, Projection, remeasure
from stbench.kernels.compiled import kernel

MAX_ITERATIONS = 300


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

    def random_start(self, words: int, rng: np.random.Generator) -> NDArray[Any]:
        return self._vectors[rng.choice(len(self._vectors), words, replace=False)]

    def run(self, start: NDArray[Any], max_iterations: int = MAX_ITERATIONS) -> Clustering:
        """Iterate from the centres `start` until no vector changes its cluster."""
        points, size = self._points, self._vectors.shape[1]
        centres = self._project(np.array(start, np.float32))
        sums, counts = np.zeros(centres.vectors.shape), np.zeros(len(start), np.int64)
        members = np.full(len(points.vectors), -1, np.int32)  # the labels that `sums` counts
        matches = Centres(centres).nearest(points)
        iterations = 0
        while iterations < max_iterations:
            iterations += 1
            moved = np.zeros(len(start), bool)
            _transfer(points.vectors, matches.labels, members, sums, counts, moved)
            if not counts.all():
                _fill_empty_clusters(matches, counts)
                _transfer(points.vectors, matches.labels, members, sums, counts, moved)
            chosen = np.flatnonzero(moved & (counts > 0))
            if not len(chosen):
                break
            means = self._project(sums[chosen, :size] / counts[chosen, None])
            centres.vectors[chosen], centres.heads[chosen] = means.vectors, means.heads
            centres.lengths[chosen] = means.lengths

            rows = np.flatnonzero(moved[members])
            remeasure(points.vectors, rows, centres.vectors, members, matches.distances)
            # A centre that stood still can only win a vector whose own centre moved away.
            unsure = moved[members] & (matches.distances >= matches.runner_up)
            unsure |= len(chosen) == len(start)
            matches.runner_up[unsure] = np.inf
            Centres(centres).improve(points, np.flatnonzero(unsure), matches)
            Centres(centres, chosen).improve(points, np.flatnonzero(~unsure), matches)
        error = float(matches.distances.sum(dtype=np.float64))
        return Clustering(centres.vectors[:, :size].copy(), matches.labels, error, iterations)


def _fill_empty_clusters(matches: Matches, counts: NDArray[np.int64]) -> None:
    """Give each the vector that is worst served, as scikit-learn does."""
    empty = np.flatnonzero(counts == 0)
    farthest = np.argsort(-matches.distances, kind="stable")[: len(empty)]
    farthest = farthest[matches.distances[farthest] > 0]
    matches.labels[farthest] = empty[: len(farthest)]
    matches.runner_up[farthest] = 0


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
