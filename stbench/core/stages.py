"""What the runner asks of each swappable part.

A part is a frozen dataclass that checks its fields. The fields are numbers, text, tuples or other
parts, so that equal parts share work, and cache keys and model files can be written from them.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import Footage, Stretch
from stbench.core.points import Points

Arrays = dict[str, NDArray[Any]]
Features = tuple[NDArray[np.float32], NDArray[Any]]
"""Positions (n, 3), as shares of the clip's length, height and width; and vectors (n, size)."""


Figure = Callable[[NDArray[np.bool_], NDArray[np.float64]], float]
"""From the truth and the scores, both (clips, classes), to what cross-validation maximises."""


class Detector(Protocol):
    def __call__(self, footage: Footage) -> Points:
        """The clip's points in order; with guidance, those on the foreground alone."""


class Descriptor(Protocol):
    """It may also have `mirror(vectors)`, and `longer_stretches` if it needs little memory."""

    @property
    def size(self) -> int: ...

    @property
    def byte_scale(self) -> float | None:
        """Vectors are stored as uint8 after multiplying by this; as float16 if it is None."""

    def reach(self, tau: float) -> int:
        """How many frames on each side of a point of scale `tau` its vector depends on."""

    def __call__(self, stretch: Stretch, points: Points) -> NDArray[np.float32]:
        """One row a point. The points' t counts from the stretch's first frame."""


class Encoder(Hashable, Protocol):
    """Vectors arrive as they are stored, so an encoder must not depend on their scale."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """The vocabulary sizes to run."""

    @property
    def restarts(self) -> int: ...

    @property
    def sample(self) -> int | None:
        """How many training vectors to learn from; None for all."""

    def words(self, size: int, available: int) -> int:
        """The size to use with `available` sampled vectors; raises if they are too few."""

    def learner(self, sample: Features) -> Callable[[int, int], Arrays]:
        """A function from (words, seed) to a codebook. Of restarts, the least "error" is kept."""

    def signer(
        self, codebooks: Sequence[Arrays]
    ) -> Callable[[Iterable[Features]], list[NDArray[np.float32]]]:
        """A function from a clip's features, in any number of parts, to a signature a codebook."""


class Classifier(Protocol):
    """It sees signatures only through comparisons, which learn nothing, so folds can share them."""

    def compare(
        self, a: Sequence[NDArray[np.float32]], b: Sequence[NDArray[np.float32]]
    ) -> NDArray[np.float32]:
        """(measures, len(a), len(b)), from the signatures of each channel."""

    def fit(
        self,
        comparisons: NDArray[np.float32],
        truth: NDArray[np.bool_],
        groups: NDArray[np.intp],
        figure: Figure,
        multilabel: bool,
        seed: int,
        /,
    ) -> Arrays:
        """From the comparisons among the training clips, a machine that lists its "support"."""

    def scores(self, machine: Arrays, to_support: NDArray[np.float32]) -> NDArray[np.float64]:
        """(clips, classes), from the clips' comparisons with the machine's support clips."""

    def parameters(self, machine: Arrays) -> dict[str, float]:
        """What the result should say of the machine."""
