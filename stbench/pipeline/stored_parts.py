"""Parts as JSON. A name is only ever looked up in a table, so no file can import anything."""

import dataclasses
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from stbench.errors import StbenchError

_MODULES = {
    "pipeline.method": "Method Channel",
    "video.resampling": "Resampling",
    "guidance.guide": "Guidance",
    "guidance.margolin": "Margolin",
    "detectors.dense": "Dense",
    "detectors.dog": "DifferenceOfGaussians",
    "detectors.frames": "EachFrame",
    "detectors.motion": "Asymmetric Cuboids",
    "detectors.moving": "Moving",
    "detectors.outside": "OutsideDetector",
    "detectors.structure": "Harris Hessian Klt",
    "descriptors.cells": "Hog Hof HogHof Mbh",
    "descriptors.cube_sift": "CubeSift",
    "descriptors.cuboid": "Cuboid",
    "descriptors.hog3d": "Hog3d",
    "descriptors.hoof": "Hoof",
    "descriptors.sift3d": "Sift3d",
    "flow.brox": "Brox",
    "flow.camera": "Steadied",
    "flow.dis": "Dis FineDis",
    "encoding.bag_of_words": "BagOfWords",
    "encoding.fisher": "Fisher",
    "encoding.grid": "Grid",
    "encoding.pca": "Reduced",
    "encoding.wrapper": "Weighted",
    "classifiers.ridge": "Ridge",
    "classifiers.svm": "RbfSvm ChiSquaredSvm LinearSvm",
}
PARTS = {name: f"stbench.{home}" for home, names in _MODULES.items() for name in names.split()}


def to_json(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return list(map(to_json, item))
    if isinstance(item, partial):
        name = f"{item.func.__module__}.{item.func.__qualname__}"
        return {"outside_function": name, "arguments": item.keywords}
    if item is None or isinstance(item, str | int | float):
        return item
    kind = type(item)
    if PARTS.get(kind.__name__) != kind.__module__:
        raise StbenchError(f"a model cannot hold {kind.__name__}, which is not a part of stbench")
    fields = {field.name: to_json(getattr(item, field.name)) for field in dataclasses.fields(item)}
    return {"part": kind.__name__, "fields": fields}


def from_json(item: Any, functions: dict[str, Callable[..., Any]]) -> Any:
    if isinstance(item, list):
        return tuple(from_json(value, functions) for value in item)
    if not isinstance(item, dict):
        return item
    if name := item.get("outside_function"):
        if name not in functions:
            raise StbenchError(
                f"it needs the function {name!r}. A model file runs no code by itself, so if you "
                "trust that code, name it with --function, and its folder with -cd"
            )
        return partial(functions[name], **item["arguments"])
    if item["part"] not in PARTS:
        raise StbenchError(f"this stbench has no part called {item['part']!r}")
    fields = {key: from_json(value, functions) for key, value in item["fields"].items()}
    return getattr(import_module(PARTS[item["part"]]), item["part"])(**fields)
