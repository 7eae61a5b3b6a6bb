"""The two calls, JSON over gRPC, that a worker makes to its chief.

Each second it sends a heartbeat. The chief answers with the name of its scratch folder, which is
new on each start, or with `FINISHED`. When it is free it asks for a trial, and names the last one
that it ended.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import grpc

from kerasnli.errors import InputError
from kerasnli.tuning.space import Trial

_SERVICE = "kerasnli.Search"
HEARTBEAT, NEXT_TRIAL = "Heartbeat", "NextTrial"
FINISHED = "finished"

BEAT_SECONDS = 1.0
CHIEF_START_SECONDS = 600.0  # The chief listens only once it has prepared the data.
CHIEF_SILENCE_SECONDS = 30.0
WORKER_SILENCE_SECONDS = 90.0  # Longer, so that a worker that is cut off has let go of its trial.


class Address(NamedTuple):
    """Where a chief listens."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Reads "HOST:PORT"."""
        host, _, port = text.rpartition(":")
        if not host or not port.isdecimal() or int(port) > 65_535:
            raise InputError(f'"{text}" is not an address. Write it like 127.0.0.1:8470.')
        return cls(host, int(port))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def make_server(
    listen: Address, calls: Mapping[str, Callable], thread: Executor
) -> tuple[grpc.Server, Address]:
    """Returns a server that is not yet started, and its address."""

    def handler(call: Callable) -> grpc.RpcMethodHandler:
        return grpc.unary_unary_rpc_method_handler(lambda args, _: call(*args), json.loads, _encode)

    handlers = {name: handler(call) for name, call in calls.items()}
    service = grpc.method_handlers_generic_handler(_SERVICE, handlers)
    # By default gRPC lets two servers share a port, and deals the workers out between them.
    server = grpc.server(thread, [service], options=[("grpc.so_reuseport", 0)])
    try:
        return server, Address(listen.host, server.add_insecure_port(str(listen)))
    except RuntimeError:
        raise InputError(
            f"cannot listen on {listen}: the port is taken, or the host is not this machine."
        ) from None


def answers(chief: Address, worker_id: str) -> Iterator[str]:
    """Sends heartbeats and yields the chief's answers, until it has been silent for too long."""
    with _calling(chief, HEARTBEAT) as beat:
        deadline = time.monotonic() + CHIEF_START_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            with suppress(grpc.RpcError):
                yield beat([worker_id], timeout=left, wait_for_ready=True)
                deadline = time.monotonic() + BEAT_SECONDS + CHIEF_SILENCE_SECONDS
            time.sleep(BEAT_SECONDS)


def trials(chief: Address, worker_id: str) -> Iterator[Trial]:
    """Yields a worker's trials. It never ends, since another worker may yet give one up."""
    with _calling(chief, NEXT_TRIAL) as ask:
        ended = None
        while True:
            dealt = None
            with suppress(grpc.RpcError):  # The heartbeats tell when the chief is gone for good.
                dealt = ask([worker_id, ended], wait_for_ready=True)
            if dealt is None:
                time.sleep(BEAT_SECONDS)
            else:
                yield (trial := Trial(*dealt))
                ended = trial.number


@contextmanager
def _calling(chief: Address, name: str) -> Iterator[Callable]:
    options = [("grpc.max_reconnect_backoff_ms", 2000), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(str(chief), options) as channel:
        yield channel.unary_unary(f"/{_SERVICE}/{name}", _encode, json.loads)


def _encode(message: Any) -> bytes:
    return json.dumps(message).encode()
