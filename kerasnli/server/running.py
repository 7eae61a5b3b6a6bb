"""Starting and stopping the server."""

import ipaddress
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import uvicorn

from kerasnli.runs.run import Run
from kerasnli.server.access import Access
from kerasnli.server.gate import MAX_WAITING
from kerasnli.server.model import Served
from kerasnli.server.routes import make_app

_BACKLOG = 1024


def serve(
    run: Run, listener: socket.socket, key: str | None, announce: Callable[[str], None]
) -> None:
    """Answers until SIGTERM or Ctrl-C, and then finishes what it has accepted."""
    host, port = listener.getsockname()[:2]
    access, served = Access(key, ipaddress.ip_address(host).is_loopback), Served(run)
    with closing(served.batcher), server_of(served, access) as server:
        listener.listen(_BACKLOG)
        announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        with suppress(KeyboardInterrupt):  # Once it has stopped, uvicorn repeats the signal.
            server.run([listener])


@contextmanager
def server_of(served: Served, access: Access) -> Iterator[uvicorn.Server]:
    """A server that is not yet running. It has no access log, since a path may hold user text."""
    with ThreadPoolExecutor(MAX_WAITING) as threads:
        config = uvicorn.Config(
            make_app(served, access, threads),
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,
            backlog=_BACKLOG,
        )
        yield uvicorn.Server(config)
