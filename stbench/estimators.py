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
from stbench.api.models import sources_of, train
from stbench.config.building import build_method
from stbench.config.python_parts import setup_of
from stbench.core.checks import check_integer, check_vectors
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


def _validated(estimator: BaseEstimator, *arrays: Any, **options: Any) -> Any:
    try:
        return validate_data(estimator, *arrays, **options)
    except ValueError as error:
        raise StbenchError(str(error)) from error


def _svm_options(classifier: Any, cost: float | None, gamma: float | None) -> dict[str, Any]:
    """Fixed values in place of the classifier's own search."""
    costs = {"cost": cost} if classifier == "ridge" else {"costs": [cost]}
    return (costs if cost is not None else {}) | ({} if gamma is None else {"gammas": [gamma]})


class _WithOptions(BaseEstimator):
    """`set_params(detector__threshold=...)` reaches a part that is given by name."""

    def _place(self, key: str) -> tuple[str, str]:
        """The parameter that holds such options, and this one's key in it."""
        part, _, option = key.partition("__")
        return f"{part}_options", option

    def set_params(self, **params: Any) -> Self:
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key in (key for key in params if "__" in key):
            holder, option = self._place(key)
            if key in self.get_params() or not hasattr(self, holder):
                super().set_params(**{key: params[key]})
            else:
                setattr(self, holder, (getattr(self, holder) or {}) | {option: params[key]})
        return self


