import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real clips; tests that ask for it skip where there is none."""
    if not os.environ.get("STBENCH_DATA"):
        pytest.skip("set STBENCH_DATA to a folder of real clips")
    return Path(os.environ["STBENCH_DATA"])
