"""The stages as scikit-learn estimators, for `Pipeline` and `cross_val_score`."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, TransformerMixin
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from stbench.api.arrays import extraction_of, named_part
from stbench.core.checks import check_integer
from stbench.core.parts import Features
from stbench.encoding.kmeans import MAX_ITERATIONS, Lloyd
from stbench.encoding.nearest import Centres, Matches, Projection
from stbench.errors import StbenchError
from stbench.evaluation.protocol import make_targets
from stbench.pipeline import encoding
from stbench.pipeline.method import Channel

_VECTOR_TYPES = [np.float32, np.uint8]


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


class KMeans(ClusterMixin, TransformerMixin, BaseEstimator):
    """Lloyd's k-means, to convergence, in float32. `init` is "random" or an array of centres."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "random",
        n_init: int = 10,
        max_iter: int = MAX_ITERATIONS,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.random_state = max_iter, random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        for name in ("n_clusters", "n_init", "max_iter"):
            check_integer(name, getattr(self, name))
        vectors = validate_data(self, X, dtype=_VECTOR_TYPES, order="C")
        if len(vectors) < self.n_clusters:
            raise StbenchError(
                f"n_samples={len(vectors)} is less than n_clusters={self.n_clusters}"
            )
        lloyd, rng = Lloyd(vectors), np.random.default_rng(_seed(self.random_state))
        shape = (self.n_clusters, vectors.shape[1])
        if isinstance(self.init, str) and self.init == "random":
            starts: Any = (lloyd.random_start(self.n_clusters, rng) for _ in range(self.n_init))
        elif np.shape(self.init) == shape and np.isfinite(self.init).all():
            starts = [np.asarray(self.init)]
        else:
            raise StbenchError(f'init must be "random", or finite centres of the shape {shape}')
        best = min((lloyd.run(start, self.max_iter) for start in starts), key=lambda run: run.error)
        self.cluster_centers_, self.labels_, self.inertia_, self.n_iter_ = best
        return self

    def _checked(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return validate_data(self, X, dtype=_VECTOR_TYPES, order="C", reset=False)

    def _matches(self, X: ArrayLike) -> Matches:
        vectors = self._checked(X)
        project = Projection(self.cluster_centers_)
        return Centres(project(self.cluster_centers_)).nearest(project(vectors))

    def predict(self, X: ArrayLike) -> NDArray[np.int32]:
        return self._matches(X).labels

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """The distance to each centre."""
        return euclidean_distances(self._checked(X).astype(float), self.cluster_centers_)

    def score(self, X: ArrayLike, y: None = None) -> float:
        return -float(self._matches(X).distances.sum(dtype=float))


class FeatureExtractor(TransformerMixin, BaseEstimator):
    """From videos, as paths or arrays, to a list with each one's (positions, vectors).

    It learns nothing, so it can run once ahead of a cross-validation.
    """

    def __init__(
        self,
        detector: str = "asym",
        descriptor: str = "sift3d",
        *,
        detector_options: dict[str, Any] | None = None,
        descriptor_options: dict[str, Any] | None = None,
    ) -> None:
        self.detector, self.detector_options = detector, detector_options
        self.descriptor, self.descriptor_options = descriptor, descriptor_options

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Iterable[Any]) -> list[Features]:
        detector = named_part("detector", self.detector, self.detector_options or {})
        descriptor = named_part("descriptor", self.descriptor, self.descriptor_options or {})
        channel, results = (
            Channel("local", detector, descriptor, named_part("encoding", "bow", {})),
            [],
        )
        nothing = np.empty((0, 3), np.float32), np.empty((0, descriptor.size), np.uint8)
        for video in X:
            extraction = extraction_of(video)
            results.append(
                encoding.joined([f for _, f in extraction.features([channel])] or [nothing])
            )
        return results


class FeatureEncoder(TransformerMixin, BaseEstimator):
    """From `FeatureExtractor`'s output to one signature a video. `size` None is the default."""

    def __init__(
        self,
        encoding: str = "bow",
        size: int | None = None,
        *,
        restarts: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.encoding, self.size = encoding, size
        self.restarts, self.random_state = restarts, random_state

    def fit(self, X: Sequence[Features], y: Any = None) -> Self:
        check_integer("restarts", self.restarts)
        encoder = named_part("encoding", self.encoding, {})
        size = encoder.sizes[0] if self.size is None else self.size
        check_integer("size", size)
        counts, seed = [len(vectors) for _, vectors in X], _seed(self.random_state)
        words = encoder.words(size, encoding.sample_size(encoder, sum(counts)))
        rows = zip(X, encoding.sampled_rows(encoder, counts, seed), strict=True)
        sample = encoding.joined((at[own], vectors[own]) for (at, vectors), own in rows if len(own))
        self.encoder_ = encoder
        self.vocabulary_ = encoding.learn_vocabulary(
            encoder, sample, words, seed, range(self.restarts)
        )
        return self

    def transform(self, X: Iterable[Features]) -> NDArray[np.float32]:
        check_is_fitted(self)
        pooling = self.encoder_.pooling([self.vocabulary_])
        return np.stack(
            [pooling.encode([features] if len(features[1]) else [])[0] for features in X]
        )


class SvmClassifier(ClassifierMixin, BaseEstimator):
    """An SVM ("rbf", "chi2" or "linear") that cross-validates its own parameters."""

    def __init__(self, classifier: str = "rbf", *, random_state: Any = 0) -> None:
        self.classifier, self.random_state = classifier, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """The inner cross-validation keeps `groups` whole."""
        signatures, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise StbenchError("training needs two classes or more, and has one class")
        rows = np.arange(len(labels))
        numbered = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        self.svm_ = named_part("classifier", self.classifier, {})
        truth = np.eye(len(self.classes_), dtype=bool)[numbers]
        targets = make_targets(truth, numbered, False, _seed(self.random_state))
        self.fitted_ = self.svm_.fit([signatures], targets)
        self.best_params_ = self.svm_.parameters(self.fitted_)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        signatures = validate_data(self, X, dtype=np.float32, reset=False)
        scores = self.svm_.scores(self.fitted_, [signatures]).values
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(1) if scores.ndim == 2 else (scores > 0).astype(int)]
