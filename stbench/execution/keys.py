"""Cache keys, from content, parameters and code."""

import dataclasses
import inspect
import json
import re
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import xxhash

from stbench.core.parts import UNKEYED
from stbench.errors import StbenchError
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
    digest = xxhash.xxh3_128(f"{np.__version__} {cv2.__version__}".encode())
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


def _outside_version(name: str) -> str:
    """The module's source, and that of the modules in its folder that it imports from."""
    home = Path(inspect.getfile(sys.modules[name])).parent
    sources, waiting = {}, [sys.modules[name]]
    while waiting:
        module = waiting.pop()
        file = Path(getattr(module, "__file__", None) or "/")
        nearby = file.parent == home or module.__name__.partition(".")[0] == name.partition(".")[0]
        if nearby and file.is_file() and module.__name__ not in sources:
            sources[module.__name__] = xxhash.xxh3_64_hexdigest(file.read_bytes())
            waiting += filter(None, map(inspect.getmodule, vars(module).values()))
    return make_key(sorted(sources.items()))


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
    version = code_version if item.__module__.startswith("stbench.") else _outside_version
    return [item.__module__, item.__qualname__, version(item.__module__)]
