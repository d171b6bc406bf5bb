"""A mixture of Gaussians with diagonal covariances, for vectors of about unit variance."""

import numpy as np
from numpy.typing import NDArray

from stbench.core.checks import check_vectors
from stbench.encoding.product import BATCH, Matrix, multiply, widened
from stbench.kernels import simd
from stbench.kernels.compiled import kernel
from stbench.kernels.simd import LANES, aligned_empty

VARIANCE_FLOOR = 0.01  # repeated vectors would otherwise draw a Gaussian to a point
_NEGLIGIBLE = 9.0  # Gaussians less likely than the best by a factor of e to this power get nothing
_SETTLED = 1e-3  # the gain in log-likelihood, per vector and dimension, at which EM stops
_MOST_ROUNDS = 100


class Mixture:
    def __init__(self, weights: Matrix, means: Matrix, variances: Matrix) -> None:
        self.weights, self.means, self.variances = weights, means, variances
        spread = (means**2 / variances + np.log(2 * np.pi * variances)).sum(1)
        # A log-density is linear in (x, x², 1). Gaussians added as padding claim nothing.
        terms = np.c_[means / variances, -0.5 / variances, np.log(weights) - spread / 2]
        self._terms = widened(terms.T)
        self._terms[-1, len(weights) :] = -3e38

    def moments(self, vectors: Matrix) -> tuple[NDArray[np.float64], float]:
        """For each Gaussian, the sum of its posterior times (x, x², 1); and the log-likelihood."""
        check_vectors(vectors, self.means.shape[1])
        terms, columns = self._terms.shape
        powers, densities = (
            aligned_empty((BATCH, terms + -terms % LANES)),
            aligned_empty((BATCH, columns)),
        )
        powers[:] = 0
        added = aligned_empty((len(self.weights), powers.shape[1]))
        sums, log_likelihood = np.zeros(added.shape), 0.0
        for start in range(0, len(vectors), BATCH):
            batch = powers[: len(vectors) - start]
            _fill_powers(vectors[start : start + BATCH], batch)
            multiply(batch, self._terms, densities)
            added[:] = 0
            log_likelihood += _add_by_posterior(batch, densities, added)
            sums += added
        return sums[:, :terms], log_likelihood


def split_moments(moments: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """The sums of x, of x² and of 1."""
    size = moments.shape[1] // 2
    return np.split(moments, [size, 2 * size], 1)


def fit_mixture(vectors: Matrix, count: int, seed: int) -> tuple[Mixture, float]:
    """EM from randomly chosen vectors. Gives the mixture and its mean negative log-likelihood."""
    start = vectors[np.random.default_rng(seed).choice(len(vectors), count, replace=False)]
    mixture = Mixture(np.full(count, 1 / count, np.float32), start, np.ones_like(start))
    error = np.inf
    for _ in range(_MOST_ROUNDS):
        moments, log_likelihood = mixture.moments(vectors)
        before, error = error, -log_likelihood / len(vectors)
        if before - error < _SETTLED * vectors.shape[1]:
            break
        first, second, counts = split_moments(moments)
        counts = counts + 1e-6  # a Gaussian may have lost all its vectors
        means = first / counts
        variances = np.maximum(second / counts - means**2, VARIANCE_FLOOR)
        parts = (counts[:, 0] / counts.sum(), means, variances)
        mixture = Mixture(*(part.astype(np.float32) for part in parts))
    return mixture, error


@kernel
def _fill_powers(vectors: Matrix, powers: Matrix) -> None:
    size = vectors.shape[1]
    for n in range(len(vectors)):
        for i in range(0, size, LANES):
            values = simd.load_part(vectors, (n, i), size - i)
            simd.store_part(powers, (n, i), values, size - i)
            simd.store_part(powers, (n, size + i), values * values, size - i)
        powers[n, 2 * size] = 1


@kernel
def _add_by_posterior(powers: Matrix, densities: Matrix, added: Matrix) -> float:
    """Few Gaussians claim any one vector, so only those get an exponential and a sum."""
    count = densities.shape[1]
    near, shares = np.empty(count, np.int64), np.empty(count, np.float32)
    log_likelihood = 0.0
    for n in range(len(powers)):
        highest = simd.load(densities, (n, 0), LANES)
        for k in range(LANES, count, LANES):
            highest = simd.maximum(highest, simd.load(densities, (n, k), LANES))
        best = -simd.least(0 - highest)
        found, total = 0, np.float32(0)
        for k in range(0, count, LANES):
            bits = simd.greater_bits(simd.load(densities, (n, k), LANES) - best, -_NEGLIGIBLE)
            while bits:
                near[found] = k + simd.lowest_bit(bits)
                shares[found] = np.exp(densities[n, near[found]] - best)
                total += shares[found]
                found, bits = found + 1, bits & (bits - 1)
        log_likelihood += best + np.log(total)
        for j in range(found):
            k, share = near[j], shares[j] / total
            for i in range(0, powers.shape[1], LANES):
                values = simd.load(powers, (n, i), LANES)
                simd.store(added, (k, i), simd.fma(values, share, simd.load(added, (k, i), LANES)))
    return log_likelihood
