"""From KEY=VALUE arguments to the objects that the runner takes."""

import os
import re
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import Quote, QuotedString
from omegaconf import DictConfig

from stbench.composition import build, groups, load_config, plain
from stbench.core.checks import check_integer
from stbench.errors import StbenchError

if TYPE_CHECKING:  # `--help` and `cache` load none of the stages
    from stbench.datasets.clips import Dataset
    from stbench.experiment.method import Method
    from stbench.experiment.runner import Experiment
    from stbench.experiment.workers import Parallelism
    from stbench.video import Resampling

_OVERRIDE = re.compile(
    r"~[\w.@/]+|[+~]{0,2}[A-Za-z_][\w.@]*=.*|hydra/[\w/]+=.*", re.ASCII | re.DOTALL
)
_PATH_KEY = re.compile(r"(^|[._+])(root|manifest|dir|features|splits|index|path)$")
_CHOICES = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z_'\"].*", re.IGNORECASE)
_RESAMPLING_KEYS = ("scale", "height", "fps")


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-cd",
        "--config-dir",
        action="append",
        default=[],
        metavar="DIR",
        help="a folder with more configs, and the Python modules that they name",
    )


def is_override(argument: str) -> bool:
    return bool(_OVERRIDE.fullmatch(argument)) and not os.path.exists(argument)


def split_overrides(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """Paths and KEY=VALUE pairs, from a list that mixes them."""
    return [Path(a) for a in arguments if not is_override(a)], list(filter(is_override, arguments))


def quoted(override: str, sweeping: bool = False) -> str:
    """Paths as people type them, put in the quotes that Hydra's grammar needs."""
    key, equals, value = override.partition("=")
    if key in groups() and equals and not _CHOICES.fullmatch(value):
        return f"{key}={_in_quotes(value)}"  # so that Hydra lists the choices, and does not crash
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    if not (equals and _PATH_KEY.search(key)) or is_quoted or value in ("null", ""):
        return override
    paths = [os.path.expanduser(part) for part in value.split(",")]
    whole = os.path.expanduser(value)
    if not sweeping or os.path.exists(whole) or not all(map(os.path.exists, paths)):
        paths = [whole]
    return f"{key}=" + ",".join(map(_in_quotes, paths))


def _in_quotes(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def use_config_dirs(config_dirs: Sequence[str | Path]) -> None:
    """Let configs name modules that lie beside them, or in the working folder."""
    for folder in config_dirs:
        if not Path(folder).is_dir():
            raise StbenchError(f"the config folder {folder} does not exist")
        sys.path += [str(Path(folder).absolute()), os.getcwd()]


def compose(overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> DictConfig:
    use_config_dirs(config_dirs)
    return load_config([quoted(override) for override in overrides], config_dirs)


def cache_dir(config: DictConfig) -> Path:
    if not isinstance(config.cache_dir, str) or not config.cache_dir:
        raise StbenchError(f"cache_dir must be a folder, not {config.cache_dir!r}")
    return Path(config.cache_dir).absolute()


def build_dataset(config: DictConfig) -> "Dataset":
    return build({k: v for k, v in plain(config.dataset).items() if k not in _RESAMPLING_KEYS})


def build_resampling(config: DictConfig) -> "Resampling":
    from stbench.video import Resampling

    return Resampling(**{key: config.dataset[key] for key in _RESAMPLING_KEYS})


def build_method(config: DictConfig) -> "Method":
    from stbench.experiment.method import Method

    listed = plain(config.method.channels)
    if not isinstance(listed, dict) or not all(isinstance(c, dict | None) for c in listed.values()):
        raise StbenchError("each of method.channels must have a detector, descriptor and encoder")
    channels = tuple(
        build({"_target_": "stbench.experiment.method.Channel", "name": name, **channel})
        for name, channel in listed.items()
        if channel is not None
    )
    return Method(build(config.get("guidance") or None), channels, build(config.classifier))


def build_parallelism(config: DictConfig) -> "Parallelism":
    from stbench.experiment.workers import Parallelism

    return Parallelism(config.n_jobs, config.parallel.backend, config.parallel.address)


def build_experiment(config: DictConfig) -> "Experiment":
    from stbench.experiment.runner import Experiment

    check_integer("seed", config.seed, 0)
    check_integer("vocabulary.blocks", config.vocabulary.blocks)
    return Experiment(
        method=build_method(config),
        resampling=build_resampling(config),
        parallelism=build_parallelism(config),
        cache_dir=cache_dir(config),
        blocks=config.vocabulary.blocks,
        seed=config.seed,
        imported=Path(config.features).absolute() if config.features else None,
        dataset=build_dataset(config),  # last: generating the synthetic clips takes time
    )
