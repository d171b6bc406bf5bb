from contextlib import suppress

import numpy as np
import pytest
from configured import default_part

import stbench
from stbench.encoding.pca import Reduced
from stbench.errors import StbenchError

POSITIONS = np.random.default_rng(0).random((200, 3), np.float32)
VECTORS = np.random.default_rng(1).standard_normal((200, 20), np.float32)
WITH_NAN = np.where(np.arange(200)[:, None] == 199, np.nan, VECTORS)


@pytest.fixture(params=["bow", "fisher", "reduced"])
def encoder(request):
    if request.param == "reduced":
        return Reduced(default_part("encoding", "bow"), 5)
    return default_part("encoding", request.param)


def encode(encoder, learned_from, vectors):
    vocabularies = list(encoder.learn((POSITIONS, learned_from), [(3, 0)]))
    return encoder.pooling(vocabularies).encode([(POSITIONS, vectors)])[0]


@pytest.mark.parametrize("bad", [VECTORS * 1e17, VECTORS * 1e-20, WITH_NAN, VECTORS[:, :0]])
def test_vectors_that_float32_cannot_square_are_not_learned_from(encoder, bad):
    with pytest.raises(StbenchError):
        next(encoder.learn((POSITIONS, bad), [(3, 0)]))


@pytest.mark.parametrize(
    "bad", [VECTORS * 1e17, WITH_NAN, VECTORS[:, :19], np.tile(VECTORS, 9), VECTORS[0]]
)
def test_vectors_unlike_those_learned_from_are_refused(encoder, bad):
    with pytest.raises(StbenchError):
        encode(encoder, VECTORS, bad)


@pytest.mark.parametrize("scale", [1e-10, 1e10])
def test_the_scale_of_accepted_vectors_does_not_matter(encoder, scale):
    expected, scaled = encode(encoder, VECTORS, VECTORS), VECTORS * scale
    np.testing.assert_allclose(encode(encoder, scaled, scaled), expected, atol=2e-3)


@pytest.mark.parametrize("scales", [(1e-10, 1e10), (1e10, 1e-30), (1, 1e11)])
def test_vectors_far_from_the_vocabulary_are_encoded_or_refused(encoder, scales):
    with suppress(StbenchError):
        assert np.isfinite(encode(encoder, *(VECTORS * scale for scale in scales))).all()


def test_kmeans_refuses_huge_vectors_and_centres():
    with pytest.raises(StbenchError, match="rescale"):
        stbench.KMeans(3).fit(VECTORS * 1e19)
    with pytest.raises(StbenchError, match="rescale"):
        stbench.KMeans(3, init=VECTORS[:3] * 1e19).fit(VECTORS)
    with pytest.raises(StbenchError, match="rescale"):
        stbench.KMeans(3).fit(VECTORS).predict(VECTORS * 1e19)
