"""Cache keys, from content, parameters and code."""

import dataclasses
import json
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import xxhash

from stbench.core.parts import UNKEYED
from stbench.errors import StbenchError
from stbench.execution.outside_code import is_outside, outside_description
from stbench.video.listing import source_files

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (stbench[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def make_key(*ingredients: Any) -> str:
    """A hash of JSON values, arrays, parts and functions. A part or function brings its source."""
    return xxhash.xxh3_128_hexdigest(json.dumps(ingredients, default=_described).encode())


def content_digest(path: Path) -> str:
    """A hash of a clip's bytes, whatever its name and place."""
    digest = xxhash.xxh3_128()
    try:
        for file in source_files(path):
            with file.open("rb") as stream:
                while chunk := stream.read(1 << 20):
                    digest.update(chunk)
    except OSError as error:
        raise StbenchError(f"cannot read {path}: {error.strerror or error}") from error
    return digest.hexdigest()


@cache
def code_version(*modules: str) -> str:
    """A hash of some of the package's modules, and of all that they import from the package."""
    digest = xxhash.xxh3_128(f"{np.__version__} {cv2.__version__} {av.__version__}".encode())
    for name in sorted(imported_modules(*modules)):
        digest.update(_source(name).encode())
    return digest.hexdigest()


def imported_modules(*modules: str) -> set[str]:
    found, waiting = set(), list(modules)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _imports(name)
    return found


def _file(module: str) -> Path:
    path = _SOURCES.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _source(module: str) -> str:
    return _file(module).read_text(encoding="utf-8")


@cache
def _imports(module: str) -> set[str]:
    pairs = _IMPORT.findall(_source(module))
    named = [
        (home, f"{home}.{name}") for home, names in pairs for name in re.findall(r"\w+", names)
    ]
    return {inner if inner.islower() and _file(inner).is_file() else home for home, inner in named}


def outside_code(*parts: Any) -> dict[str, str]:
    """A fingerprint of each function and class in the parts that is not stbench's."""
    found = {}

    def noted(item: Any) -> Any:
        if is_outside(item):
            found[f"{item.__module__}.{item.__qualname__}"] = make_key(item)[:12]
            return None
        return _described(item)

    json.dumps(parts, default=noted)
    return found


def _described(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return [item.shape, xxhash.xxh3_128_hexdigest(item.tobytes())]
    if isinstance(item, np.generic):
        return item.item()
    if isinstance(item, partial):
        return [item.func, item.args, item.keywords]
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        names = [field.name for field in dataclasses.fields(item) if field.metadata != UNKEYED]
        return [type(item), {name: getattr(item, name) for name in names}]
    if hasattr(item, "__qualname__") and not is_outside(item):
        return [item.__module__, item.__qualname__, code_version(item.__module__)]
    return outside_description(item)
