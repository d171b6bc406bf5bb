"""Parts as JSON. A name is only ever looked up in a table, so no file can import anything."""

import dataclasses
from collections.abc import Callable
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

from stbench.core.wording import name_of
from stbench.errors import StbenchError

_MODULES = {
    "pipeline.method": "Method Channel",
    "video.resampling": "Resampling",
    "guidance.guide": "Guidance",
    "guidance.margolin": "Margolin",
    "guidance.motion": "MotionGuidance",
    "detectors.dense": "Dense",
    "detectors.dog": "DifferenceOfGaussians",
    "detectors.frames": "EachFrame Snippets",
    "detectors.motion": "Asymmetric Cuboids",
    "detectors.moving": "Moving",
    "detectors.outside": "OutsideDetector",
    "detectors.structure": "Harris Hessian Klt",
    "descriptors.cells": "Hog Hof HogHof Mbh",
    "descriptors.cube_sift": "CubeSift",
    "descriptors.cuboid": "Cuboid",
    "descriptors.hog3d": "Hog3d",
    "descriptors.hoof": "Hoof",
    "descriptors.outside": "OutsideDescriptor",
    "descriptors.pretrained": "Pretrained",
    "descriptors.sift3d": "Sift3d",
    "flow.brox": "Brox",
    "flow.camera": "Steadied",
    "flow.dis": "Dis FineDis",
    "encoding.bag_of_words": "BagOfWords",
    "encoding.fisher": "Fisher",
    "encoding.grid": "Grid",
    "encoding.mean": "Mean",
    "encoding.outside": "OutsideEncoder",
    "encoding.pca": "Reduced",
    "encoding.wrapper": "Weighted",
    "classifiers.outside": "OutsideClassifier",
    "classifiers.rescaled": "Rescaled",
    "classifiers.ridge": "Ridge",
    "classifiers.svm": "RbfSvm ChiSquaredSvm LinearSvm",
}
PARTS = {name: f"stbench.{home}" for home, names in _MODULES.items() for name in names.split()}


def to_json(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return list(map(to_json, item))
    if item is None or isinstance(item, str | int | float):
        return item
    if isinstance(item, np.generic | np.ndarray):
        return item.tolist()
    if isinstance(item, dict):
        return {"items": to_json(list(item.items()))}
    if isinstance(item, partial) or hasattr(item, "__qualname__"):
        return {
            "outside_function": name_of(item),
            "arguments": _values(getattr(item, "keywords", {})),
        }
    kind = type(item)
    if PARTS.get(kind.__name__) == kind.__module__:
        fields = {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
        return {"part": kind.__name__, "fields": _values(fields)}
    names = [name for name, own in signature(kind).parameters.items() if own.kind < own.VAR_KEYWORD]
    if lacking := [name for name in names if not hasattr(item, name)]:
        raise StbenchError(
            f"a model cannot hold {name_of(item)}: it must keep its argument {lacking[0]} in an "
            "attribute of that name, so that it can be built again"
        )
    return {
        "outside_class": name_of(item),
        "arguments": _values({n: getattr(item, n) for n in names}),
    }


def _values(items: dict[str, Any]) -> dict[str, Any]:
    return {key: to_json(value) for key, value in items.items()}


def scikit_learn_class(name: str) -> type | None:
    """One of scikit-learn's own estimators, which need no trust."""
    if not name.startswith("sklearn."):
        return None
    from sklearn.utils import all_estimators

    return dict(all_estimators()).get(name.rpartition(".")[2])


def from_json(item: Any, trusted: dict[str, Callable[..., Any]], sequence: type = tuple) -> Any:
    """Parts hold tuples, and outside code gets lists, as it does from a config."""
    if isinstance(item, list):
        return sequence(from_json(value, trusted, sequence) for value in item)
    if not isinstance(item, dict):
        return item
    if "items" in item:
        return dict(from_json(item["items"], trusted, list))
    if name := item.get("outside_function") or item.get("outside_class"):
        # With `memory`, a pipeline would unpickle files from a folder of the model's choice.
        is_plain = "outside_class" in item and not item.get("arguments", {}).get("memory")
        if not (code := trusted.get(name) or (is_plain and scikit_learn_class(name))):
            raise StbenchError(
                f"it needs the code {name!r}. A model file runs no code by itself, so if you "
                "trust that code, name it with --function, and its folder with -cd"
            )
        arguments = {
            key: from_json(value, trusted, list) for key, value in item["arguments"].items()
        }
        return code(**arguments) if "outside_class" in item else partial(code, **arguments)
    if "part" not in item:  # version 1 kept a function's arguments as they were
        return item
    if item["part"] not in PARTS:
        raise StbenchError(f"this stbench has no part called {item['part']!r}")
    fields = {key: from_json(value, trusted) for key, value in item["fields"].items()}
    return getattr(import_module(PARTS[item["part"]]), item["part"])(**fields)
