"""Improved Fisher vectors (Perronnin, Sánchez and Mensink 2010)."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_choice, check_flag, check_integer, checked_list
from stbench.core.stages import Arrays, Features
from stbench.encoding.mixture import Mixture, fit_mixture, split_moments
from stbench.encoding.pca import principal_axes, project
from stbench.encoding.product import Matrix
from stbench.encoding.wrapper import Signer
from stbench.errors import StbenchError

_FAINT = 1e-4  # of the largest variance; whitening does not raise fainter axes any further


@dataclass(frozen=True)
class Fisher:
    """Gradients by each Gaussian's means and deviations, laid out as (Gaussian, kind, axis).

    Vectors are whitened to at most `components` values, and then get the `positions` named, of
    t, y and x. The signature has its signed square root taken; with `intra`, each Gaussian's part
    is then normalised. The whole has length 1, or 0 for a clip with no vectors.
    """

    sizes: tuple[int, ...]
    restarts: int
    sample: int | None
    components: int
    positions: str | None
    intra: bool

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

    def words(self, size: int, available: int) -> int:
        if size > available:
            raise StbenchError(
                f"more Gaussians than descriptors: encoding.sizes asks for {size}, and the "
                f"training clips give {available} descriptors. Lower encoding.sizes or "
                "detector.threshold, or add clips."
            )
        return size

    def learner(self, sample: Features) -> Callable[[int, int], Arrays]:
        mean, axes, variances = principal_axes(sample[1], self.components)
        axes /= np.sqrt(np.maximum(variances, _FAINT * variances[0] or 1))
        whitening = {"mean": mean, "axes": axes}
        vectors = self._reduced(sample, whitening)

        def learn(words: int, seed: int) -> Arrays:
            mixture, error = fit_mixture(vectors, words, seed)
            return whitening | {
                "weights": mixture.weights,
                "means": mixture.means,
                "variances": mixture.variances,
                "error": np.array(error),
            }

        return learn

    def _reduced(self, features: Features, whitening: Arrays) -> Matrix:
        positions, vectors = features
        reduced = project(vectors, whitening["mean"], whitening["axes"])
        if self.positions is None:
            return reduced
        chosen = positions[:, ["tyx".index(axis) for axis in self.positions]]
        # Evenly spread positions get a variance of 1, like the rest.
        return np.ascontiguousarray(np.hstack([reduced, (chosen - 0.5) * 12**0.5]), np.float32)

    def signer(self, codebooks: Sequence[Arrays]) -> Signer:
        mixtures = [Mixture(b["weights"], b["means"], b["variances"]) for b in codebooks]

        def sign(parts: Iterable[Features]) -> list[NDArray[np.float32]]:
            totals = [np.zeros((len(m.means), 2 * m.means.shape[1] + 1)) for m in mixtures]
            for features in parts:
                # The codebooks of one call come from one sample, so they whiten alike.
                vectors = self._reduced(features, codebooks[0])
                for total, mixture in zip(totals, mixtures, strict=True):
                    total += mixture.moments(vectors)[0]
            return list(map(self._signature, mixtures, totals))

        return sign

    def _signature(self, mixture: Mixture, moments: NDArray[np.float64]) -> NDArray[np.float32]:
        first, second, counts = split_moments(moments)
        means, variances = mixture.means.astype(float), mixture.variances
        by_means = (first - counts * means) / np.sqrt(variances)
        by_deviations = (second - 2 * first * means + counts * means**2) / variances - counts
        values = np.hstack([by_means, by_deviations / 2**0.5]) / np.sqrt(mixture.weights)[:, None]
        values = np.sign(values) * np.sqrt(np.abs(values))
        if self.intra:
            values /= np.linalg.norm(values, axis=1, keepdims=True).clip(1e-12)
        length = max(np.sqrt(np.square(values).sum()), 1e-12)
        return (values.ravel() / length).astype(np.float32)
