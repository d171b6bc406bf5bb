"""Fisher vectors, and the encoders that wrap another."""

from dataclasses import replace

import numpy as np
import plain_beyond
import pytest
from configured import default_part
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from stbench.encoding.grid import Grid
from stbench.encoding.mixture import fit_mixture
from stbench.encoding.pca import Reduced
from stbench.encoding.wrapper import Weighted
from stbench.errors import StbenchError

FISHER = replace(default_part("encoding", "fisher"), components=10)
BOW = default_part("encoding", "bow")


def features(count, seed=0, size=24):
    centres = np.random.default_rng(0).uniform(60, 200, (6, size))
    rng = np.random.default_rng(seed)
    vectors = centres[rng.integers(6, size=count)] + rng.normal(0, 25, (count, size))
    return rng.random((count, 3), np.float32), vectors.clip(0, 255).astype(np.uint8)


def signature(encoder, parts, words=5, sample=None):
    vocabulary = next(encoder.learn(sample or features(3000), [(words, 0)]))
    return encoder.pooling([vocabulary]).encode(iter(parts))[0], vocabulary


@pytest.mark.parametrize(("words", "intra", "positions"), [(5, False, None), (20, True, "ty")])
def test_signature_matches_the_plain_one(words, intra, positions):
    encoder, (at, vectors) = replace(FISHER, intra=intra, positions=positions), features(2500, 1)
    found, book = signature(encoder, [(at[:9], vectors[:9]), (at[9:], vectors[9:])], words)
    reduced = (vectors - book["mean"].astype(float)) @ book["axes"]
    if positions:
        reduced = np.c_[reduced, (at[:, :2] - 0.5) * 12**0.5]
    mixture = plain_beyond.as_mixture(book["weights"], book["means"], book["variances"])
    assert found @ plain_beyond.fisher(reduced, mixture, intra) > 0.9999
    assert np.linalg.norm(found) == pytest.approx(1)


def test_whitening_is_scikit_learns():
    _, book = signature(FISHER, [])
    vectors = features(3000)[1]
    expected = PCA(10, whiten=True).fit_transform(vectors.astype(float))
    np.testing.assert_allclose(
        abs((vectors - book["mean"]) @ book["axes"]), abs(expected), atol=5e-3
    )


def test_em_reaches_scikit_learns_likelihood_from_the_same_start():
    vectors = PCA(10, whiten=True).fit_transform(features(4000)[1]).astype(np.float32, "C")
    mixture, error = fit_mixture(vectors, 8, 3)
    fitted = plain_beyond.as_mixture(mixture.weights, mixture.means, mixture.variances)
    assert -fitted.score(vectors) == pytest.approx(error, abs=1e-3)
    start = vectors[np.random.default_rng(3).choice(4000, 8, replace=False)]
    theirs = GaussianMixture(
        8,
        covariance_type="diag",
        tol=0.01,
        weights_init=np.full(8, 1 / 8),
        means_init=start,
        precisions_init=np.ones_like(start),
    ).fit(vectors.astype(float))
    assert error == pytest.approx(-theirs.score(vectors), abs=0.03)


def test_signature_depends_on_neither_scale_nor_threads():
    sample, clip = features(5000, size=200), features(3000, 1, 200)
    encoder = replace(FISHER, components=64)
    with threadpool_limits(1):
        one, _ = signature(encoder, [clip], 64, sample)
    with threadpool_limits(2):
        np.testing.assert_array_equal(signature(encoder, [clip], 64, sample)[0], one)
    sample, clip = ((at, (vectors / 256).astype(np.float16)) for at, vectors in (sample, clip))
    assert signature(encoder, [clip], 64, sample)[0] @ one > 0.999


@pytest.mark.parametrize("name", ["fisher", "fisher_intra", "fisher_grid", "bow_grid"])
def test_identical_vectors_and_no_vectors_give_finite_signatures(name):
    encoder, at = default_part("encoding", name), features(50)[0]
    blank = (at, np.zeros((50, 24), np.uint8))
    assert np.isfinite(signature(encoder, [blank, features(9)], sample=blank)[0]).all()
    empty, full = (signature(encoder, parts)[0] for parts in ([], [features(9)]))
    assert empty.shape == full.shape and not empty.any()


def test_too_few_vectors_are_refused():
    with pytest.raises(StbenchError, match="more Gaussians than descriptors"):
        FISHER.words(64, 63)


@pytest.mark.parametrize(("inner", "norm"), [(BOW, 1), (FISHER, 2)])
def test_grid_signs_each_cell(inner, norm):
    at, vectors = features(400, 1)
    at[0] = 1
    found, book = signature(Grid(inner, [[1, 1, 1], [2, 1, 2]], norm), [(at, vectors)])
    late, right = at[:, 0] >= 0.5, at[:, 2] >= 0.5
    cells = [late | ~late, ~late & ~right, ~late & right, late & ~right, late & right]
    expected = np.concatenate(
        [inner.pooling([book]).encode([(at[c], vectors[c])])[0] for c in cells]
    )
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected, norm), atol=1e-6)


@pytest.mark.parametrize("grids", [[], [2, 3, 1], [[1, 1]], [[0, 1, 1]], "abc"])
def test_wrong_grids_are_named(grids):
    with pytest.raises(StbenchError, match=r"encoding\.grids"):
        Grid(BOW, grids, 1)


def test_reduced_counts_words_in_the_principal_subspace():
    at, vectors = features(400, 1)
    found, book = signature(Reduced(BOW, 4), [(at, vectors)])
    pca = PCA(4).fit(features(3000)[1].astype(float))
    coordinates = pca.transform(vectors) * np.sign(pca.components_ @ book["pca_axes"]).diagonal()
    nearest = np.linalg.norm(coordinates[:, None] - book["centres"], axis=2).argmin(1)
    np.testing.assert_allclose(found, np.bincount(nearest, minlength=5) / 400)


def test_weight_multiplies_a_linear_kernel():
    found, _ = signature(Weighted(FISHER, 3), [features(400, 1)])
    assert found @ found == pytest.approx(3)
