"""What the pipeline asks of each swappable part.

A part is a frozen dataclass that checks its fields. The fields are numbers, text, tuples or other
parts, so that equal parts share work, and cache keys and model files can be written from them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from stbench.core.footage import STRETCH_VOXELS, Footage, Stretch
from stbench.core.points import Points

Arrays = dict[str, NDArray[Any]]
Matrix = NDArray[np.float32]
Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Field = NDArray[np.float32]
Features = tuple[Matrix, NDArray[Any]]
"""Positions (n, 3), as shares of the clip's length, height and width; and vectors (n, size)."""

UNKEYED = {"unkeyed": True}
"""The metadata of a field that cache keys leave out."""


class Detector(Hashable, Protocol):
    def __call__(self, footage: Footage) -> Points:
        """The clip's points in order; with guidance, those on the foreground alone."""


@runtime_checkable
class Thinnable(Protocol):
    def at_density(self, density: float) -> Detector:
        """The detector with no threshold, keeping its best `density` points a frame."""


class Flow(Protocol):
    def __call__(self, stretch: Stretch) -> Field:
        """(t, y, x, 2): (u, v) in pixels from each frame to the next; zeros for the last.

        A field depends on its two frames alone. Call it as `stretch.flow(flow)`.
        """


class Descriptor(ABC):
    # Vectors with no negative values can be stored as uint8, times this; the rest as `float_type`.
    byte_scale: ClassVar[float | None] = None
    float_type: ClassVar[type] = np.float16
    compressed: ClassVar[bool] = False  # for bytes that cost far more to compute than to unpack
    stretch_voxels: ClassVar[int] = STRETCH_VOXELS

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def reach(self, tau: float) -> int:
        """How many frames on each side of a point of scale `tau` its vector depends on."""

    @abstractmethod
    def __call__(self, stretch: Stretch, points: Points) -> Matrix:
        """One row a point. The points' t counts from the stretch's first frame."""


class Mirrorable(Descriptor):
    @abstractmethod
    def mirror(self, vectors: NDArray[Any]) -> NDArray[Any]:
        """The vectors of the mirrored points in the mirrored clip."""


Pictures = Callable[[Collection[int]], Iterator[tuple[int, NDArray[np.uint8]]]]
"""From some of a clip's frame numbers to those frames, in order, in colour and at full size."""


class OfPictures(Descriptor):
    """A descriptor that takes a few colour frames from the source, and no stretch."""

    @abstractmethod
    def describe(self, pictures: Pictures, points: Points, frames: int) -> Matrix: ...

    def __call__(self, stretch: Stretch, points: Points) -> Matrix:
        raise TypeError("this descriptor takes pictures")


class Pooling(ABC):
    """Vocabularies from one sample, ready to encode with. Each gives its own signature."""

    @property
    def reads_time(self) -> bool:
        """Whether the features' positions in time count."""
        return False

    @abstractmethod
    def pool(self, features: Features) -> Any:
        """What the features add to a clip's totals. Those of several batches are joined by `+`."""

    @abstractmethod
    def signatures(self, totals: Any) -> list[Matrix]:
        """From a clip's totals, which are None if it has no features."""

    def add(self, totals: Any, features: Features) -> Any:
        return self.pool(features) if totals is None else totals + self.pool(features)

    def encode(self, batches: Iterable[Features]) -> list[Matrix]:
        totals = None
        for features in batches:
            totals = self.add(totals, features)
        return self.signatures(totals)


Attempt = tuple[int, int]
"""A vocabulary's number of words, and the seed of one restart."""


class Encoder(Protocol):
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

    def learn(self, sample: Features, attempts: Sequence[Attempt]) -> Iterator[Arrays]:
        """A vocabulary for each attempt, with its "error"."""

    def pooling(self, vocabularies: Sequence[Arrays]) -> Pooling: ...

    def check(self, vocabulary: Arrays, words: int, width: int) -> None:
        """Raise unless a stored vocabulary has so many words, for vectors of that width."""


@dataclass(frozen=True, eq=False)
class Targets:
    """What a classifier knows of the training clips, apart from their signatures."""

    truth: NDArray[np.bool_]  # (clips, classes)
    groups: Rows
    multilabel: bool
    metric: Callable[[NDArray[np.bool_], Floats], float]  # of truth and scores; higher is better
    seed: int

    def of(self, rows: Rows) -> "Targets":
        return replace(self, truth=self.truth[rows], groups=self.groups[rows])


Split = tuple[Rows, Rows]
"""The clips that train, and those that are tested."""


class Scores(NamedTuple):
    """Both are (clips, classes). The highest value names the label; its margin says how surely."""

    values: Floats
    margins: Floats


Scored = tuple[Scores, dict[str, float]]
"""The test clips' scores, and the parameters that gave them."""
Scorer = Callable[[Sequence[Matrix]], Scores]

NEVER = -1e6  # the score of a class that training lacks


class Classifier(ABC):
    """Signatures come as a matrix a channel, with a row a clip."""

    splits_at_once: ClassVar[int] = 25  # more would share more work, and leave other workers idle

    @abstractmethod
    def fit(self, signatures: Sequence[Matrix], targets: Targets) -> Arrays: ...

    @abstractmethod
    def scores(self, fitted: Arrays, signatures: Sequence[Matrix]) -> Scores: ...

    @abstractmethod
    def check(self, fitted: Arrays, lengths: Sequence[int], classes: int) -> None:
        """Raise unless a stored fit suits signatures of these lengths, and so many classes."""

    @abstractmethod
    def parameters(self, fitted: Arrays) -> dict[str, float]:
        """What the result should say of the fit."""

    def scorer(self, fitted: Arrays) -> Scorer:
        """For scoring many times."""
        return partial(self.scores, fitted)

    def score_splits(
        self, signatures: Sequence[Matrix], targets: Targets, splits: Sequence[Split]
    ) -> Iterator[Scored]:
        """A classifier may give the same answers with less work."""
        for training, test in splits:
            fitted = self.fit([channel[training] for channel in signatures], targets.of(training))
            yield self.scores(fitted, [c[test] for c in signatures]), self.parameters(fitted)
