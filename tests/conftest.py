import os
from pathlib import Path

import pytest
from hypothesis import settings
from movers import write_movers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real clips; tests that ask for it skip where there is none."""
    if not os.environ.get("STBENCH_DATA"):
        pytest.skip("set STBENCH_DATA to a folder of real clips")
    return Path(os.environ["STBENCH_DATA"])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test touches the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def movers(tmp_path_factory):
    """A manifest of 24 tiny clips. Copy its folder before changing it."""
    return write_movers(tmp_path_factory.mktemp("movers"))
