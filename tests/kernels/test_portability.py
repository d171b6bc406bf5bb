import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def vector_kernels():
    """As module.function, from the modules that use `simd`."""
    for path in (ROOT / "stbench").rglob("*.py"):
        if "import simd" in (source := path.read_text("utf-8")):
            for name in re.findall(r"^@(?:typed_)?kernel\b.*?^def (\w+)", source, re.M | re.S):
                yield f"{path.stem}.{name}"


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 processors")
def test_every_kernel_passes_its_tests_on_a_processor_with_narrow_vectors(tmp_path):
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "STBENCH_DATA": ""}
    arguments = ["-qx", "-p", "no:cacheprovider", "@tests/kernels/kernel_tests.txt"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments],
        cwd=ROOT,
        env=os.environ | generic | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    compiled = {path.name.rsplit("_", 1)[0] for path in tmp_path.rglob("*.nbi")}
    expected = {*vector_kernels(), "filters._filter_planes"}  # which has no decorator
    assert "filters._filter_down" in expected
    assert not expected - compiled, "add these kernels' tests to kernel_tests.txt"
