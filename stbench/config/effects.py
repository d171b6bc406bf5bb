"""Refusing settings that would change nothing, yet appear in a result's title."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from omegaconf import OmegaConf

from stbench.config.choices import key_of
from stbench.config.composing import Setup
from stbench.errors import StbenchError
from stbench.evaluation.settings import leaves

# What the runner reads. The rest counts only where one of these refers to it.
_READ = """
    method.channels method.joined guidance classifier dataset protocol density features seed n_jobs
    cache_dir cache_limit progress parallel.backend parallel.address vocabulary.blocks
    report.frames
""".split()
# The docs' commands set these for every method, so they pass, and are left out of the title.
_HARMLESS = ("vocabulary.sizes", "vocabulary.restarts", "vocabulary.sample")
_SET_BY_DENSITY = [
    f"detector.{key}" for key in ("threshold", "budget", "contrast", "spacing", "still")
]


def _is_read(key: str) -> bool:
    return any(f"{key}.".startswith(f"{read}.") for read in _READ)


def has_effect(setup: Setup, key: str, is_run: bool = True) -> bool:
    """A model keeps `timeline` for later; a run uses it only on recordings."""

    def read(tree: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in leaves(tree) if _is_read(name)}

    settings = setup.tree(resolve=True)
    if key.startswith("timeline."):
        return not is_run or "snippet" in settings["dataset"]
    if settings["density"] and key in _SET_BY_DENSITY:
        return False
    if _is_read(key):
        return True
    changed = replace(setup, config=deepcopy(setup.config))
    OmegaConf.update(changed.config, key, "changed", force_add=True)
    try:
        return read(changed.tree(resolve=True)) != read(settings)
    except StbenchError:  # something refers to what was inside it
        return True


def check_effects(
    setups: Sequence[Setup], typed: Sequence[str] | None = None, is_run: bool = True
) -> None:
    """In a sweep, it is enough that one job uses a setting."""
    first = setups[0]
    words = first.overrides if typed is None else typed
    for key in dict.fromkeys(key_of(word) for word in words if not word.startswith(("~", "hydra"))):
        is_choice = any(
            key.partition("@")[0] in (group, *group.split("@")) for group in first.choices
        )
        if is_choice or key in _HARMLESS or any(has_effect(setup, key, is_run) for setup in setups):
            continue
        if any(word.startswith(("+" + key, "++" + key)) for word in words):
            raise StbenchError(f"nothing reads the setting {key}.{first.nearest_key(key)}")
        raise StbenchError(
            f"{key} would have no effect, since nothing uses it with these choices. Leave it out; "
            "`stbench run --cfg job --resolve` shows the method's settings"
        )
