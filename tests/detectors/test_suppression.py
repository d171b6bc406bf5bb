import numpy as np
import plain
from hypothesis import given
from hypothesis import strategies as st

from stbench.detectors.suppression import local_maxima


@given(st.tuples(*[st.integers(1, 37)] * 3), st.sampled_from([4, 40, 10**6]), st.booleans())
def test_maxima_are_the_oracles_even_among_ties(shape, levels, by_rows):
    saliency = np.random.default_rng(levels).integers(0, levels, shape).astype(np.float32)
    if by_rows:
        saliency = saliency.swapaxes(0, 1)
    found = local_maxima(saliency, levels / 2)
    assert sorted(found.tolist()) == plain.local_maxima(saliency, levels / 2).tolist()


def test_the_densest_possible_maxima_all_fit():
    saliency = np.zeros((9, 9, 41), np.float32)
    saliency[1::2, 1::2, 1::2] = 1
    assert len(local_maxima(saliency, 0)) == 4 * 4 * 20
