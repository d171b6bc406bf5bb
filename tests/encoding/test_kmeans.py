import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import cluster

import stbench
from stbench.encoding import nearest
from stbench.encoding.bag_of_words import BagOfWords
from stbench.encoding.kmeans import Lloyd
from stbench.errors import StbenchError


def blobs(seed, count, size):
    """Clustered, with variances that fall off as real descriptors' do."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((12, size))[rng.integers(0, 12, count)]
    return ((centres + rng.standard_normal((count, size))) / np.arange(1, size + 1) ** 0.4).astype(
        "f4"
    )


def plain_lloyd(vectors, centres):
    labels = None
    while True:
        distances = cdist(vectors, centres, "sqeuclidean")
        if np.array_equal(labels, distances.argmin(1)):
            return labels, distances.min(1).sum()
        labels = distances.argmin(1)
        centres = [vectors[labels == word].mean(0, float) for word in range(len(centres))]


@settings(max_examples=30)
@given(
    st.integers(0, 999),
    st.sampled_from([2, 7, 64, 150, 640]),
    st.sampled_from([1, 5, 70]),
    st.sampled_from([1e-4, 1, 1e4]),
)
def test_pruned_kmeans_equals_plain_lloyd(seed, size, words, scale):
    vectors = (blobs(seed, 900, size) + 3) * np.float32(scale)
    labels, error = plain_lloyd(vectors, vectors[:words])
    found = stbench.KMeans(words, init=vectors[:words], n_init=1).fit(vectors)
    np.testing.assert_array_equal(found.labels_, labels)
    assert found.inertia_ == pytest.approx(error, rel=1e-5)


def test_bytes_cluster_as_scikit_learn_clusters_them():
    vectors = (blobs(0, 2000, 192) * 30 + 128).clip(0, 255).astype(np.uint8)
    options = {"n_clusters": 40, "init": vectors[:40].astype(float), "n_init": 1}
    expected = cluster.KMeans(tol=0, **options).fit(vectors.astype(float))
    found = stbench.KMeans(**options).fit(vectors)
    np.testing.assert_allclose(found.cluster_centers_, expected.cluster_centers_, rtol=1e-5)
    np.testing.assert_array_equal(found.predict(vectors[::3]), expected.labels_[::3])


def test_a_cluster_that_starts_empty_is_filled():
    vectors = blobs(0, 300, 8)
    found = stbench.KMeans(4, init=np.vstack([vectors[:3], np.full(8, 99)])).fit(vectors)
    assert np.bincount(found.labels_, minlength=4).all()
    np.testing.assert_array_equal(found.labels_, cdist(vectors, found.cluster_centers_).argmin(1))


def test_fewer_distinct_vectors_than_words_ends_with_no_error():
    found = stbench.KMeans(10, random_state=0).fit(np.repeat(blobs(0, 3, 20), 20, 0))
    assert found.inertia_ == 0
    assert found.n_iter_ < 10


def test_signatures_are_histograms_of_the_nearest_words():
    vectors, vocabularies = blobs(1, 700, 640), [{"centres": blobs(1, n, 640)} for n in (3, 130)]
    sign = BagOfWords((3, 130), 1, None, None).pooling(vocabularies).encode
    found = sign([(None, vectors[:100]), (None, vectors[100:])])
    for signature, vocabulary in zip(found, vocabularies, strict=True):
        nearest = cdist(vectors, vocabulary["centres"]).argmin(1)
        np.testing.assert_allclose(
            signature * 700, np.bincount(nearest, minlength=len(signature)), 1e-6
        )
    assert not np.concatenate(sign([])).any()


def test_too_few_vectors_shrink_the_vocabulary_or_are_refused():
    assert BagOfWords((2000,), 1, None, 4).words(2000, 1001) == 250
    with pytest.raises(StbenchError, match="more words than descriptors"):
        BagOfWords((2000,), 1, None, None).words(2000, 1001)


@pytest.mark.parametrize("most_slacks", [0, 10**9])
def test_every_iteration_is_exact_when_clusters_overlap_or_empty(monkeypatch, most_slacks):
    monkeypatch.setattr(nearest, "_MOST_SLACKS", most_slacks)
    vectors = np.random.default_rng(0).random((6000, 3), np.float32) ** 3
    start = np.vstack([vectors[:130], np.full((20, 3), 9)])
    for iterations in (1, 2, 3, 6, 10, 15, 25, 300):
        found = Lloyd(vectors).run(start, iterations)
        distances = cdist(vectors, found.centres)
        np.testing.assert_allclose(distances[range(6000), found.labels], distances.min(1), 1e-5)
    assert 25 < found.iterations < 300
