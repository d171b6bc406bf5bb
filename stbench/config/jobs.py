"""One job: from its setup to its folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from stbench.config.building import build_experiment
from stbench.config.choices import groups
from stbench.config.composing import Setup
from stbench.config.provenance import provenance, settings
from stbench.core.files import write_text
from stbench.core.text import read_text
from stbench.errors import StbenchError
from stbench.evaluation.record import RESULTS_FILE, read_record, write_record
from stbench.evaluation.run import Run, run_of
from stbench.experiment.runner import run_experiment
from stbench.pipeline.method import Method
from stbench.reports.run_files import write_run_files

CONFIG_COPIES = "conf"


def run_job(setup: Setup, folder: Path, upcoming: Sequence[Method] = ()) -> Run:
    experiment = replace(build_experiment(setup.settings), upcoming=upcoming)
    with _claimed(folder := folder.absolute()):
        results = folder / RESULTS_FILE
        earlier = read_record(results) if results.exists() else None
        taken = StbenchError(f"{folder} holds the results of another run; choose another folder")
        if earlier and settings(earlier["config"]) != settings(setup.settings):
            raise taken
        record = run_experiment(experiment, provenance(setup, experiment.method))
        if earlier and any(
            earlier.get(k) != record.get(k) for k in ("sizes", "tested", "timelines")
        ):
            raise taken
        write_run_files(run := run_of(record, folder))
        _copy_configs(setup, folder / CONFIG_COPIES)
        write_record(record, results)  # last: it marks the run as finished
    return run


def _copy_configs(setup: Setup, out: Path) -> None:
    """The user's own YAML files, so that the run can be repeated without them."""
    for place in reversed(setup.folders):
        for path in (path for group in groups() for path in (place / group).glob("*.yaml")):
            with suppress(StbenchError):  # one that the run did not read may be unreadable
                write_text(out / path.relative_to(place), read_text(path))


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Hold the folder against other runs."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise StbenchError(f"another run is writing to {folder}; choose another folder") from error
    try:
        yield
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()  # only if the run failed, and left it empty
