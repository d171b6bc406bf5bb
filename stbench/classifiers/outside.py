"""Any scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from stbench.core.checks import check_arrays, check_methods
from stbench.core.parts import NEVER, Arrays, Classifier, Matrix, Scorer, Scores, Targets
from stbench.core.wording import name_of
from stbench.errors import StbenchError


@dataclass(frozen=True)
class OutsideClassifier(Classifier):
    """What is stored is the training set, and the estimator is fitted again from it: a fitted one
    could only be stored as a pickle. A `random_state` that is not set comes from the run's seed."""

    estimator: Any

    def __post_init__(self) -> None:
        check_methods("a classifier", self.estimator, "fit", "predict", "get_params")
        if steps := getattr(self.estimator, "steps", None):  # YAML and JSON have no tuples
            self.estimator.steps = list(map(tuple, steps))

    def fit(self, signatures: Sequence[Matrix], targets: Targets) -> Arrays:
        seed = np.array(targets.seed % 2**32)
        return {"signatures": np.hstack(signatures), "truth": targets.truth, "seed": seed}

    def check(self, fitted: Arrays, lengths: Sequence[int], classes: int) -> None:
        clips = len(fitted.get("truth", ()))
        check_arrays(
            fitted, "fib", signatures=(clips, sum(lengths)), truth=(clips, classes), seed=()
        )

    def parameters(self, fitted: Arrays) -> dict[str, float]:
        return {}

    def scores(self, fitted: Arrays, signatures: Sequence[Matrix]) -> Scores:
        return self.scorer(fitted)(signatures)

    def scorer(self, fitted: Arrays) -> Scorer:
        from sklearn.base import clone
        from sklearn.multiclass import OneVsRestClassifier

        estimator, truth = clone(self.estimator), fitted["truth"]
        unset = [
            k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        estimator.set_params(**dict.fromkeys(unset, int(fitted["seed"])))
        known = truth.any(0)
        labels = truth[:, known] if truth.sum(1).max() > 1 else truth[:, known].argmax(1)
        estimator = OneVsRestClassifier(estimator) if labels.ndim == 2 else estimator
        try:
            estimator.fit(fitted["signatures"], labels)
            _scores(estimator, known, [fitted["signatures"][:1]])
        except (ValueError, TypeError, IndexError) as error:
            raise StbenchError(
                f"{name_of(self.estimator)} cannot classify these clips: {error}"
            ) from error
        return partial(_scores, estimator, known)


def _scores(estimator: Any, known: Any, signatures: Sequence[Matrix]) -> Scores:
    joined = np.hstack(signatures)
    answers = estimator.predict(joined)
    if hasattr(estimator, "decision_function"):
        own = estimator.decision_function(joined)
        own = np.stack([-own, own], 1) if own.ndim == 1 else own
    elif hasattr(estimator, "predict_proba"):
        own = np.log(estimator.predict_proba(joined).clip(1e-3))
    else:
        own = np.eye(known.sum())[answers] if answers.ndim == 1 else answers
    margins = np.full((len(joined), len(known)), NEVER)
    margins[:, known] = own
    if answers.ndim == 1:  # the estimator's own answer wins a tie
        margins[np.arange(len(joined)), np.flatnonzero(known)[answers]] = margins.max(1) + 1e-5
    return Scores(margins, margins)
