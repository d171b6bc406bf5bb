"""Settings by dotted key, as text and in words."""

import json
from collections.abc import Iterator
from typing import Any


def leaves(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict) and tree:
        for key, value in tree.items():
            yield from leaves(value, f"{path}.{key}" if path else key)
    else:
        yield path, tree


def written(value: Any) -> str:
    """The value as on the command line."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def number(value: Any) -> float | None:
    """The value if it is a number, or a list of one, such as a single vocabulary size."""
    if isinstance(value, list) and len(value) == 1:
        return number(value[0])
    return value if type(value) in (int, float) else None


def in_words(key: str, value: Any) -> str:
    """A setting as part of a row's name: "hog", "no guidance" or "detector budget 10"."""
    words = key.replace(".", " ").replace("_", " ").strip()
    if key in ("method", "detector", "descriptor"):
        return written(value)
    if value is None or value is False:
        return f"no {words}"
    if value is True:
        return words
    if (amount := number(value)) is not None:
        return f"{words} {amount:.12g}"
    is_part = isinstance(value, str) and key.isalpha() and key != "features"
    return f"{value} {key}" if is_part else f"{words} {written(value)}"
