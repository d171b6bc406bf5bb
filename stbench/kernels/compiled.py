"""The decorators that turn a loop into machine code."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from threading import Lock
from typing import Any

import numba
import xxhash
from numba.core import sigutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Fusing multiply and add is the only liberty taken, so a value never depends on its position.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_OPTIONS["no_cfunc_wrapper"] = True  # nothing calls it, and it holds a second copy of a helper
_SHARED_SOURCE = b"".join(
    Path(__file__).with_name(f"{name}.py").read_bytes() for name in ("compiled", "simd", "strips")
)


class _Store(FunctionCache):
    """Compiled code on disk. It only saves time, so no fault in it may stop a run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own would first import all that compiling needs, which takes longer.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # damaged bytes fail in a dozen ways inside pickle
            with suppress(OSError):
                self.flush()

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


def _compile(function: Callable[..., Any], signature: str | None) -> Any:
    # numba names its cache files after the function and watches that function's file alone.
    checked = bool(numba.config.BOUNDSCHECK)
    function.__qualname__ = f"{function.__name__}_{xxhash.xxh32_hexdigest(_SHARED_SOURCE, checked)}"
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no writable folder for the compiled code
        compiled._cache = _Store(function)
    if signature:
        compiled.compile(signature)
        compiled.disable_compile()
    return compiled


_EXPECTED: list[tuple[Any, str]] = []


def expect(kernel: Any, signature: str) -> None:
    """Name the usual types of a kernel that is slow to compile, and is needed late in a run."""
    _EXPECTED.append((kernel, signature))


def compile_expected(*parts: object) -> None:
    """For a spare worker. Unpickling the parts there imports their kernels."""
    for kernel, signature in _EXPECTED:
        kernel.compile(sigutils.normalize_signature(signature)[0])


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use. A kernel may call only `simd`, `strips` and its own file's helpers."""
    return _compile(function, None)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel, which LLVM inlines into its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def typed_kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A kernel that compiles once for all memory layouts, to be called from Python."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled, lock = None, Lock()

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal compiled
            if compiled is None:
                with lock:
                    compiled = compiled or _compile(function, signature)
            return compiled(*arguments)

        return call

    return decorate
