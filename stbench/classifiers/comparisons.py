"""Measures between every two signatures. They learn nothing, so all folds can share them."""

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import kernel
from stbench.kernels.simd import LANES

Matrix = NDArray[np.float32]

_BATCH = 1024


def _by_products(a: Matrix, b: Matrix, as_distances: bool) -> Matrix:
    out = np.empty((len(a), len(b)), np.float32)
    for j in range(0, len(b), _BATCH):
        right = b[j : j + _BATCH].astype(np.float64)  # float32 would lose small distances
        for i in range(0, len(a), _BATCH):
            left = a[i : i + _BATCH].astype(np.float64)
            products = left @ right.T
            if as_distances:
                squares = np.vecdot(left, left)[:, None] + np.vecdot(right, right)
                products = np.maximum(squares - 2 * products, 0)
            out[i : i + _BATCH, j : j + _BATCH] = products
    return out


def dot_products(a: Matrix, b: Matrix) -> Matrix:
    return _by_products(a, b, as_distances=False)


def squared_distances(a: Matrix, b: Matrix) -> Matrix:
    return _by_products(a, b, as_distances=True)


def chi_squared_distances(a: Matrix, b: Matrix) -> Matrix:
    """The sum of (a - b)² / (|a| + |b|). The absolute values let signed signatures through."""
    out = np.empty((len(a), len(b)), np.float32)
    _chi_squared(np.require(a, np.float32, ["C", "W"]), np.require(b, np.float32, ["C", "W"]), out)
    return out


@kernel
def _chi_squared(a: Matrix, b: Matrix, out: Matrix) -> None:
    size = a.shape[1]
    for first in range(0, len(b), 32):  # these rows stay in the cache
        for i in range(len(a)):
            for j in range(first, min(first + 32, len(b))):
                sums = simd.splat(0, LANES)
                for at in range(0, size, LANES):
                    x, y = (
                        simd.load_part(a, (i, at), size - at),
                        simd.load_part(b, (j, at), size - at),
                    )
                    sums += (x - y) * (x - y) / (simd.absolute(x) + simd.absolute(y) + 1e-30)
                out[i, j] = simd.total(sums)
