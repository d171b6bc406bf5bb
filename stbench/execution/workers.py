"""Running a stage's tasks on local processes or a Dask cluster, with a progress bar."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import joblib
import psutil
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from stbench.core.checks import check_choice, check_integer
from stbench.errors import StbenchError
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

    def __post_init__(self) -> None:
        if self.n_jobs not in (None, -1):
            check_integer("n_jobs", self.n_jobs)
        check_choice("parallel.backend", self.backend, ("local", "dask"))
        if self.address and self.backend != "dask":
            raise StbenchError("parallel.address needs parallel=dask")

    @property
    def workers(self) -> int:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else default_worker_count()

    def for_tasks(self, count: int) -> "Parallelism":
        """No more workers than tasks; a single task runs in this process."""
        return replace(self, n_jobs=min(self.workers, count))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep libraries to one thread, so that results do not depend on the number of cores."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)


class Workers:
    """A pool that starts when the first task needs it; a warm rerun starts none."""

    def __init__(self, parallelism: Parallelism) -> None:
        self._parallelism, self.count = parallelism, parallelism.workers
        self._exit = ExitStack()
        self._notes: Path | None = None
        self._started = False

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def _start(self) -> None:
        workers = self.count
        if self._parallelism.backend == "dask":
            from stbench.execution.cluster import dask_backend

            self._exit.enter_context(dask_backend(self._parallelism.address, workers))
        else:
            self._notes = Path(self._exit.enter_context(TemporaryDirectory(prefix="stbench-")))
            options = {"initializer": _serve, "initargs": (os.getpid(),), "max_nbytes": None}
            self._exit.enter_context(
                joblib.parallel_config("loky", n_jobs=workers, inner_max_num_threads=1, **options)
            )
        self._started = True

    def run(self, stage: str, tasks: Sequence[Task]) -> list[Any]:
        """The tasks' results, in order."""
        results = dict(self.stream(stage, tasks))
        return [results[number] for number in range(len(tasks))]

    def stream(self, stage: str, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as it finishes."""
        if not tasks:
            return
        if not self._started:
            self._start()
        layout = "{desc:<11}{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
        total = sum(task.weight for task in tasks)
        calls = (joblib.delayed(_perform)(i, task, self._notes) for i, task in enumerate(tasks))
        with tqdm(desc=stage, total=total, bar_format=layout, smoothing=0, mininterval=0.5) as bar:
            try:
                for i, result in joblib.Parallel(return_as="generator_unordered")(calls):
                    bar.update(min(tasks[i].weight, total - bar.n))
                    yield i, result
            except TerminatedWorkerError as error:
                notes = sorted(self._notes.iterdir()) if self._notes else []
                names = " or ".join(os.fsdecode(note.read_bytes()) for note in notes)
                raise StbenchError(
                    f"a worker was killed, most likely for lack of memory, while on "
                    f"{names or stage}. Lower n_jobs or dataset.scale; finished work is kept."
                ) from error


def in_threads(function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """As `map`, for light work that mostly waits for the disk."""
    threads = ThreadPoolExecutor(4)
    try:
        return list(threads.map(function, *columns))
    finally:
        threads.shutdown(cancel_futures=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _perform(number: int, task: Task, notes: Path | None) -> tuple[int, Any]:
    note = notes / str(os.getpid()) if notes else None  # a killed worker cannot say what it was on
    if note:
        with suppress(OSError):
            note.write_bytes(os.fsencode(task.name))
    try:
        with one_thread():
            return number, task.call()
    except MemoryError as error:
        raise StbenchError(
            f"out of memory on {task.name}. Lower n_jobs or dataset.scale."
        ) from error
    finally:
        if note:
            note.unlink(missing_ok=True)
