"""Settings from Python, where a part may be a function or an object as well as a name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from stbench.config.choices import OUTSIDE_KEYS, override_of
from stbench.config.composing import Setup, Target, compose
from stbench.core.wording import name_of


def python_overrides(settings: Mapping[str, Any]) -> tuple[list[str], dict[str, Target]]:
    """Keys have two underscores for a dot."""
    words, targets = [], dict[str, Target]()
    for key, value in settings.items():
        if key not in OUTSIDE_KEYS or isinstance(value, str):
            words.append(override_of(key.replace("__", "."), value))
            continue
        if key == "dataset" and not callable(value):
            name, value = "clips", partial(_same, value)
        elif hasattr(value, "get_params") and not isinstance(value, type):
            name = " ".join(repr(value).split())
        else:
            name = name_of(value)
        target = Target(name + "'" * (name in targets))
        is_called = OUTSIDE_KEYS[key] == "function" or isinstance(value, type)
        target.call, targets[target] = value if is_called else partial(_same, value), target
        words += [f"{key}=_outside", override_of(f"{key}.{OUTSIDE_KEYS[key]}._target_", target)]
    return words, targets


def _same(value: Any) -> Any:
    return value


def setup_of(
    overrides: Sequence[str], folders: Sequence[str | Path], settings: Mapping[str, Any]
) -> Setup:
    words, targets = python_overrides(settings)
    return replace(compose([*words, *overrides], folders), targets=targets)
