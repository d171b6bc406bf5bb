"""From overrides to the settings of one job."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stbench.config.choices import CONF, groups, options, quoted
from stbench.config.user_files import UserSource
from stbench.core.files import import_from
from stbench.core.wording import suggestion
from stbench.errors import StbenchError
from stbench.evaluation.settings import leaves
from stbench.execution.cache import default_cache_dir, default_cache_limit

OmegaConf.register_new_resolver("stbench.cache_dir", default_cache_dir, replace=True)
OmegaConf.register_new_resolver(
    "stbench.class_name", lambda name: name.split(".")[-1], replace=True
)
OmegaConf.register_new_resolver("stbench.cache_limit", default_cache_limit, replace=True)


_NO_SUCH_KEY = "There is no such key; `stbench run --cfg job` lists them."


class Target(str):
    """The name of a `_target_` that was passed from Python, and so is not imported."""

    call: Callable[..., Any]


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
            lines[-1] = _NO_SUCH_KEY
        raise StbenchError("wrong configuration: " + " ".join(lines)) from error


@dataclass(frozen=True)
class Setup:
    """A composed config, and where it came from."""

    config: DictConfig
    folders: tuple[Path, ...]
    targets: dict[str, Target] = field(default_factory=dict)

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
        def restored(node: Any) -> Any:
            if isinstance(node, dict):
                return {key: restored(value) for key, value in node.items()}
            return self.targets.get(node, node) if isinstance(node, str) else node

        return restored(self.tree(resolve=True))

    def nearest_key(self, typed: str) -> str:
        """A sentence to append to a message, or nothing."""
        keys = [key for key, _ in leaves(self.tree(resolve=False)) if key != typed]
        return suggestion(typed, [*groups(), *keys])


def loader(folders: Sequence[Path]) -> ConfigLoaderImpl:
    """Hydra's public compose() would take over the global state of a caller's own Hydra app."""
    setup_globals()
    search_path = create_config_search_path(str(CONF))
    for folder in folders:
        address = f"{UserSource.scheme()}://{folder}"
        search_path.prepend("command-line", address, SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search_path)


def load(words: Sequence[str], folders: Sequence[str | Path] = ()) -> Setup:
    """`words` are in Hydra's grammar."""
    places = import_from(folders)
    try:
        with config_errors():
            config = loader(places).load_configuration("config", list(words), RunMode.RUN)
    except StbenchError as error:
        if unknown := re.search(r"Could not override '([^']*)'", str(error)):
            others = [word for word in words if not word.startswith(f"{unknown[1]}=")]
            if len(others) < len(words):
                raise StbenchError(
                    f"{error}{load(others, folders).nearest_key(unknown[1])}"
                ) from error
        elif unknown := re.search(r"Could not find '(\w+)/([^']*)'", str(error)):
            raise StbenchError(f"{error}.{suggestion(unknown[2], options(unknown[1]))}") from error
        raise
    return Setup(config, places)


def compose(overrides: Sequence[str], folders: Sequence[str | Path] = ()) -> Setup:
    """`overrides` are as people type them."""
    return load([quoted(override) for override in overrides], folders)
