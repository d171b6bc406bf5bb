"""Whether classes differ by left and right, so that mirror images would confuse them."""

from collections.abc import Sequence

import numpy as np

from stbench.classifiers.ridge import Ridge
from stbench.core.parts import NEVER, Floats, Matrix, Targets
from stbench.pipeline.calibration import held_out

MOST_CLIPS = 300  # that the choice looks at
_CLEAR = 1.5  # standard errors
_GAINS = 0.05, 0.2  # of a clear margin: less never counts, and more always does
_TWINS = 0.12  # of cosine similarity


def direction_matters(
    mirrored: Sequence[Matrix], plain: Sequence[Matrix], targets: Targets
) -> bool:
    """From the training clips' signatures with mirror images and without."""
    margins = [_held_out_margins(own, targets) for own in (plain, mirrored)]
    if len(gains := margins[0] - margins[1]) >= max(len(targets.truth) / 2, 3):
        return bool(gains.mean() > np.clip(_CLEAR * gains.std() / len(gains) ** 0.5, *_GAINS))
    # Too few to hold out. Look for clips of different classes that only mirroring makes twins.
    alike, unlike = (_cosines(own) for own in (mirrored, plain))
    alike[targets.truth @ targets.truth.T] = -1
    clips, nearest = np.arange(len(alike)), alike.argmax(1)
    return bool(((alike - unlike)[clips, nearest] * (nearest[nearest] == clips)).mean() > _TWINS)


def _held_out_margins(signatures: Sequence[Matrix], targets: Targets) -> Floats:
    """How far each clip's own class leads, squashed so that no clip outweighs the rest."""
    if (found := held_out(Ridge(100, True), signatures, targets)) is None:
        return np.zeros(0)
    (values, _), truth = found
    margins = np.where(truth, values, NEVER).max(1) - np.where(truth, NEVER, values).max(1)
    return np.tanh(2 * margins / (np.abs(margins).mean() or 1))


def _cosines(signatures: Sequence[Matrix]) -> Floats:
    products = sum(own @ own.T for own in signatures) + np.zeros(1)
    lengths = np.sqrt(products.diagonal()).clip(1e-12)
    return products / np.outer(lengths, lengths)
