"""A dataset's clips."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.config.building import build_experiment
from stbench.config.effects import check_effects
from stbench.config.python_parts import setup_of
from stbench.core.bouts import Event
from stbench.experiment.stages import with_stages
from stbench.video import Resampling, open_video
from stbench.video.reader import Span


@dataclass(frozen=True)
class Sample:
    name: str
    path: Path
    labels: tuple[str, ...]
    group: str
    span: Span | None
    flipped: bool
    events: tuple[Event, ...]
    resampling: Resampling = field(repr=False)

    @property
    def label(self) -> str:
        return self.labels[0]

    def read(self, colour: bool = False) -> NDArray[np.uint8]:
        """The frames as a run sees them: grey (t, y, x), or RGB (t, y, x, 3)."""
        frames = open_video(self.path, self.resampling, self.span, self.flipped, colour)[:]
        return frames[..., ::-1].copy() if colour else frames


@dataclass(frozen=True)
class Samples:
    """`folds` has the training and test indices of each fold, as scikit-learn's `cv` takes them."""

    clips: list[Sample]
    classes: tuple[str, ...]
    folds: list[tuple[NDArray[np.intp], NDArray[np.intp]]] = field(repr=False)
    protocol: str


def load_dataset(
    *overrides: str, config_dirs: Sequence[str | Path] = (), **settings: Any
) -> Samples:
    """The clips and folds that `stbench.run` would use with the same settings."""
    check_effects([setup := setup_of(overrides, config_dirs, settings)])
    stages = with_stages(build_experiment(setup.settings), lambda stages: stages)
    dataset = stages.dataset
    return Samples(
        [Sample(**vars(clip), resampling=stages.resampling) for clip in dataset.clips],
        dataset.classes,
        [(dataset.training(fold), np.array(fold.test)) for fold in dataset.folds],
        dataset.protocol,
    )
