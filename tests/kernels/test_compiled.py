import os
import subprocess
import sys

import pytest
from movers import on
from movers import run as movers_run

from stbench.kernels import compiled

KERNELS = """
import numpy as np
from stbench.kernels import simd
from stbench.kernels.compiled import kernel

@kernel
def load(array, at):
    return simd.total(simd.load(array, at, 8))

@kernel
def store(array, at):
    simd.store(array, at, simd.splat(1, 8))

@kernel
def load_part(array, at):
    return simd.total(simd.load_part(array, at, 3))

@kernel
def store_part(array, at):
    simd.store_part(array, at, simd.splat(1, 8), 3)

def is_refused(function, at):
    try:
        function(np.zeros(64, np.float32)[16:36], at)
    except IndexError:
        return True
    return False
"""
COUNT_HITS = "print(load(np.ones(8, np.float32), 0), len(load.stats.cache_hits))"


@pytest.fixture
def run(tmp_path):
    """Runs code beside KERNELS in a new process, which keeps compiled code in tmp_path."""
    (tmp_path / "tiny.py").write_text(KERNELS)

    def run(code, checked=False):
        settings = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": str(int(checked))}
        command = [sys.executable, "-c", f"from tiny import *\n{code}"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


def test_the_checked_mode_refuses_just_the_vectors_that_leave_their_array(run):
    assert run("print(is_refused(load, 13))") == ["False"]  # this code must not be used again
    code = """
for function, last in ((load, 12), (store, 12), (load_part, 17), (store_part, 17)):
    print(*(is_refused(function, at) for at in (-1, 0, last, last + 1)))
"""
    assert run(code, checked=True) == ["True", "False", "False", "True"] * 4


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_emptied_file_of_compiled_code_is_replaced(run, tmp_path, suffix):
    assert run(COUNT_HITS) == ["8.0", "0"]
    (stored,) = tmp_path.rglob(f"*.{suffix}")
    stored.write_bytes(b"")
    assert run(COUNT_HITS) == ["8.0", "0"]
    assert run(COUNT_HITS) == ["8.0", "1"]


def test_the_kernels_that_are_compiled_ahead_are_those_that_a_run_uses(movers, tmp_path):
    movers_run(tmp_path / "run", *on(movers), f"cache_dir={tmp_path}")
    used = [list(kernel.signatures) for kernel, _ in compiled._EXPECTED]
    compiled.compile_expected()
    assert [kernel.signatures for kernel, _ in compiled._EXPECTED] == used
    assert len(used) == 2


def test_kernels_run_with_no_room_to_store_them(run, tmp_path):
    pytest.importorskip("resource")
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))\n"
    assert run(no_room + COUNT_HITS) == ["8.0", "0"]
    assert not list(tmp_path.rglob("*.nbc"))
