"""A model as one file of arrays and JSON. Loading unpickles nothing.

The file names parts by class. A name is only ever looked up in the table of this package's own
parts, so no file can make stbench import anything.
"""

import dataclasses
import re
from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from stbench.composition import CONF
from stbench.core.archive import read_archive, write_archive
from stbench.errors import StbenchError
from stbench.experiment.method import Channel, Method
from stbench.experiment.model import Model
from stbench.video import Resampling

FORMAT_VERSION = 1


@cache
def _own_parts() -> dict[str, str]:
    """Where each class lives that the packaged configs name."""
    configs = "".join(path.read_text(encoding="utf-8") for path in CONF.rglob("*.yaml"))
    targets = re.findall(r"_target_: (stbench[\w.]*\.[A-Z]\w*)", configs)
    targets += [f"{kind.__module__}.{kind.__name__}" for kind in (Method, Channel, Resampling)]
    return {target.rpartition(".")[2]: target for target in targets}


def to_json(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return list(map(to_json, item))
    if isinstance(item, partial):
        name = f"{item.func.__module__}.{item.func.__qualname__}"
        return {"outside_function": name, "arguments": item.keywords}
    if item is None or isinstance(item, str | int | float):
        return item
    kind = type(item)
    if _own_parts().get(kind.__name__) != f"{kind.__module__}.{kind.__name__}":
        raise StbenchError(f"a model cannot hold {kind.__name__}, which is not a part of stbench")
    fields = {field.name: to_json(getattr(item, field.name)) for field in dataclasses.fields(item)}
    return {"part": kind.__name__, "fields": fields}


def _from_json(item: Any, functions: dict[str, Callable[..., Any]]) -> Any:
    if isinstance(item, list):
        return tuple(_from_json(value, functions) for value in item)
    if not isinstance(item, dict):
        return item
    if name := item.get("outside_function"):
        if name not in functions:
            raise StbenchError(
                f"it needs the function {name!r}, and stbench imports nothing on a file's word. If "
                "that code is yours, name it with --function, and its folder with -cd"
            )
        return partial(functions[name], **item["arguments"])
    if item["part"] not in _own_parts():
        raise StbenchError(f"this stbench has no part called {item['part']!r}")
    fields = {key: _from_json(value, functions) for key, value in item["fields"].items()}
    return resolve_name(_own_parts()[item["part"]])(**fields)


def save_model(model: Model, path: Path) -> None:
    with write_archive(path) as archive:
        archive.add_header(
            {
                "format_version": FORMAT_VERSION,
                "method": to_json(model.method),
                "resampling": to_json(model.resampling),
                "classes": model.classes,
                "trained_on": model.trained_on,
            }
        )
        archive.add(model.machine, "machine/")
        for number, codebook in enumerate(model.codebooks):
            archive.add(codebook, f"codebook/{number}/")
            archive.add({str(number): model.support[number]}, "support/")


def load_model(path: Path, functions: Collection[str] = ()) -> Model:
    """`functions` names the outside detectors, as module.function, that the caller vouches for."""
    try:
        allowed = {name: resolve_name(name) for name in functions}
    except (ImportError, AttributeError, ValueError) as error:
        raise StbenchError(f"cannot import --function: {error}") from error
    try:
        with read_archive(path) as archive:
            header = archive.header()
            if header["format_version"] != FORMAT_VERSION:
                raise StbenchError(
                    f"it has format version {header['format_version']!r}, and this stbench reads "
                    f"version {FORMAT_VERSION}. Upgrade stbench"
                )
            method = _from_json(header["method"], allowed)
            numbers = range(len(method.channels))
            return Model(
                method,
                _from_json(header["resampling"], {}),
                tuple(header["classes"]),
                [archive.arrays(f"codebook/{number}/") for number in numbers],
                [archive.array(f"support/{number}") for number in numbers],
                archive.arrays("machine/"),
                header["trained_on"],
            )
    except (StbenchError, FileNotFoundError, PermissionError) as error:
        reason = getattr(error, "strerror", error)
        raise StbenchError(f"cannot load the model {path}: {reason}") from error
    except Exception as error:  # damaged bytes fail in a dozen ways inside zipfile and numpy
        raise StbenchError(f"{path} is damaged, or not a stbench model ({error!r})") from error
