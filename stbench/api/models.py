"""Training, saving and using models."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.bouts import UNKNOWN
from stbench.core.checks import check_number
from stbench.core.files import import_from
from stbench.errors import StbenchError
from stbench.execution.cache import Cache, default_cache_dir, default_cache_limit
from stbench.execution.workers import Parallelism
from stbench.experiment.labelling import label_videos
from stbench.experiment.watching import Bout, Watch
from stbench.pipeline.model import TrainedMethod
from stbench.pipeline.model_file import read_model, write_model
from stbench.pipeline.prediction import DAMAGED, Prediction
from stbench.pipeline.stored_parts import to_json
from stbench.video.arrays import checked_frames, saved_array
from stbench.video.reader import Source

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Model:
    """A trained method. Its videos are paths, or arrays: grey (t, y, x) or RGB (t, y, x, 3)."""

    trained: TrainedMethod

    @property
    def classes(self) -> tuple[str, ...]:
        return self.trained.classes

    def __repr__(self) -> str:
        about = self.trained.trained_on
        marks = "".join(f" ({mark})" for mark in ("synthetic", "partial") if about[mark])
        noun = "clips" if self.trained.changes is None else "recordings"
        lines = [
            f"Trained on {about['clips']} {noun} of {about['dataset']}{marks}, {len(self.classes)} "
            f"classes, vocabulary size {'+'.join(map(str, about['words']))}.",
            *about["notes"],
        ]
        if about["decoded_in_part"]:
            lines.append(f"Decoded only in part: {', '.join(about['decoded_in_part'])}")
        if self.trained.sharpness is None:
            lines.append(_UNCALIBRATED)
        return "\n".join(lines)

    def save(self, path: str | Path) -> None:
        write_model(self.trained, Path(path))

    def each_prediction(
        self, videos: Iterable[Any], n_jobs: int | None = None, abstain: bool = True
    ) -> Iterator[Prediction | StbenchError]:
        """As they come. An unreadable video gives its error, and stops no other."""
        return label_videos(self.trained, sources_of(videos), Parallelism(n_jobs), abstain)

    def predictions(
        self, videos: Iterable[Any], n_jobs: int | None = None, abstain: bool = True
    ) -> list[Prediction]:
        """Each video's label, score, probabilities and note."""
        found = []
        for result in self.each_prediction(videos, n_jobs, abstain):
            if isinstance(result, StbenchError):
                raise result
            found.append(result)
        return found

    def predict(self, videos: Iterable[Any], **options: Any) -> NDArray[np.object_]:
        """A label a video. It is None where nothing moves, unless `abstain` is false."""
        return np.array([own.label for own in self.predictions(videos, **options)], object)

    def predict_proba(self, videos: Iterable[Any], **options: Any) -> NDArray[np.float64]:
        """(videos, classes), with NaN for a video that gets no label."""
        if self.trained.sharpness is None:
            raise StbenchError(_UNCALIBRATED)
        rows = [own.probabilities for own in self.predictions(videos, **options)]
        unknown = np.full(len(self.classes), np.nan)
        return np.reshape([unknown if row is None else row for row in rows], (-1, len(unknown)))

    def _watch(self, video: Any, n_jobs: int | None, progress: bool) -> Watch:
        cache = Cache(Path(default_cache_dir()), default_cache_limit())
        (source,) = sources_of([video])
        path = source if isinstance(source, Path) else saved_array(source, cache.root)
        return Watch(self.trained, path, cache, Parallelism(n_jobs, progress=progress))

    def each_window(
        self,
        video: Any,
        window: int | str,
        step: int | str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Iterator[Prediction]:
        """A prediction for each window. Lengths count frames, or are seconds such as "1.5s"."""
        watch = self._watch(video, n_jobs, progress)
        length = frames_in("--window", window, watch.segments.fps)
        return watch.windows(
            length, length if step is None else frames_in("--step", step, watch.segments.fps)
        )

    def each_bout(
        self,
        video: Any,
        min_probability: float = 0,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Iterator[Bout]:
        """Each as soon as it is final. Those under `min_probability` are labelled unknown."""
        check_number("--min-probability", min_probability, 0, 1)
        if min_probability and self.trained.sharpness is None:
            raise StbenchError(_UNCALIBRATED)
        watch = self._watch(video, n_jobs, progress)
        for bout in watch.bouts():
            yield (
                bout._replace(label=UNKNOWN) if (bout.probability or 0) < min_probability else bout
            )
        if watch.decoded_in_part:
            warnings.warn(f"{watch.segments.path} {DAMAGED}", stacklevel=2)

    def timeline(self, video: Any, min_probability: float = 0, **options: Any) -> "DataFrame":
        """As `stbench timeline`: a row a bout, with label, start, end and probability."""
        from pandas import DataFrame

        return DataFrame(self.each_bout(video, min_probability, **options))


def frames_in(name: str, length: int | str, fps: float) -> int:
    if not (match := re.fullmatch(r"0*([1-9]\d*)|(?=.*[1-9])(\d*\.?\d+) ?s", str(length))):
        raise StbenchError(
            f"{name} must be frames, such as 50, or seconds, such as 1.5s; not {length}"
        )
    return int(match[1]) if match[1] else max(round(float(match[2]) * fps), 1)


_UNCALIBRATED = (
    "The model has no probabilities. They need a model of format 2, trained on two groups or more "
    "with the same classes."
)


def sources_of(videos: Iterable[Any]) -> list[Source]:
    if isinstance(videos, str | os.PathLike) or getattr(videos, "ndim", 0) == 3:
        raise StbenchError("expected a list of videos; put a single one in brackets")
    return [Path(v) if isinstance(v, str | os.PathLike) else checked_frames(v) for v in videos]


def train(
    *overrides: str,
    fold: int | None = None,
    config_dirs: Sequence[str | Path] = (),
    **settings: Any,
) -> Model:
    """As `stbench train`, with the settings of `stbench.run`."""
    from stbench.config.building import build_experiment, with_one_size
    from stbench.config.effects import check_effects
    from stbench.config.python_parts import setup_of
    from stbench.experiment.runner import train_method

    check_effects([setup := setup_of(overrides, config_dirs, settings)], is_run=False)
    experiment = build_experiment(with_one_size(setup).settings)
    if not settings:
        to_json(experiment.method)  # refuses now what could not be saved later
    return Model(train_method(experiment, fold))


def load_model(
    path: str | Path,
    functions: Iterable[str | Callable[..., Any]] = (),
    config_dirs: Sequence[str | Path] = (),
) -> Model:
    """`functions` has the outside functions and classes that the model may use, or their names."""
    import_from(config_dirs)
    return Model(read_model(Path(path), functions))
