"""From overrides to the settings of one job."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stbench.config.choices import CONF, quoted
from stbench.core.files import import_from
from stbench.errors import StbenchError

OmegaConf.register_new_resolver(
    "stbench.cache_dir",
    lambda: os.environ.get("STBENCH_CACHE") or platformdirs.user_cache_dir("stbench"),
    replace=True,
)


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's errors into one short message."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        text = str(error).split("Config search path:")[0].split("\n    full_key")[0]
        lines = [line.strip() for line in text.splitlines()]
        lines = [line for line in lines if line and not line.startswith(("_", "See http"))]
        if lines and lines[-1].startswith("To append to your config"):
            lines[-1] = "There is no such key; `stbench run --cfg job` lists them."
        raise StbenchError("wrong configuration: " + " ".join(lines)) from error


@dataclass(frozen=True)
class Setup:
    """A composed config, and where it came from."""

    config: DictConfig
    folders: tuple[Path, ...]

    @property
    def choices(self) -> dict[str, Any]:
        return dict(self.config.hydra.runtime.choices)

    @property
    def overrides(self) -> list[str]:
        return OmegaConf.to_container(self.config.hydra.overrides.task)  # type: ignore[return-value]

    def tree(self, resolve: bool) -> dict[str, Any]:
        """The job's own settings as dicts and lists, with or without references filled in."""
        own = OmegaConf.masked_copy(
            self.config, [str(key) for key in self.config if key != "hydra"]
        )
        with config_errors():
            return OmegaConf.to_container(own, resolve=resolve, throw_on_missing=resolve)  # type: ignore[return-value]

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.tree(resolve=True)


def loader(folders: Sequence[Path]) -> ConfigLoaderImpl:
    """Hydra's public compose() would take over the global state of a caller's own Hydra app."""
    setup_globals()
    search_path = create_config_search_path(str(CONF))
    for folder in folders:
        search_path.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search_path)


def load(words: Sequence[str], folders: Sequence[str | Path] = ()) -> Setup:
    """`words` are in Hydra's grammar."""
    places = import_from(folders)
    with config_errors():
        return Setup(loader(places).load_configuration("config", list(words), RunMode.RUN), places)


def compose(overrides: Sequence[str], folders: Sequence[str | Path] = ()) -> Setup:
    """`overrides` are as people type them."""
    return load([quoted(override) for override in overrides], folders)
