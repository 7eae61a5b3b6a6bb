"""How a worker and its chief learn that the other is gone. KerasTuner has no such call.

Each second a worker sends its id. The chief answers with the name of its scratch folder, which is
new on each start, or with `FINISHED`.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import grpc

from kerasnli.errors import InputError

SERVICE, METHOD = "kerasnli.Search", "Heartbeat"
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


def answers(chief: Address, worker_id: str) -> Iterator[str]:
    """Sends heartbeats and yields the chief's answers, until it has been silent for too long."""
    options = [("grpc.max_reconnect_backoff_ms", 2000), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(str(chief), options) as channel:
        beat = channel.unary_unary(f"/{SERVICE}/{METHOD}", str.encode, bytes.decode)
        deadline = time.monotonic() + CHIEF_START_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            try:
                yield beat(worker_id, timeout=left, wait_for_ready=True)
            except grpc.RpcError:
                time.sleep(BEAT_SECONDS)
            else:
                time.sleep(BEAT_SECONDS)
                deadline = time.monotonic() + CHIEF_SILENCE_SECONDS
