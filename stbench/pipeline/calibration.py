"""From a classifier's margins to probabilities: a softmax whose sharpness is learned."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stbench.core.folds import deal_folds
from stbench.core.parts import NEVER, Classifier, Floats, Matrix, Scores, Targets

USUAL_SHARPNESS = 8.0  # for decoding with a model that has none; margins are of about 1
_FOLDS = 5
_SHARPNESSES = np.geomspace(0.01, 1000, 200)


def probabilities(scores: Scores, sharpness: float) -> Floats:
    """(clips, classes). The label that the scores give is the likeliest."""
    margins, rows = scores.margins.copy(), np.arange(len(scores.margins))
    margins[rows, scores.values.argmax(1)] = margins.max(1) + 1e-9  # pairs may vote in a circle
    powers = np.exp(sharpness * (margins - margins.max(1, keepdims=True)))
    return powers / powers.sum(1, keepdims=True)


def calibrate(
    classifier: Classifier, signatures: Sequence[Matrix], targets: Targets
) -> float | None:
    """The sharpness that suits held-out groups; None if too few clips can be held out."""
    found = held_out(classifier, signatures, targets)
    return found and best_sharpness(*found)


def held_out(
    classifier: Classifier, signatures: Sequence[Matrix], targets: Targets
) -> tuple[Scores, NDArray[np.bool_]] | None:
    """The scores and the truth of the clips whose class is known when their group is held out."""
    folds, truth = deal_folds(targets.truth, targets.groups, _FOLDS, targets.seed), targets.truth
    splits = []
    for fold in range(folds.max() + 1):
        known = truth[folds != fold].any(0)
        if known.sum() > 1 and len(
            test := np.flatnonzero((folds == fold) & truth[:, known].any(1))
        ):
            splits.append((np.flatnonzero(folds != fold), test))
    if not splits:
        return None
    held = [scores for scores, _ in classifier.score_splits(signatures, targets, splits)]
    tested = np.concatenate([test for _, test in splits])
    return Scores(*map(np.concatenate, zip(*held, strict=True))), truth[tested]


def best_sharpness(scores: Scores, truth: NDArray[np.bool_]) -> float:
    """By likelihood. As in Platt's method, a little doubt is added: n right answers may be luck."""
    rivals = ~truth & (scores.margins > NEVER)
    doubt = 1 / (len(truth) + 2)

    def likelihood(sharpness: float) -> float:
        shares = probabilities(scores, sharpness)
        right, wrong = ((shares * side).sum(1).clip(1e-300) for side in (truth, rivals))
        return float(((1 - doubt) * np.log(right) + doubt * np.log(wrong)).sum())

    return float(max(_SHARPNESSES, key=likelihood))
