"""One job of `stbench run`: from its config to its folder."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from stbench.cli.config import build_experiment
from stbench.cli.provenance import provenance, settings
from stbench.composition import config_errors
from stbench.core.files import write_text
from stbench.errors import StbenchError
from stbench.experiment.record import RESULTS_FILE, Record, read_record
from stbench.experiment.runner import run_experiment
from stbench.reports.run_files import run_table, write_run_files


def run_job(config: DictConfig) -> None:
    hydra = HydraConfig.get()
    try:
        with config_errors(), _claimed(Path(hydra.runtime.output_dir)) as folder:
            _run(config, hydra, folder)
    except StbenchError as error:
        if hydra.mode != RunMode.MULTIRUN:
            raise SystemExit(error) from None  # Hydra would add a line of its own to an exception
        # Hydra goes on with the sweep, and raises the first failure at its end.
        job = f"job {hydra.job.num} ({' '.join(hydra.overrides.task)})"
        print(f"stbench: {job}: {error}", file=sys.stderr)
        raise StbenchError(f"{job} of the sweep failed, and the others were run: {error}") from None


@contextmanager
def _claimed(folder: Path) -> Iterator[Path]:
    """Hold the folder against other runs."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise StbenchError(f"another run is writing to {folder}; choose another folder") from error
    try:
        yield folder
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()  # only if the run failed, and left it empty


def _run(config: DictConfig, hydra: Any, folder: Path) -> None:
    started, results = time.perf_counter(), folder / RESULTS_FILE
    setup = provenance(config, hydra)
    earlier = read_record(results) if results.exists() else None
    taken = StbenchError(f"{folder} holds the results of another run; choose another folder")
    if earlier and settings(earlier["config"]) != settings(setup["config"]):
        raise taken
    record = cast(Record, run_experiment(build_experiment(config)) | setup)
    if earlier and (earlier["sizes"], earlier["tested"]) != (record["sizes"], record["tested"]):
        raise taken
    record["seconds"]["total"] = time.perf_counter() - started
    write_run_files(record, folder)
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_text(results, "{\n" + ",\n".join(lines) + "\n}\n")  # last: it marks the run as finished
    print(run_table(record))
    print(f"Written to {folder}\n", flush=True)
