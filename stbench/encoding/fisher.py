"""Improved Fisher vectors (Perronnin, Sánchez and Mensink 2010)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from stbench.core.checks import (
    check_arrays,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    check_vectors,
    checked_list,
)
from stbench.core.parts import UNKEYED, Arrays, Attempt, Features, Floats, Matrix, Pooling
from stbench.encoding.mixture import VARIANCE_FLOOR, Mixture, fit_mixture, split_moments
from stbench.encoding.pca import principal_axes, project
from stbench.errors import StbenchError

_FAINT = 1e-4  # of the largest variance; whitening does not raise fainter axes any further


@dataclass(frozen=True)
class Fisher:
    """Gradients by each Gaussian's means and deviations, laid out as (Gaussian, kind, axis).

    Vectors are whitened to at most `components` values, and then get the `positions` named, of
    t, y and x. The signature has its signed square root taken; with `intra`, each Gaussian's part
    is then normalised. The whole has length 1, or 0 for a clip with no vectors.

    The gradients of the few clips that a mixture was fitted to sum to zero, so like clips come out
    opposite. Taking them from means that are moved by `shrink` towards the origin prevents that.
    """

    sizes: tuple[int, ...] = field(metadata=UNKEYED)
    restarts: int
    sample: int | None
    components: int
    positions: str | None
    intra: bool
    shrink: float = 0

    def __post_init__(self) -> None:
        sizes = checked_list("encoding.sizes", self.sizes, 1, 4096, whole=True)
        object.__setattr__(self, "sizes", sizes)
        check_integer("encoding.restarts", self.restarts)
        if self.sample is not None:
            check_integer("vocabulary.sample", self.sample, max(sizes))
        check_integer("encoding.components", self.components)
        if self.positions is not None:
            axes = ("t", "y", "x", "ty", "tx", "yx", "tyx")
            check_choice("encoding.positions", self.positions, axes)
        check_flag("encoding.intra", self.intra)
        check_number("encoding.shrink", self.shrink, 0, 1)

    def words(self, size: int, available: int) -> int:
        if size > available:
            raise StbenchError(
                f"more Gaussians than descriptors: encoding.sizes asks for {size}, and the "
                f"training clips give {available} descriptors. Lower encoding.sizes or "
                "detector.threshold, or add clips."
            )
        return size

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        mean, axes, variances = principal_axes(sample[1], self.components)
        axes /= np.sqrt(np.maximum(variances, _FAINT * variances[0] or 1))
        whitening = {"mean": mean, "axes": axes}
        vectors = self.reduced(sample, whitening)
        for words, seed in attempts:
            mixture, error = fit_mixture(vectors, words, seed)
            yield whitening | {
                "weights": mixture.weights,
                "means": mixture.means,
                "variances": mixture.variances,
                "error": np.array(error),
            }

    def reduced(self, features: Features, whitening: Arrays) -> Matrix:
        positions, vectors = features
        reduced = project(vectors, whitening["mean"], whitening["axes"])
        if self.positions is None:
            return reduced
        chosen = positions[:, ["tyx".index(axis) for axis in self.positions]]
        # Evenly spread positions get a variance of 1, like the rest.
        return np.ascontiguousarray(np.hstack([reduced, (chosen - 0.5) * 12**0.5]), np.float32)

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        kept = min(self.components, width)
        shape = (words, kept + len(self.positions or ""))
        check_arrays(
            vocabulary,
            mean=(width,),
            axes=(width, kept),
            weights=(words,),
            means=shape,
            variances=shape,
        )
        check_vectors(vocabulary["means"])
        if vocabulary["weights"].min() <= 0 or vocabulary["variances"].min() < VARIANCE_FLOOR / 2:
            raise StbenchError("its Gaussians' weights or variances are out of range")

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling:
        return _Moments(self, vocabularies)


class _Moments(Pooling):
    """The totals have a row for each Gaussian of each vocabulary."""

    def __init__(self, fisher: Fisher, vocabularies: Sequence[Arrays]) -> None:
        self._fisher, self._whitening = fisher, vocabularies[0]  # one sample, so one whitening
        self._mixtures = [Mixture(v["weights"], v["means"], v["variances"]) for v in vocabularies]
        self._ends = np.cumsum([len(mixture.means) for mixture in self._mixtures])

    @property
    def reads_time(self) -> bool:
        return "t" in (self._fisher.positions or "")

    def pool(self, features: Features) -> Floats:
        vectors = self._fisher.reduced(features, self._whitening)
        return np.concatenate([mixture.moments(vectors)[0] for mixture in self._mixtures])

    def signatures(self, totals: Floats | None) -> list[Matrix]:
        if totals is None:
            totals = np.zeros((self._ends[-1], 2 * self._mixtures[0].means.shape[1] + 1))
        return list(map(self._signature, self._mixtures, np.split(totals, self._ends[:-1])))

    def _signature(self, mixture: Mixture, moments: Floats) -> Matrix:
        first, second, counts = split_moments(moments)
        means, variances = mixture.means.astype(float), mixture.variances
        by_means = (first - counts * means * (1 - self._fisher.shrink)) / np.sqrt(variances)
        by_deviations = (second - 2 * first * means + counts * means**2) / variances - counts
        values = np.hstack([by_means, by_deviations / 2**0.5]) / np.sqrt(mixture.weights)[:, None]
        values = np.sign(values) * np.sqrt(np.abs(values))
        if self._fisher.intra:
            values /= np.linalg.norm(values, axis=1, keepdims=True).clip(1e-12)
        length = max(np.sqrt(np.square(values).sum()), 1e-12)
        return (values.ravel() / length).astype(np.float32)
