"""The processor time of work, less that of importing and compiling, which happen only once."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class _Preparation(threading.local, event.Listener):
    """This thread's time in blocks that may nest."""

    depth, seconds = 0, 0.0

    def on_start(self, _: object = None) -> None:
        self.seconds -= time.thread_time() * (self.depth == 0)
        self.depth += 1

    def on_end(self, _: object = None) -> None:
        self.depth -= 1
        self.seconds += time.thread_time() * (self.depth == 0)


_PREPARATION = _Preparation()
event.register("numba:compiler_lock", _PREPARATION)  # held to load a kernel, too


def work_seconds() -> float:
    return time.thread_time() - _PREPARATION.seconds


@contextmanager
def untimed() -> Iterator[None]:
    _PREPARATION.on_start()
    try:
        yield
    finally:
        _PREPARATION.on_end()
