"""The packaged configs: composing them, and building the parts that they name."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, InstantiationException
from hydra.types import RunMode
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from stbench.core.checks import check_choice
from stbench.errors import StbenchError

_PACKAGE = Path(__file__).parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

OmegaConf.register_new_resolver(
    "stbench.cache_dir",
    lambda: os.environ.get("STBENCH_CACHE") or platformdirs.user_cache_dir("stbench"),
    replace=True,
)


def options(group: str) -> list[str]:
    """The names that a config group has in the package."""
    return sorted(path.stem for path in (CONF / group).glob("[!_]*.yaml"))


@cache
def groups() -> tuple[str, ...]:
    return tuple(sorted(path.name for path in CONF.iterdir() if options(path.name)))


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's errors into one short message."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause: BaseException = error
        while isinstance(cause, InstantiationException) and cause.__cause__:
            cause = cause.__cause__
        text = str(cause).split("Config search path:")[0].split("\n    full_key")[0]
        lines = [line.strip() for line in text.splitlines()]
        lines = [line for line in lines if line and not line.startswith(("_", "See http"))]
        if lines and lines[-1].startswith("To append to your config"):
            lines[-1] = "There is no such key; `stbench run --cfg job` lists them."
        prefix = "" if isinstance(cause, StbenchError) else "wrong configuration: "
        raise StbenchError(prefix + " ".join(lines)) from error


def load_config(overrides: Sequence[str], config_dirs: Sequence[str | Path] = ()) -> DictConfig:
    """Hydra's public compose() would take over the global state of a caller's own Hydra app."""
    setup_globals()
    search_path = create_config_search_path(str(CONF))
    for folder in config_dirs:
        address = f"file://{Path(folder).absolute()}"
        search_path.prepend("command-line", address, SearchPathQuery(provider="schema"))
    with config_errors():
        config = ConfigLoaderImpl(search_path).load_configuration(
            "config", list(overrides), RunMode.RUN, from_shell=False
        )
    with open_dict(config):
        del config["hydra"]
    return config


def plain(node: Any) -> Any:
    """A config node as dicts and lists, with its references resolved."""
    with config_errors():
        is_node = OmegaConf.is_config(node)
        return (
            OmegaConf.to_container(node, resolve=True, throw_on_missing=True) if is_node else node
        )


def build(node: Any) -> Any:
    """The part that a config node names; None for None."""
    with config_errors():
        return instantiate(node, _convert_="all")


@cache
def default_part(group: str, name: str) -> Any:
    check_choice(group, name, options(group))
    return build(load_config([f"{group}={name}"])[group])
