import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kerasnli.constants import DEFAULT_LEAVES
from kerasnli.errors import InputError
from kerasnli.runtime import tune_process
from kerasnli.storage.hub import find_checkpoint

tune_process()
if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker has one core, and so do its child processes.
    for name in ("TF_NUM_INTRAOP", "TF_NUM_INTEROP", "OMP_NUM", "OPENBLAS_NUM"):
        os.environ.setdefault(f"{name}_THREADS", "1")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps a file's tests on one worker unless they name a group: fixtures are costly."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps every test, and the processes that it starts, away from the user's caches."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERASNLI_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TFDS_DATA_DIR", str(tmp_path_factory.mktemp("tfds")))
        yield


@pytest.fixture(scope="module", autouse=True)
def short_collections():
    """Keeps TensorFlow's modules, and earlier tests' graphs, out of each garbage collection."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("KERASNLI_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set KERASNLI_TEST_DATA to its folder")
    return Path(folder)


@pytest.fixture(scope="session")
def real_leaves(real_data):
    """The checkpoint under `large`, which is downloaded if need be."""
    try:
        return find_checkpoint(DEFAULT_LEAVES)
    except InputError as error:
        pytest.skip(f"needs the pretrained leaves: {error}")


@pytest.fixture
def has_bfloat16(monkeypatch):
    """Sets whether this machine seems to have the instructions."""
    from kerasnli.models import policy

    def pretend(has):
        monkeypatch.setattr(policy, "has_bfloat16", lambda: has)
        policy.usable_precision.cache_clear()

    yield pretend
    policy.usable_precision.cache_clear()
