"""What every request passes through: access, limits, and errors as JSON."""

import asyncio
import logging

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kerasnli.errors import InputError
from kerasnli.server.access import Access, Refusal

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 4 * 2**20
MAX_WAITING = 128  # Requests that have been accepted and not yet answered.
BODY_SECONDS = 30
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
_ADVICE = {401: {"www-authenticate": 'Basic realm="kerasnli"'}, 503: {"retry-after": "1"}}


class Gate:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, self._waiting = app, access, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_work = scope["method"] == "POST"
        self._waiting += is_work
        try:
            self._access.check(scope["path"], Headers(scope=scope))
            if is_work and self._waiting > MAX_WAITING:
                raise Refusal(503, f"the server is busy with {MAX_WAITING} requests. Try again.")
            await self._app(scope, receive, send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:
            await _response(error)(scope, receive, send_marked)
        finally:
            self._waiting -= is_work


async def read_body(request: Request) -> bytes:
    """Reads a request's body, but never past the limits."""
    too_large = Refusal(413, f"the body is larger than the limit of {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for part in request.stream():
                if len(body) + len(part) > MAX_BODY_BYTES:
                    raise too_large
                body += part
    except TimeoutError:
        raise Refusal(408, f"the body did not arrive within {BODY_SECONDS} seconds.") from None
    return bytes(body)


def _response(error: Exception) -> JSONResponse:
    status, message = getattr(error, "status", 422), str(error)
    if not isinstance(error, Refusal | InputError):
        status, message = 500, f"the server failed with {type(error).__name__}."
        logger.error(message)  # Its own words may quote the request.
    message = message.encode(errors="replace").decode()
    return JSONResponse({"error": message}, status, _ADVICE.get(status))
