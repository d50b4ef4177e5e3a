import os
from pathlib import Path

import pytest

# These install their own copy of the library, so library/test_packaging.py runs them in another process.
collect_ignore = ["addon"]


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """Keeps paired models out of the user's own cache."""
    os.environ["LIFEMASK_CACHE"] = str(folder := tmp_path_factory.mktemp("cache"))
    return folder


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def sample(root):
    return root / "samples/portrait.jpg"


@pytest.fixture(scope="session")
def data():
    if "LIFEMASK_DATA" not in os.environ:
        pytest.skip("LIFEMASK_DATA does not point at the data sets")
    return Path(os.environ["LIFEMASK_DATA"]).resolve()
