"""Worker processes on this computer. They leave Ctrl-C to their parent, and never outlive it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress

from stbench.core.collection import collect_less
from stbench.execution.resources import WORKER_BYTES

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@contextmanager
def deaf_children() -> Iterator[None]:
    """Processes that start in here never see Ctrl-C; this one gets it afterwards."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it would unblock the signal
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def local_pool(count: int, code: str) -> Iterator[Executor]:
    from joblib.externals.loky import get_reusable_executor

    # loky starts new processes whenever these arguments change.
    state = os.getpid(), os.getcwd(), tuple(sys.path), code
    with deaf_children():
        pool = get_reusable_executor(
            count, timeout=300, initializer=_serve, initargs=state, env=_ONE_THREAD
        )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise


def _serve(parent: int, *_: object) -> None:
    import psutil
    from joblib.externals.loky import process_executor

    # loky takes a worker's growth by 300 MB for a leak and replaces it, which costs seconds.
    process_executor._MAX_MEMORY_LEAK_SIZE = WORKER_BYTES * 0.6
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_less()

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
