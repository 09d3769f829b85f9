import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The public reference data, which lives beside the checkout and must be there in CI."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("FASTOLS_REQUIRE_DATA") else pytest.skip
        stop("the public reference data is not in ../shared/data")
    return folder
