"""Phrases that messages and notes share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any


def some(names: Sequence[str], shown: int = 5) -> str:
    """The first few of a list."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, to append to a message; or nothing."""
    names = list(known)
    near = [name for name in names if name.endswith(f".{typed}")] or get_close_matches(typed, names)
    return f" Did you mean {near[0]}?" if near else ""


def name_of(code: Any) -> str:
    """module.name of a function or class, or of an object's class."""
    while isinstance(code, partial):
        code = code.func
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{getattr(named, '__module__', 'numpy')}.{named.__qualname__}"