class ActionClassifier(ClassifierMixin, _WithOptions):
    """A whole method, on videos as paths or arrays. It uses the cache, as `stbench train` does.

    A part that is None is the method's own. `options` has other settings, such as
    {"detector__threshold": 1e-3}. `gamma` is in units of 1 / the mean distance between clips.
    """

    def __init__(
        self,
        method: str = "bow",
        *,
        detector: Any = None,
        descriptor: Any = None,
        encoding: Any = None,
        classifier: Any = None,
        C: float | None = None,
        gamma: float | None = None,
        options: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method, self.detector, self.descriptor = method, detector, descriptor
        self.encoding, self.classifier, self.C, self.gamma = encoding, classifier, C, gamma
        self.options, self.n_jobs, self.random_state = options, n_jobs, random_state

    def _place(self, key: str) -> tuple[str, str]:
        return "options", key

    def fit(self, X: Iterable[Any], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Its own search and its probabilities keep `groups` whole, or else what names tell."""
        columns = {"path": sources_of(X), "label": np.asarray(y).astype(str).tolist()}
        columns |= {} if groups is None else {"group": np.asarray(groups).tolist()}
        if len(set(map(len, columns.values()))) > 1:
            raise StbenchError("X, y and groups must have an item for each video")
        parts = ("method", "detector", "descriptor", "encoding", "classifier")
        settings = {name: getattr(self, name) for name in parts if getattr(self, name) is not None}
        chosen = setup_of((), (), settings).choices["classifier"]
        settings |= {
            f"classifier__{k}": v for k, v in _svm_options(chosen, self.C, self.gamma).items()
        }
        seed = self.random_state if isinstance(self.random_state, int) else _seed(self.random_state)
        settings |= {"vocabulary": "quick", "seed": seed, "n_jobs": self.n_jobs, "progress": False}
        clips = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        self.model_ = train(dataset=clips, **settings | (self.options or {}))
        self.classes_ = np.unique(y)
        return self

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        check_is_fitted(self)
        names = self.classes_.astype(str).tolist()
        labels = self.model_.predict(X, n_jobs=self.n_jobs, abstain=False)
        return self.classes_[list(map(names.index, labels))]

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        check_is_fitted(self)
        order = list(map(self.model_.classes.index, self.classes_.astype(str)))
        return self.model_.predict_proba(X, n_jobs=self.n_jobs, abstain=False)[:, order]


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
        vectors = _validated(self, X, dtype=_VECTOR_TYPES, order="C")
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
        return _validated(self, X, dtype=_VECTOR_TYPES, order="C", reset=False)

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


class _Described(tuple[Any, Any]):
    """(positions, vectors), and the descriptor, since some put a step in front of the encoder."""

    descriptor: Any


class FeatureExtractor(TransformerMixin, _WithOptions):
    """From videos, as paths or arrays, to a list with each one's (positions, vectors).

    It learns nothing, so it can run once ahead of a cross-validation.
    """

    def __init__(
        self,
        detector: Any = "asym",
        descriptor: Any = "sift3d",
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
        channel = Channel("local", detector, descriptor, named_part("encoding", "bow", {}))
        results = []
        nothing = np.empty((0, 3), np.float32), np.empty((0, descriptor.size), np.uint8)
        for video in sources_of(X):
            batches = [features for _, features in extraction_of(video).features([channel])]
            results.append(described := _Described(encoding.joined(batches or [nothing])))
            described.descriptor = self.descriptor if isinstance(self.descriptor, str) else None
        return list(results)


class FeatureEncoder(TransformerMixin, BaseEstimator):
    """From `FeatureExtractor`'s output to one signature a video. `size` None is the default."""

    def __init__(
        self,
        encoding: Any = "bow",
        size: int | None = None,
        *,
        restarts: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.encoding, self.size = encoding, size
        self.restarts, self.random_state = restarts, random_state

    def fit(self, X: Sequence[Features], y: Any = None) -> Self:
        check_integer("restarts", self.restarts)
        if not len(X):
            raise StbenchError("there are no videos to learn from")
        descriptor = getattr(X[0], "descriptor", None) or "sift3d"
        setup = setup_of((), (), {"descriptor": descriptor, "encoding": self.encoding})
        encoder = build_method(setup.settings).channels[0].encoder
        self.width_ = np.shape(X[0][1])[-1]
        X = list(map(self._checked, X))
        size = encoder.sizes[0] if self.size is None else self.size
        check_integer("size", size)
        counts, seed = [len(vectors) for _, vectors in X], _seed(self.random_state)
        words = encoder.words(size, encoding.sample_size(encoder, sum(counts)))
        rows = zip(X, encoding.sampled_rows(encoder, counts, seed), strict=True)
        sample = encoding.joined((at[own], vectors[own]) for (at, vectors), own in rows if len(own))
        self.encoder_ = encoder
        attempts = [encoding.attempt(words, seed, number) for number in range(self.restarts)]
        self.vocabulary_ = encoding.least_error(encoder.learn(sample, attempts))
        return self

    def _checked(self, features: Features) -> Features:
        positions, vectors = map(np.asarray, features)
        check_vectors(vectors, self.width_)
        if positions.shape != (len(vectors), 3) or not (np.abs(positions) <= 2).all():
            raise StbenchError("positions must have a row (t, y, x) in [0, 1] for each vector")
        return positions, vectors

    def transform(self, X: Iterable[Features]) -> NDArray[np.float32]:
        check_is_fitted(self)
        pooling = self.encoder_.pooling([self.vocabulary_])
        return np.stack(
            [
                pooling.encode([features] if len(features[1]) else [])[0]
                for features in map(self._checked, X)
            ]
        )


class SvmClassifier(ClassifierMixin, BaseEstimator):
    """An SVM ("rbf", "chi2" or "linear"). It cross-validates `C` and `gamma` if they are None."""

    def __init__(
        self,
        classifier: str = "rbf",
        *,
        C: float | None = None,
        gamma: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.C, self.gamma = C, gamma
        self.classifier, self.random_state = classifier, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """The inner cross-validation keeps `groups` whole."""
        signatures, labels = _validated(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise StbenchError("training needs two classes or more, and has one class")
        rows = np.arange(len(labels))
        numbered = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        self.svm_ = named_part(
            "classifier", self.classifier, _svm_options(self.classifier, self.C, self.gamma)
        )
        truth = np.eye(len(self.classes_), dtype=bool)[numbers]
        targets = make_targets(truth, numbered, False, _seed(self.random_state))
        self.fitted_ = self.svm_.fit([signatures], targets)
        self.best_params_ = self.svm_.parameters(self.fitted_)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        signatures = _validated(self, X, dtype=np.float32, reset=False)
        scores = self.svm_.scores(self.fitted_, [signatures]).values
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(1) if scores.ndim == 2 else (scores > 0).astype(int)]
