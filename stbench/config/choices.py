"""The packaged configs, and the way that people type overrides of them. Hydra is not loaded."""

import json
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from stbench.errors import StbenchError

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

# The key of each group's `_outside` that takes the user's code.
OUTSIDE_KEYS = {
    **dict.fromkeys(("detector", "descriptor", "dataset"), "function"),
    "encoding": "encoder",
    "classifier": "estimator",
}
_OVERRIDE = re.compile(
    r"~[\w.@/]+|[+~]{0,2}[A-Za-z_][\w.@]*=.*|hydra/[\w/]+=.*", re.ASCII | re.DOTALL
)
_PATH_KEY = re.compile(r"(^|[._+])(root|manifest|dir|features|splits|index|path|network)$")
_CHOICES = re.compile(r"(?!(null|true|false|inf|nan)$)[a-z_'\"].*", re.IGNORECASE)


def options(group: str) -> list[str]:
    """The names that a config group has in the package."""
    return sorted(path.stem for path in (CONF / group).glob("[!_]*.yaml"))


@cache
def groups() -> tuple[str, ...]:
    return tuple(sorted(path.name for path in CONF.iterdir() if options(path.name)))


def is_override(argument: str) -> bool:
    return bool(_OVERRIDE.fullmatch(argument)) and not os.path.exists(argument)


def split_overrides(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """Paths and KEY=VALUE pairs, from a list that mixes them."""
    return [Path(a) for a in arguments if not is_override(a)], list(filter(is_override, arguments))


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def value_of(key: str, overrides: Sequence[str]) -> str:
    """The last value that the overrides give the key, or nothing."""
    return next((o.partition("=")[2] for o in reversed(overrides) if key_of(o) == key), "")


def quoted(override: str, sweeping: bool = False) -> str:
    """Paths as people type them, put in the quotes that Hydra's grammar needs."""
    key, equals, value = override.partition("=")
    if key in groups() and equals and not _CHOICES.fullmatch(value):
        return f"{key}={in_quotes(value)}"  # so that Hydra lists the choices, and does not crash
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    if not (equals and _PATH_KEY.search(key)) or is_quoted or value in ("null", ""):
        return override
    if key.lstrip("+").startswith("hydra."):  # its folders are named by ${now:...}
        return f"{key}={in_quotes(os.path.expanduser(value))}"
    paths = [os.path.expanduser(part) for part in value.split(",")]
    whole = os.path.expanduser(value)
    if not sweeping or os.path.exists(whole) or not all(map(os.path.exists, paths)):
        paths = [whole]
    return f"{key}=" + ",".join(map(as_text, paths))


def as_text(text: str) -> str:
    """A value in which nothing is interpolated."""
    return in_quotes(re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def override_of(key: str, value: Any) -> str:
    """From a value in Python."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | os.PathLike):
        return f"{key}={value if key in groups() else as_text(os.fspath(value))}"
    try:
        return f"{key}={json.dumps(value, default=lambda item: item.tolist())}"
    except AttributeError as error:
        raise StbenchError(f"{key} must be a number, text or a list, not {value!r}") from error


def in_quotes(text: str) -> str:
    return "'" + re.sub(r"(\\*)('|$)", lambda m: 2 * m[1] + (m[2] and "\\'"), text) + "'"
