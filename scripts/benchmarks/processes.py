"""Work in other processes: commands, other releases and other vector widths."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from stbench.kernels.simd import LANES

THIS = Path(sys.executable)

# What to set for each width. Only a processor with AVX-512 has two.
_AS_AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+avx,+sse4.2,+bmi2,+f16c",
    "OPENBLAS_CORETYPE": "Haswell",
}
WIDTHS = {"AVX-512": {}, "AVX2": _AS_AVX2} if LANES == 16 else {"native": {}}


def _python(python: Path, settings: Mapping[str, object], *words: object, given: str = "") -> str:
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    if python != THIS:
        environment.pop("PYTHONPATH", None)
    with TemporaryDirectory() as folder:  # so that Python finds no checkout
        done = subprocess.run(
            [python, *map(str, words)],
            input=given,
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise SystemExit(f"failed: {python} {' '.join(map(str, words))}\n{done.stderr}")
    return done.stdout


def command_seconds(*words: object, python: Path = THIS, **settings: object) -> float:
    """By the clock. `settings` are environment variables."""
    started = time.perf_counter()
    _python(python, settings, "-m", "stbench", *words)
    return time.perf_counter() - started


def watched(*words: object, **settings: object) -> tuple[float, float, float]:
    """A command's seconds, and the most gigabytes in all its processes and in any one of them."""
    command, started = [sys.executable, "-m", "stbench", *map(str, words)], time.perf_counter()
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process, together, largest = psutil.Popen(command, env=environment, **quiet), 0, 0
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [own.memory_info().rss for own in (process, *process.children(recursive=True))]
            together, largest = max(together, sum(sizes)), max(largest, *sizes)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, together / 1e9, largest / 1e9


def probed(
    function: str, array: NDArray[Any], arguments: list[Any], width: str, python: Path = THIS
) -> list[float]:
    """The CPU seconds of a function of probe.py, with each of the arguments."""
    with TemporaryDirectory() as folder:
        np.save(path := f"{folder}/array.npy", array)
        jobs = json.dumps([(function, path, argument) for argument in arguments])
        script = Path(__file__).absolute().with_name("probe.py")
        return json.loads(_python(python, WIDTHS[width], script, given=jobs))
