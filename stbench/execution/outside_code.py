"""What users' functions, classes and objects bring to a cache key."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import xxhash

from stbench.errors import StbenchError


def is_outside(item: Any) -> bool:
    """Whether it is a function or class from elsewhere."""
    module = getattr(item, "__module__", None) or ""
    return hasattr(item, "__qualname__") and not module.startswith("stbench.")


def outside_description(item: Any) -> Any:
    """JSON values, or objects that are to be described in turn."""
    if inspect.ismethod(item):
        return [item.__self__, item.__func__]
    if is_outside(item):
        module = sys.modules.get(item.__module__)
        return [item.__module__, item.__qualname__, _sources(module), list(_loaded(item, set()))]
    if hasattr(item, "get_params"):  # scikit-learn's
        return [type(item), item.get_params(deep=False)]
    return [type(item), _content(item)]


def _content(value: Any) -> str:
    from joblib import hash as content_hash

    try:
        return content_hash(value)
    except Exception as error:  # pickling fails in any way that an object likes
        raise StbenchError(
            f"stbench cannot tell when a {type(value).__name__} changes, so its results cannot be "
            "cached. Put the code that uses it in a module"
        ) from error


def _is_installed(module: ModuleType | None) -> bool:
    return "site-packages" in (getattr(module, "__file__", None) or "")


def _sources(start: ModuleType | None) -> list[tuple[str, str]]:
    """The module's source, and that of the modules in its folder or package that it imports."""
    if start is None or start.__name__ == "__main__":  # a script holds much else
        return []
    package, home = start.__name__.partition(".")[0], Path(getattr(start, "__file__", "/")).parent
    if _is_installed(start) and (version := getattr(sys.modules[package], "__version__", None)):
        return [(package, str(version))]
    sources, waiting = {}, [start]
    while waiting:
        module = waiting.pop()
        file = Path(getattr(module, "__file__", None) or "/")
        nearby = file.parent == home or module.__name__.partition(".")[0] == package
        if nearby and file.is_file() and module.__name__ not in sources:
            sources[module.__name__] = xxhash.xxh3_64_hexdigest(file.read_bytes())
            waiting += filter(None, map(inspect.getmodule, list(vars(module).values())))
    return sorted(sources.items())


def _loaded(item: Any, seen: set[int]) -> Iterator[Any]:
    """The code as it is in memory, with the values that it uses: a notebook has no file."""
    item = getattr(item, "py_func", item)  # numba's wrapper
    if id(item) in seen or _is_installed(inspect.getmodule(item)):
        return
    seen.add(id(item))
    if inspect.isclass(item):
        for function in filter(inspect.isfunction, vars(item).values()):
            yield from _loaded(function, seen)
    elif inspect.isfunction(item):
        codes = list(_nested(item.__code__))
        for code in codes:
            constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
            shown = [sorted(map(repr, c)) if type(c) is frozenset else repr(c) for c in constants]
            yield [code.co_code.hex(), code.co_names, shown]
        names = sorted({name for code in codes for name in code.co_names} & item.__globals__.keys())
        values = [cell.cell_contents for cell in item.__closure__ or ()]
        values += [*(item.__defaults__ or ()), *(item.__kwdefaults__ or {}).values()]
        for value in (*values, *(item.__globals__[name] for name in names)):
            if isinstance(value, ModuleType):
                yield _sources(value)
            elif hasattr(value, "__qualname__"):
                yield value.__qualname__
                yield from _loaded(value, seen) if is_outside(value) else ()
            elif item.__module__ == "__main__" or _is_plain(value) or item.__closure__:
                yield _content(value)


def _is_plain(value: Any) -> bool:
    """A module's other globals, such as a loaded network, are taken to follow from its source."""
    return isinstance(value, str | int | float | tuple)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
