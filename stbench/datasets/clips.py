"""What a loader gives: clips, and the folds of its protocol."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import Event
from stbench.video.reader import Span


@dataclass(frozen=True)
class Clip:
    """One sample. A flipped copy has the `name` and `group` of its original."""

    name: str  # unique among unflipped clips, and the same wherever the dataset is kept
    path: Path  # a video file, a TIFF stack or a folder of frames
    labels: tuple[str, ...]
    group: str  # the subject, film or source clip: cross-validation never splits one
    span: Span | None = None  # the part of the video; None for all
    flipped: bool = False
    events: tuple[Event, ...] = ()  # of a long recording: all its time that has a label


@dataclass(frozen=True)
class Fold:
    """Indices of clips. With no `train`, every clip outside the test clips' groups trains."""

    test: tuple[int, ...]
    train: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    protocol: str  # in words, such as "leave one person out"
    clips: tuple[Clip, ...]
    folds: tuple[Fold, ...]
    multilabel: bool = False  # one SVM a class, and mean average precision as the headline
    partial: bool = False
    synthetic: bool = False
    leaking: bool = False  # copies of test clips train, on purpose
    notes: tuple[str, ...] = ()  # what a reader of the result should know, a sentence each
    folder_name: str = ""  # tells one user's dataset from another
    missing: tuple[str, ...] = ()  # what a partial dataset lacks

    @property
    def title(self) -> str:
        return self.folder_name or self.name

    @property
    def is_recordings(self) -> bool:
        return bool(self.clips[0].events)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted({label for clip in self.clips for label in clip.labels}))

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """A number for each clip's group."""
        return np.unique([clip.group for clip in self.clips], return_inverse=True)[1]

    def training(self, fold: Fold) -> NDArray[np.intp]:
        """The indices of the clips that `fold` may learn from."""
        if fold.train is not None:
            return np.array(fold.train, np.intp)
        return np.flatnonzero(~np.isin(self.groups, self.groups[list(fold.test)]))
