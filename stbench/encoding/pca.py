"""Principal components, and an encoder that applies them ahead of another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from stbench.core.checks import check_arrays, check_integer, check_spread, check_vectors
from stbench.core.parts import Arrays, Attempt, Features, Pooling
from stbench.encoding.product import BATCH, Matrix, multiply, widened
from stbench.encoding.wrapper import WrappedPooling, Wrapper
from stbench.kernels.simd import aligned_empty

_SCATTERED = 1024  # vectors summed in float32 at a time


def principal_axes(vectors: NDArray[Any], count: int) -> tuple[Matrix, Matrix, Matrix]:
    """The mean, the first `count` axes as columns, and the variance along each."""
    check_spread(vectors)
    size = vectors.shape[1]
    mean = vectors.mean(0, dtype=np.float64).astype(np.float32)
    scatter = np.zeros((size, size))
    with threadpool_limits(1):  # BLAS rounds differently with each number of threads
        for start in range(0, len(vectors), _SCATTERED):
            centred = vectors[start : start + _SCATTERED].astype(np.float32) - mean
            scatter += centred.T @ centred
        variances, axes = np.linalg.eigh(scatter / len(vectors))
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    return mean, np.ascontiguousarray(axes, np.float32), variances.clip(0).astype(np.float32)


def project(vectors: NDArray[Any], mean: Matrix, axes: Matrix) -> Matrix:
    check_vectors(vectors, len(mean))
    out, matrix = np.empty((len(vectors), axes.shape[1]), np.float32), widened(axes)
    centred, products = (aligned_empty((BATCH, size)) for size in matrix.shape)
    for start in range(0, len(vectors), BATCH):
        batch = centred[: len(vectors) - start]
        batch[:] = vectors[start : start + BATCH]
        batch -= mean
        multiply(batch, matrix, products)
        out[start : start + BATCH] = products[: len(batch), : axes.shape[1]]
    return out


@dataclass(frozen=True)
class Reduced(Wrapper):
    """An encoder that gets each vector's first `components` principal coordinates."""

    components: int

    def __post_init__(self) -> None:
        check_integer("pca.components", self.components)

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        positions, vectors = sample
        mean, axes, _ = principal_axes(vectors, self.components)
        for learned in self.encoder.learn((positions, project(vectors, mean, axes)), attempts):
            yield learned | {"pca_mean": mean, "pca_axes": axes}

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        kept = min(self.components, width)
        check_arrays(vocabulary, pca_mean=(width,), pca_axes=(width, kept))
        self.encoder.check(vocabulary, words, kept)

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        first = vocabularies[0]  # one sample, so one set of axes
        return _Projected(self.encoder.pooling(vocabularies), first["pca_mean"], first["pca_axes"])


@dataclass(frozen=True, eq=False)
class _Projected(WrappedPooling):
    mean: Matrix
    axes: Matrix

    def pool(self, features: Features) -> Any:
        return self.inner.pool((features[0], project(features[1], self.mean, self.axes)))
