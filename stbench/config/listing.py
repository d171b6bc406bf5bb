"""Printing a config, and Hydra's completion for shells."""

from collections.abc import Sequence

from hydra._internal.hydra import Hydra
from omegaconf import OmegaConf

from stbench.config.composing import Setup, config_errors, loader


def config_text(setup: Setup, part: str, resolve: bool) -> str:
    """`part` is job, hydra or all."""
    own = {} if part == "hydra" else setup.tree(resolve)
    hydra = {} if part == "job" else {"hydra": OmegaConf.to_container(setup.config.hydra)}
    return OmegaConf.to_yaml(hydra | own)


def complete(words: Sequence[str]) -> None:
    with config_errors():
        Hydra("stbench", loader(())).shell_completion("config", list(words))
