import functools

import pytest

from kerasnli.runs import loading


@pytest.fixture(scope="module", autouse=True)
def runs_open_once():
    """Commands share a run that is already open, since tracing it takes most of their time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "load", functools.cache(loading.load))
        yield
