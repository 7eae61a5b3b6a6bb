import threading
from contextlib import closing

import pytest

from kerasnli.server.batching import Abandoned, Batcher

STAYS = threading.Event()


@pytest.fixture
def held():
    """A batcher whose model is at work on a first batch until `go` is set."""
    batches, began, go = [], threading.Event(), threading.Event()

    def answer(signature, rows):
        began.set()
        assert go.wait(30)
        batches.append([row[0] for row in rows])
        if signature == "broken":
            raise ValueError
        return [(signature, row[0]) for row in rows]

    with closing(Batcher(answer)) as batcher:
        batcher.submit("a", [(b"first",)], STAYS)
        assert began.wait(30)
        yield batcher, go, batches
        go.set()


def test_requests_of_one_signature_share_a_batch_and_get_their_own_rows(held):
    batcher, go, batches = held
    asked = [("a", [b"1", b"2"]), ("broken", [b"3"]), ("a", [b"4"])]
    one, broken, other = (batcher.submit(n, [(r,) for r in rows], STAYS) for n, rows in asked)
    go.set()
    assert one.result() == [("a", b"1"), ("a", b"2")] and other.result() == [("a", b"4")]
    assert isinstance(broken.exception(), ValueError)
    assert batches[1:] == [[b"1", b"4", b"2"], [b"3"]]


@pytest.mark.parametrize("signature", ["a", "b"])
def test_a_long_request_does_not_hold_up_a_short_one(held, signature):
    batcher, go, batches = held
    long = batcher.submit("a", [(b"x" * 500,)] * 1000, STAYS)
    batcher.submit(signature, [(b"short",)], STAYS)
    go.set()
    assert len(long.result()) == 1000
    assert len(batches) > 5 and b"short" in batches[1] + batches[2]


def test_a_client_that_has_left_costs_no_work(held):
    (batcher, go, batches), gone = held, threading.Event()
    left = batcher.submit("a", [(b"unwanted",)], gone)
    gone.set()
    go.set()
    assert isinstance(left.exception(), Abandoned) and batches == [[b"first"]]
