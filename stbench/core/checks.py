"""Checks that stages run on their own parameters, so that a wrong config value fails early."""

import math
from collections.abc import Collection, Mapping, Sequence
from inspect import signature
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stbench.core.wording import name_of
from stbench.errors import StbenchError

LARGEST = 1e12


def _check_range(name: str, value: Any, kind: type, noun: str, low: float, high: float) -> None:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and abs(value) != math.inf):
        span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
        raise StbenchError(f"{name} must be {noun} {span}, not {value!r}")


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> None:
    _check_range(name, value, Real, "a number", low, high)


def check_integer(name: str, value: Any, low: int = 1, high: float = math.inf) -> None:
    _check_range(name, value, Integral, "a whole number", low, high)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise StbenchError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise StbenchError(f"{name} must be true or false, not {value!r}")


def check_methods(role: str, part: Any, *names: str) -> None:
    """For an object from outside the package."""
    if lacking := [name for name in names if not callable(getattr(part, name, None))]:
        raise StbenchError(
            f"{name_of(part)} cannot be {role}: it lacks the method {' and '.join(lacking)}"
        )


def check_function(role: str, function: Any, *arguments: str) -> None:
    try:
        signature(function).bind(*arguments)
    except ValueError:  # a built-in function does not say what it takes
        return
    except TypeError as error:
        raise StbenchError(
            f"{name_of(function)} cannot be {role}, which is a function of "
            f"({', '.join(arguments)}): {error}"
        ) from error


def check_vectors(vectors: NDArray[Any], width: int | None = None) -> None:
    """Kernels square vectors in float32, and choose where to write by the outcome."""
    if vectors.ndim != 2 or vectors.shape[1] != (width or vectors.shape[1] or 1):
        raise StbenchError(
            f"expected rows of {width or 'some'} values, not the shape {vectors.shape}"
        )
    if vectors.dtype != np.uint8 and not largest(vectors) <= LARGEST:
        raise StbenchError(f"vectors must be finite, with no value over {LARGEST:g}; rescale them")


def check_spread(vectors: NDArray[Any]) -> None:
    """For vectors to learn from, whose squares must not vanish."""
    check_vectors(vectors)
    if vectors.dtype != np.uint8 and 0 < largest(vectors) < 1 / LARGEST:
        raise StbenchError(f"the vectors' values are all under {1 / LARGEST:g}; rescale them")


def largest(values: NDArray[Any]) -> float:
    """The largest absolute value, or NaN."""
    return float(np.maximum(float(values.max(initial=0)), -float(values.min(initial=0))))


def check_arrays(
    arrays: Mapping[str, NDArray[Any]], kinds: str = "f", **shapes: tuple[int, ...]
) -> None:
    """For what a model file holds: each named array must be there, finite, and of its shape."""
    for name, shape in shapes.items():
        if name not in arrays:
            raise StbenchError(f"it lacks the array {name}")
        array = arrays[name]
        if array.shape != shape or array.dtype.kind not in kinds:
            raise StbenchError(
                f"its array {name} is {array.dtype} {array.shape}, and must be {shape}"
            )
        if not largest(array) < 1e30:
            raise StbenchError(f"its array {name} holds NaN or values that are out of range")


def checked_list(
    name: str, values: Any, low: float, high: float = math.inf, *, whole: bool = False
) -> tuple[Any, ...]:
    """One number or a list of distinct numbers, as a tuple."""
    is_list = isinstance(values, Sequence) and not isinstance(values, str)
    items = tuple(values) if is_list or np.ndim(values) else (values,)
    for item in items:
        if whole:
            check_integer(f"each of {name}", item, int(low), high)
        else:
            check_number(f"each of {name}", item, low, high)
    if not items or len(set(items)) < len(items):
        raise StbenchError(f"{name} must list one or more different values, not {values!r}")
    return tuple(map(int if whole else float, items))
