import threading
from contextlib import closing, contextmanager

import pytest

from kerasnli.server.access import Access, listen
from kerasnli.server.model import Served
from kerasnli.server.running import server_of
from tests.serving.test_export import untrained


@pytest.fixture(scope="session")
def served():
    with closing((made := Served(untrained("tree-att"))).batcher):
        yield made


@contextmanager
def serving(served, key=None):
    with listen("127.0.0.1", 0, key) as listener, server_of(served, Access(key)) as server:
        listener.listen()
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def url(served):
    with serving(served) as address:
        yield address
