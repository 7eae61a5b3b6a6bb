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

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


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
