import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Containers often forbid Python to keep what it has compiled. The tests start it dozens of times, and each would then
# spend seconds on compiling the same modules.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# The tests run side by side, and idle BLAS threads would spin on the cores that the others need.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# At Python's own threshold, a tenth of the time goes on looking for garbage among the libraries' objects.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's reference data, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data are not in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_store(tmp_path_factory):
    """No test writes to the store of whoever runs them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEASTWISE_STORE", str(tmp_path_factory.mktemp("default-store")))
        yield
