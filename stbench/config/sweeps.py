"""A sweep: every combination of the listed values, run here or through a Hydra launcher."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from stbench.config.building import build_method
from stbench.config.choices import key_of, quoted
from stbench.config.composing import Setup, Target, config_errors, load, loader
from stbench.config.effects import check_effects
from stbench.config.jobs import run_job
from stbench.errors import StbenchError
from stbench.evaluation.run import Run
from stbench.pipeline.method import Method

_FORESIGHT = 100  # jobs
_PIXELS = ("dataset", "guidance", "features", "cache_dir")  # the settings that jobs must share


def run_sweep(
    overrides: Sequence[str], folders: Sequence[str | Path], targets: dict[str, Target]
) -> Iterator[Run | StbenchError]:
    """Each job's result as it finishes. A failure is given, not raised, so the other jobs run."""
    words = [quoted(override, sweeping=True) for override in overrides]
    steering = [word for word in words if word.lstrip("+~").startswith(("hydra.", "hydra/"))]
    if any(key_of(word) == "hydra.run.dir" for word in steering):
        raise StbenchError(
            "hydra.run.dir has no effect on a sweep. Did you mean hydra.sweep.dir, or -o?"
        )
    sweep = load([*steering, *(w for w in words if key_of(w) == "experiment")], folders)
    with config_errors():
        listed = [
            f"{key}={values}" for key, values in (sweep.config.hydra.sweeper.params or {}).items()
        ]
        parsed = OverridesParser.create().parse_overrides(
            [*listed, *(w for w in words if w not in steering)]
        )
        (jobs,) = BasicSweeper.split_arguments(parsed, None)
        top = Path(sweep.config.hydra.sweep.dir).absolute()
        setups = [replace(load([*steering, *job], folders), targets=targets) for job in jobs]
        check_effects(setups)
        places = []
        for number, setup in enumerate(setups):
            setup.config.hydra.job.num = number
            places.append(top / str(setup.config.hydra.sweep.subdir))
        if sweep.choices["hydra/launcher"] != "basic":
            task = partial(_launched, sweep.folders, places)
            context = HydraContext(loader(sweep.folders), Callbacks(sweep.config))
            launcher = Plugins.instance().instantiate_launcher(context, task, sweep.config)
            yield from (done.return_value for done in launcher.launch(jobs, 0))
            return
    yield from map(_attempt, range(len(jobs)), setups, places, _upcoming(setups))


def _upcoming(setups: Sequence[Setup]) -> list[list[Method]]:
    """For each job, the next methods that will run on the same pixels."""
    upcoming, by_pixels = [], dict[str, list[Method]]()
    for setup in reversed(setups):
        upcoming.append(list[Method]())
        with suppress(StbenchError):  # the job will say what is wrong with it
            pixels = repr([setup.settings.get(key) for key in _PIXELS])
            upcoming[-1] = later = by_pixels.get(pixels, [])
            by_pixels[pixels] = [build_method(setup.settings), *later[:_FORESIGHT]]
    return upcoming[::-1]


def _launched(folders: Sequence[Path], places: Sequence[Path], _: DictConfig) -> Run | StbenchError:
    number, words = HydraConfig.get().job.num, list(HydraConfig.get().overrides.task)
    return _attempt(number, load(words, folders), places[number])


def _attempt(
    number: int, setup: Setup, folder: Path, upcoming: Sequence[Method] = ()
) -> Run | StbenchError:
    try:
        return run_job(setup, folder, upcoming)
    except StbenchError as error:
        return StbenchError(f"job {number} ({' '.join(setup.overrides)}): {error}")
