"""Cache keys and seeds, from content, parameters and code."""

import dataclasses
import inspect
import json
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import xxhash

from stbench.errors import StbenchError
from stbench.video import source_files

_PACKAGE = Path(__file__).parents[1]


def make_key(*ingredients: Any) -> str:
    """A hash of JSON values, arrays, parts and functions. A part or function brings its source."""
    return xxhash.xxh3_128_hexdigest(json.dumps(ingredients, default=_described).encode())


def derived_seed(*names: Any) -> int:
    """A seed that depends on the names alone, and so not on the order of work."""
    return int(make_key(*names)[:15], 16)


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
def code_version(*places: str) -> str:
    """A hash of the named modules and folders of the package, with what they all build on."""
    digest = xxhash.xxh3_128(f"{np.__version__} {cv2.__version__}".encode())
    for place in ("core", *places):
        for file in (*_PACKAGE.glob(f"{place}.py"), *sorted(_PACKAGE.glob(f"{place}/*.py"))):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _source_version(item: Any) -> str:
    package, _, rest = item.__module__.partition(".")
    if package == "stbench":
        return code_version(rest.partition(".")[0])
    return _outside_version(item.__module__)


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
        # A vocabulary does not depend on which other sizes are run beside it.
        names = [field.name for field in dataclasses.fields(item) if field.name != "sizes"]
        return [type(item), {name: getattr(item, name) for name in names}]
    return [item.__module__, item.__qualname__, _source_version(item)]
