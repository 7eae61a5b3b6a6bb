"""The two calls, JSON over gRPC, that a worker makes to its chief.

Each second it sends a heartbeat. The chief answers with a token that is new on each start, or with
`FINISHED`. When it is free it asks for a trial, and names the last one that it ended.

Each call starts with an HMAC under the secret in the search's folder, which only its owner reads.
"""

import hmac
import json
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from kerasnli.errors import InputError
from kerasnli.files import atomic_path
from kerasnli.tuning.space import Trial

_SERVICE = "kerasnli.Search"
HEARTBEAT, NEXT_TRIAL = "Heartbeat", "NextTrial"
FINISHED = "finished"
SECRET = ".secret"
_SIGNATURE_BYTES = 32
_REFUSALS = 3  # In a row, since a chief that starts replaces the secret.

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
    listen: Address, folder: Path, calls: Mapping[str, Callable], thread: Executor
) -> tuple[grpc.Server, Address]:
    """Puts a new secret in the folder. Returns a server, not yet started, and its address."""
    secret = secrets.token_hex().encode()

    def handler(call: Callable) -> grpc.RpcMethodHandler:
        def answer(message: bytes, context: grpc.ServicerContext) -> Any:
            body = message[_SIGNATURE_BYTES:]
            if not hmac.compare_digest(message, _signed(body, secret)):
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "the search's secret is needed")
            return call(*json.loads(body))

        return grpc.unary_unary_rpc_method_handler(answer, None, _encode)

    handlers = {name: handler(call) for name, call in calls.items()}
    service = grpc.method_handlers_generic_handler(_SERVICE, handlers)
    # By default gRPC lets two servers share a port, and deals the workers out between them.
    server = grpc.server(thread, [service], options=[("grpc.so_reuseport", 0)])
    try:
        address = Address(listen.host, server.add_insecure_port(str(listen)))
    except RuntimeError:
        raise InputError(
            f"cannot listen on {listen}: the port is taken, or the host is not this machine."
        ) from None
    with atomic_path(folder / SECRET) as partial:
        partial.touch(0o600)
        partial.write_bytes(secret)
    return server, address


def answers(chief: Address, folder: Path, worker_id: str) -> Iterator[str]:
    """Sends heartbeats and yields the chief's answers, until it has been silent for too long.

    Raises:
        InputError: The chief refuses them.
    """
    with _calling(chief, folder, HEARTBEAT) as beat:
        deadline, refusals = time.monotonic() + CHIEF_START_SECONDS, 0
        while (left := deadline - time.monotonic()) > 0:
            try:
                yield beat([worker_id], timeout=left, wait_for_ready=True)
                deadline, refusals = time.monotonic() + BEAT_SECONDS + CHIEF_SILENCE_SECONDS, 0
            except grpc.RpcError as error:
                refusals += error.code() == grpc.StatusCode.UNAUTHENTICATED
            if refusals > _REFUSALS:
                raise InputError(
                    f"cannot read the secret of the chief at {chief} in {folder}. All hosts need "
                    "the same --out, on a shared file system, and the same user."
                )
            time.sleep(BEAT_SECONDS)


def trials(chief: Address, folder: Path, worker_id: str) -> Iterator[Trial]:
    """Yields a worker's trials. It never ends, since another worker may yet give one up."""
    with _calling(chief, folder, NEXT_TRIAL) as ask:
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
def _calling(chief: Address, folder: Path, name: str) -> Iterator[Callable]:
    def encode(message: Any) -> bytes:
        secret = b""
        with suppress(OSError):  # The chief has yet to start, or will say that it is needed.
            secret = (folder / SECRET).read_bytes()
        return _signed(_encode(message), secret)

    options = [("grpc.max_reconnect_backoff_ms", 2000), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(str(chief), options) as channel:
        yield channel.unary_unary(f"/{_SERVICE}/{name}", encode, json.loads)


def _signed(body: bytes, secret: bytes) -> bytes:
    return hmac.digest(secret, body, "sha256") + body


def _encode(message: Any) -> bytes:
    return json.dumps(message).encode()
