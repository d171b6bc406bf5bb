"""How a run was set up: the part of the result record that comes from its config."""

import json
import platform
import shlex
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import cv2

from stbench.config.composing import Setup, load
from stbench.evaluation.record import Provenance
from stbench.execution.keys import code_version, outside_code
from stbench.pipeline.method import Method
from stbench.pipeline.stored_parts import PARTS

_CHANNEL_PARTS = ("detector", "descriptor", "encoding", "flow")
_PARTS = ("method", *_CHANNEL_PARTS, "classifier", "scales", "vocabulary", "guidance")
_LIBRARIES = ("stbench", "numpy", "numba", "scikit-learn", "joblib", "hydra-core", "av")
# These say where things are and how fast they go, not what is computed.
_INCIDENTAL = ("n_jobs", "cache_dir", "parallel", "dataset.root", "dataset.manifest")


def _leaves(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict) and tree:
        for key, value in tree.items():
            yield from _leaves(value, f"{path}.{key}" if path else key)
    else:
        yield path, tree


def settings(config: dict[str, Any]) -> dict[str, Any]:
    """The values that can change a result, by dotted key."""
    return {key: value for key, value in _leaves(config) if not key.startswith(_INCIDENTAL)}


def _holds(tree: Any, node: Any) -> bool:
    return tree == node or (isinstance(tree, dict) and any(_holds(v, node) for v in tree.values()))


def _parts(config: dict[str, Any], choices: dict[str, Any]) -> dict[str, str | None]:
    channels = config["method"]["channels"]
    unused = {g for g in _CHANNEL_PARTS if not _holds(channels, config[g])}
    if not any(key.endswith(".sigmas") for key, _ in _leaves(channels)):
        unused.add("scales")
    if not config.get("guidance"):
        unused.add("guidance")
    parts = {group: None if group in unused else choices.get(group) for group in _PARTS}
    if config["features"]:
        parts |= {"detector": "imported", "descriptor": "imported", "scales": None, "flow": None}
    return parts


def _departures(setup: Setup) -> list[str]:
    chosen = [f"{g}={setup.choices[g]}" for g in (*_PARTS, "dataset") if setup.choices.get(g)]
    # Unresolved, so that a value counts where it was set and not wherever it is referred to.
    ours, defaults = (settings(s.tree(resolve=False)) for s in (setup, load(chosen, setup.folders)))
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in ours.items()
        if value != defaults.get(key) and key not in ("seed", "dataset.allow_partial")
    ]


def provenance(setup: Setup, method: Method) -> Provenance:
    words = ["-m"] * bool(setup.choices.get("experiment")) + setup.overrides
    words += [word for folder in setup.folders for word in ("-cd", str(folder))]
    versions = {name: version(name) for name in _LIBRARIES}
    code = code_version("stbench.experiment.runner", *PARTS.values())
    return Provenance(
        parts=_parts(setup.settings, setup.choices),
        departures=_departures(setup),
        config=setup.settings,
        command=shlex.join(["stbench", "run", *words]),
        versions=versions
        | {"opencv": cv2.__version__, "python": platform.python_version(), "code": code[:12]},
        outside_code=outside_code(method),
    )
