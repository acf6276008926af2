import os
from pathlib import Path

import pytest

from featsel_core.runtime.blas import limit_blas_to_one_thread
from tests.support import skip_unless_in_ci


@pytest.fixture(scope="session", autouse=True)
def _limit_blas_threads():
    """The tests run in a process for each core."""
    with limit_blas_to_one_thread():
        yield


@pytest.fixture(scope="session")
def reference_data():
    """The public data sets (`data/`), R's paths (`reference/`) and the awkward files (`awkward/`)."""
    directory = os.environ.get("FEATSEL_REFERENCE_DATA")
    if not directory or not (Path(directory) / "data").is_dir():
        skip_unless_in_ci("Set FEATSEL_REFERENCE_DATA to the directory of reference data.")
    return Path(directory).resolve()
