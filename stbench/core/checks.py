"""Checks that stages run on their own parameters, so that a wrong config value fails early."""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from stbench.errors import StbenchError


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
