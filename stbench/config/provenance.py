"""How a run was set up: the part of the result record that comes from its config."""

import os
import platform
import shlex
from importlib.metadata import version
from typing import Any

import cv2

from stbench.config.choices import OUTSIDE_KEYS
from stbench.config.composing import Setup, load
from stbench.config.effects import has_effect
from stbench.descriptors.pretrained import Pretrained
from stbench.evaluation.record import Provenance
from stbench.evaluation.settings import leaves, written
from stbench.execution.keys import code_version, outside_code
from stbench.pipeline.method import Method
from stbench.pipeline.stored_parts import PARTS

_CHANNEL_PARTS = ("detector", "descriptor", "encoding", "flow")
_PARTS = ("method", *_CHANNEL_PARTS, "classifier", "scales", "vocabulary", "guidance", "protocol")
_LIBRARIES = ("stbench", "numpy", "numba", "scikit-learn", "joblib", "hydra-core", "av")
# These say where things are and how fast they go, not what is computed.
OF_THE_COMPUTER = ("n_jobs", "cache_", "parallel", "progress")
_INCIDENTAL = (*OF_THE_COMPUTER, "report", "dataset.root", "dataset.manifest", "dataset.cache_dir")


def settings(config: dict[str, Any]) -> dict[str, Any]:
    """The values that can change a result, by dotted key."""
    return {key: value for key, value in leaves(config) if not key.startswith(_INCIDENTAL)}


def _holds(tree: Any, node: Any) -> bool:
    return tree == node or (isinstance(tree, dict) and any(_holds(v, node) for v in tree.values()))


def _parts(config: dict[str, Any], choices: dict[str, Any]) -> dict[str, str | None]:
    channels = config["method"]["channels"]
    unused = {g for g in _CHANNEL_PARTS if not _holds(channels, config[g])}
    if not any(key.endswith(".sigmas") for key, _ in leaves(channels)):
        unused.add("scales")
    unused |= {group for group in ("guidance", "protocol") if not config.get(group)}
    parts = {group: None if group in unused else choices.get(group) for group in _PARTS}
    for group in (group for group, name in parts.items() if name == "_outside"):
        name = str(config[group][OUTSIDE_KEYS[group]]["_target_"])
        parts[group] = name if "(" in name else name.rpartition(".")[2]
    if config["features"]:
        parts |= {"detector": "imported", "descriptor": "imported", "scales": None, "flow": None}
    return parts


def _departures(setup: Setup) -> list[str]:
    chosen = [f"{g}={setup.choices[g]}" for g in (*_PARTS, "dataset") if setup.choices.get(g)]
    # Unresolved, so that a value counts where it was set and not wherever it is referred to.
    ours, defaults = (settings(s.tree(resolve=False)) for s in (setup, load(chosen, setup.folders)))
    return [
        f"{key}={written(value)}"
        for key, value in ours.items()
        if value != defaults.get(key)
        and key not in ("seed", "dataset.allow_partial")
        and defaults.get(key) != "???"  # outside code, which names its part
        and has_effect(setup, key)
    ]


def provenance(setup: Setup, method: Method) -> Provenance:
    words = ["-m"] * bool(setup.choices.get("experiment")) + setup.overrides
    words += [word for folder in setup.folders for word in ("-cd", str(folder))]
    versions = {name: version(name) for name in _LIBRARIES}
    code = code_version("stbench.experiment.runner", *PARTS.values())
    networks = [own.descriptor for own in method.channels if isinstance(own.descriptor, Pretrained)]
    versions |= {own.network: str(own.revision) for own in networks}
    return Provenance(
        parts=_parts(setup.settings, setup.choices) | {"experiment": setup.choices["experiment"]},
        departures=_departures(setup),
        config=setup.settings,
        command=shlex.join(["stbench", "run", *words]),
        versions=versions
        | {"opencv": cv2.__version__, "python": platform.python_version(), "code": code[:12]},
        outside_code=outside_code(method),
        working_folder=os.getcwd(),
    )
