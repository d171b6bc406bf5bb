"""Running a stage's tasks here, on local processes or on a Dask cluster, with a progress bar."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from stbench.core.checks import check_choice, check_flag, check_integer
from stbench.errors import StbenchError
from stbench.execution.processes import deaf_children, local_pool
from stbench.execution.resources import default_worker_count


class Task(NamedTuple):
    name: str  # what to tell the user if it dies
    call: Callable[[], Any]
    weight: float = 1  # its share of the stage's time


@dataclass(frozen=True)
class Parallelism:
    n_jobs: int | None = None  # None or -1: as many as the cores and the memory allow
    backend: str = "local"
    address: str | None = None
    progress: bool = True  # whether to show bars

    def __post_init__(self) -> None:
        if self.n_jobs not in (None, -1):
            check_integer("n_jobs", self.n_jobs)
        check_flag("progress", self.progress)
        check_choice("parallel.backend", self.backend, ("local", "dask"))
        if self.address and self.backend != "dask":
            raise StbenchError("parallel.address needs parallel=dask")

    @property
    def workers(self) -> int:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else default_worker_count()

    def for_tasks(self, count: int) -> "Parallelism":
        """No more workers than tasks; a single task runs in this process."""
        return replace(self, n_jobs=min(self.workers, count) if count > 1 else 1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def thread_limit(count: int) -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(count)
    try:
        with _thread_pools().limit(limits=count):
            yield
    finally:
        cv2.setNumThreads(before)


def one_thread() -> AbstractContextManager[None]:
    """Keep libraries to one thread, so that results do not depend on the number of cores."""
    return thread_limit(1)


class Workers:
    """A pool that starts when the first task needs it; a warm rerun starts none.

    Processes are used again by later pools with the same `code`, which stands for users' own.
    One local process begins with `chore`, and nothing waits for that.
    """

    def __init__(
        self, parallelism: Parallelism, code: str = "", chore: Callable[[], None] | None = None
    ) -> None:
        self._parallelism, self.count = parallelism, parallelism.workers
        self._code, self._chore, self._exit = code, chore, ExitStack()
        self.have_worked = False
        self._pool: Executor | None = None
        self._notes: Path | None = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *error: Any) -> None:
        self._exit.__exit__(*error)

    def _start(self) -> Executor:
        if self._parallelism.backend == "dask":
            from stbench.execution.cluster import dask_pool

            pool, self.count = self._exit.enter_context(
                dask_pool(self._parallelism.address, self.count)
            )
            return pool
        self._notes = Path(self._exit.enter_context(TemporaryDirectory(prefix="stbench-")))
        pool = self._exit.enter_context(local_pool(self.count, self._code))
        if self._chore:
            with deaf_children():
                pool.submit(self._chore)
        return pool

    def run(self, stage: str, tasks: Sequence[Task]) -> list[Any]:
        """The tasks' results, in order."""
        return list(self.in_order(stage, tasks))

    def in_order(self, stage: str, tasks: Sequence[Task]) -> Iterator[Any]:
        """Each result as soon as it and those before it are ready."""
        early, due = {}, 0
        for number, early[number] in self.stream(stage, tasks):  # noqa: B007
            while due in early:
                yield early.pop(due)
                due += 1

    def stream(self, stage: str, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as it finishes."""
        if not tasks:
            return
        self.have_worked = True
        layout = "{desc:<11}{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
        total = sum(task.weight for task in tasks)
        with tqdm(
            desc=stage,
            total=total,
            bar_format=layout,
            smoothing=0,
            mininterval=0.5,
            disable=not self._parallelism.progress,
        ) as bar:
            for number, result in self._finished(stage, tasks):
                bar.update(min(tasks[number].weight, total - bar.n))
                yield number, result

    def _finished(self, stage: str, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        if self.count == 1 and self._parallelism.backend == "local":
            yield from enumerate(map(_perform, tasks))
            return
        self._pool = pool = self._pool or self._start()
        waiting, running = enumerate(tasks), dict[Future[Any], int]()
        try:
            while True:
                with deaf_children():
                    for number, task in islice(waiting, 2 * self.count - len(running)):
                        running[pool.submit(_perform, task, self._notes)] = number
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        except BrokenExecutor as error:
            notes = sorted(self._notes.iterdir()) if self._notes else []
            names = " or ".join(os.fsdecode(note.read_bytes()) for note in notes)
            raise StbenchError(
                f"a worker was killed, most likely for lack of memory, while on {names or stage}. "
                "Lower n_jobs or the clips' size; finished work is kept."
            ) from error
        finally:  # loky prints a traceback if it is stopped with a task that it has yet to queue
            deadline = time.monotonic() + (self._parallelism.backend == "local")
            while time.monotonic() < deadline and not all(f.running() or f.done() for f in running):
                time.sleep(0.01)


def in_threads(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """As `map`, for light work that mostly waits for the disk."""
    threads = ThreadPoolExecutor(4)
    try:
        return list(threads.map(function, *columns))
    finally:
        threads.shutdown(cancel_futures=True)


def _perform(task: Task, notes: Path | None = None) -> Any:
    note = notes / str(os.getpid()) if notes else None  # a killed worker cannot say what it was on
    if note:
        with suppress(OSError):
            note.write_bytes(os.fsencode(task.name))
    try:
        with one_thread():
            return task.call()
    except MemoryError as error:
        raise StbenchError(
            f"out of memory on {task.name}. Lower n_jobs or the clips' size."
        ) from error
    finally:
        if note:
            note.unlink(missing_ok=True)
