"""Many vectors times one small matrix.

BLAS spends much of its time repacking operands this small, and its rounding changes with the
number of threads and with a row's place in the batch.
"""

import numpy as np
from numpy.typing import NDArray

from stbench.kernels import simd
from stbench.kernels.compiled import kernel
from stbench.kernels.simd import LANES, REGISTERS, aligned_empty

Matrix = NDArray[np.float32]

BATCH = 256  # vectors whose intermediates stay in the cache
_PANEL = REGISTERS // 8 * LANES  # columns whose sums for four rows stay in registers


def widened(matrix: NDArray[np.floating]) -> Matrix:
    """The matrix with columns of zeros added, as `multiply` needs it."""
    rows, columns = matrix.shape
    out = aligned_empty((rows, columns + -columns % _PANEL))
    out[:, :columns], out[:, columns:] = matrix, 0
    return out


@kernel
def multiply(vectors: Matrix, matrix: Matrix, out: Matrix) -> None:
    """out = vectors[:, : len(matrix)] @ matrix, for a matrix from `widened`."""
    last = len(vectors) - 1
    for column in range(0, matrix.shape[1], _PANEL):
        for i in range(0, last + 1, 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            first, second, third, fourth = vectors[i], vectors[j], vectors[k], vectors[m]
            a = b = c = d = simd.splat(0, _PANEL)
            for term in range(len(matrix)):
                row = simd.load(matrix, (term, column), _PANEL)
                a, b = simd.fma(row, first[term], a), simd.fma(row, second[term], b)
                c, d = simd.fma(row, third[term], c), simd.fma(row, fourth[term], d)
            simd.store(out, (i, column), a)
            simd.store(out, (j, column), b)
            simd.store(out, (k, column), c)
            simd.store(out, (m, column), d)
