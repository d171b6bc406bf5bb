import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_kernels_give_the_same_answers_on_a_processor_with_narrow_vectors(tmp_path):
    tests = Path(__file__).parents[1]
    files = ["kernels/test_filters.py", "encoding/test_kmeans.py", "descriptors/test_sift3d.py"]
    files += ["detectors/test_suppression.py", "classifiers/test_svm.py"]
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "STBENCH_DATA": ""}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *files],
        cwd=tests,
        env=os.environ | generic | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
