"""Who may call the server. This file needs neither TensorFlow nor FastAPI."""

import base64
import hmac
import ipaddress
import socket
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from kerasnli.errors import InputError

KEY_VARIABLE = "KERASNLI_API_KEY"


class Refusal(Exception):
    """An answer other than 200. Its message is for the client, and is never logged."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Access(NamedTuple):
    """The key that calls need, if any, and whether the server listens on loopback alone."""

    key: str | None = None
    is_local: bool = True

    def check(self, path: str, headers: Mapping[str, str]) -> None:
        """Raises Refusal unless a request may go on."""
        host = headers.get("host", "")
        # Another site's page can reach loopback under its own name, or from its own origin.
        if self.is_local and not _names_loopback(host):
            raise Refusal(403, "this server answers only to localhost and loopback addresses.")
        if (origin := headers.get("origin")) and origin.partition("://")[2] != host:
            raise Refusal(403, "this server answers no page but its own.")
        if self.key and path != "/health":
            given = _credential(headers.get("authorization", ""))
            if not hmac.compare_digest(given, self.key.encode()):
                raise Refusal(401, 'send the server\'s key, as "Authorization: Bearer KEY".')


def listen(host: str, port: int, key: str | None) -> socket.socket:
    """Binds an address, or raises InputError. Nothing can connect until the server runs."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    try:
        *kind, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (key or ipaddress.ip_address(address[0]).is_loopback):
            raise InputError(
                f"other machines could reach {host}. Set {KEY_VARIABLE} to a long secret, "
                "which every call must then send."
            )
        listener = socket.socket(kind[0], kind[1], kind[2])
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}.") from None
    return listener


def _names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _credential(authorization: str) -> bytes:
    """A bearer token, or the password that a browser asked its user for."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
