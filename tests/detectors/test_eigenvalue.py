import numpy as np
from configured import default_part
from scipy.stats import ortho_group


def test_the_smallest_eigenvalue_keeps_its_digits_far_below_the_others():
    rng = np.random.default_rng(0)
    values = 10.0 ** rng.uniform(-7, -3, (5000, 3))
    values[:500, 1] = values[:500, 0] * rng.uniform(1, 1.1, 500)  # nearly double roots
    axes = ortho_group.rvs(3, len(values), random_state=0)
    matrices = (axes * values[:, None] @ axes.swapaxes(1, 2)).astype(np.float32)
    entries = matrices[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].T.copy()
    found = np.empty(len(values), np.float32)
    default_part("detector", "klt").measure(entries, found)
    errors = np.abs(found / np.linalg.eigvalsh(matrices.astype(float))[:, 0] - 1)
    assert np.median(errors) < 1e-5
    assert errors.max() < 0.01
