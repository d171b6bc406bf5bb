"""The decorators that turn a loop into machine code."""

from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import xxhash

# Fusing multiply and add is the only liberty taken, so a value never depends on its position.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_SHARED_SOURCE = Path(__file__).read_bytes() + Path(__file__).with_name("simd.py").read_bytes()


def _compile(function: Callable[..., Any], signatures: list[str] | None) -> Any:
    # numba names its cache files after the function and watches that function's file alone.
    function.__qualname__ += "_" + xxhash.xxh32_hexdigest(_SHARED_SOURCE)
    try:
        return numba.njit(signatures, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable folder for the compiled code
        return numba.njit(signatures, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use. A kernel may call `simd` and the helpers of its own file, only."""
    return _compile(function, None)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel, which LLVM inlines into its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def typed_kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A kernel that compiles once for all memory layouts, to be called from Python."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = cache(lambda: _compile(function, [signature]))
        return wraps(function)(lambda *arguments: compiled()(*arguments))

    return decorate
