"""Workers on a Dask cluster, a local one or a running one."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

from stbench.errors import StbenchError
from stbench.execution.processes import deaf_children


@contextmanager
def dask_pool(address: str | None, workers: int) -> Iterator[tuple[Executor, int]]:
    """The pool, and how many tasks it can run at once."""
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError as error:
        raise StbenchError('parallel=dask needs the dask extra: pip install ".[dask]"') from error
    with ExitStack() as stack:
        with deaf_children():
            target = address or stack.enter_context(
                LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    silence_logs=logging.CRITICAL,
                )
            )
        try:
            client = stack.enter_context(Client(target, timeout=10))
        except (OSError, ValueError) as error:
            raise StbenchError(f"no Dask scheduler answers at {address}: {error}") from error
        try:
            yield client.get_executor(pure=False), max(sum(client.nthreads().values()), workers)
        except KilledWorker as error:
            raise StbenchError(
                "a task killed several Dask workers in turn, most likely for lack of memory. "
                "Give them more, or lower dataset.scale; finished work is kept."
            ) from error
        except RuntimeError as error:
            if "deserialization" not in str(error):
                raise
            raise StbenchError(
                "the Dask scheduler cannot load the tasks. It needs the same stbench as here, and "
                "your own detector's module if you use one."
            ) from error
