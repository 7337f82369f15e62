"""What any of our servers stands on: a socket, timeouts, a page, and one shape for errors."""

import asyncio
import logging
import mimetypes
import socket
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError, TacotronError
from tacotron_tf.pages import STYLESHEET
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.requests import Refusal

logger = logging.getLogger(__name__)

_HEADER_SECONDS = 10.0
_SHUTDOWN_SECONDS = 3  # For replies under way to finish.

TRY_IT_PAGE = Path(__file__).with_name("page")
_SHARED_FILES = {"/page/pages.css": STYLESHEET, "/page/api.js": TRY_IT_PAGE / "api.js"}

# Windows' registry may call these text/plain, and a browser then refuses to use them.
for _ending, _type in {".js": "javascript", ".css": "css", ".html": "html"}.items():
    mimetypes.add_type(f"text/{_type}", _ending)


def bind(host: str, port: int, flag: str = "--port") -> socket.socket:
    """A socket that listens. Its clients wait until a server takes it."""
    require(0 <= port <= 65535, f"{flag} must be from 0 to 65535, not {port}.")
    require(bool(host), "host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both_families = ":" in host and socket.has_dualstack_ipv6()
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=both_families)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        message = f"Cannot listen on {host}:{port}: {cause}. Choose another {flag}."
        raise SettingsError(message) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Its connections inherit that.
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def http_server(app: ASGIApp, limits: Limits) -> uvicorn.Server:
    class Connection(_TimedConnection):
        idle_seconds = limits.idle_seconds

    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        interface="asgi3",
        log_level="warning",  # An access log would keep what people had spoken.
        timeout_graceful_shutdown=2 * _SHUTDOWN_SECONDS,
        h11_max_incomplete_event_size=limits.max_body_bytes + 65536,  # Room for text in a URL.
    )
    return uvicorn.Server(config)


class _TimedConnection(H11Protocol):
    """Ends a connection that sends no whole header, stops reading, or outstays a shutdown."""

    idle_seconds: float
    _header_timer: asyncio.TimerHandle
    _reading_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(0)  # So that any unsent byte starts the reading timer.
        self._await_header()

    def on_response_complete(self) -> None:
        self._header_timer.cancel()
        self._await_header()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._reading_timer = self.loop.call_later(self.idle_seconds, self._drop_reader)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._reading_timer:
            self._reading_timer.cancel()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._header_timer.cancel()
        if self._reading_timer:
            self._reading_timer.cancel()

    def shutdown(self) -> None:
        """To the application, a dropped connection is a client that left, which is no error."""
        super().shutdown()
        self.loop.call_later(_SHUTDOWN_SECONDS, self._abort)

    def _await_header(self) -> None:
        seconds = min(_HEADER_SECONDS, self.idle_seconds)
        self._header_timer = self.loop.call_later(seconds, self._close_if_no_request)

    def _close_if_no_request(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()

    def _drop_reader(self) -> None:
        logger.warning("Dropped a client that stopped reading.")
        self._abort()

    def _abort(self) -> None:
        if self in self.connections:
            self.transport.abort()


def app_with_page(folder: Path, policy: str | None = None, **options: Any) -> FastAPI:
    """Serves `folder`'s index.html at /, and its other files under /page.

    Args:
        folder: The page's files.
        policy: Its Content-Security-Policy.
        options: For `FastAPI`.
    """
    app = FastAPI(openapi_url=None, **options)
    for kind in (Refusal, TacotronError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _answer_error)
    files = {"/": folder / "index.html", **_SHARED_FILES}
    headers = {"Content-Security-Policy": policy} if policy else None

    async def send_file(request: Request) -> Response:
        return FileResponse(files[request.scope["path"]], headers=headers)

    for path in files:
        app.add_api_route(path, send_file)
    app.mount("/page", StaticFiles(directory=folder))
    return app


async def _answer_error(request: Request, error: Exception) -> Response:
    """Gives every error the one shape."""
    match error:
        case Refusal():
            return error.response()
        case TacotronError():
            return Refusal(400, str(error)).response()
        case RequestValidationError():
            first = error.errors()[0]
            return Refusal(400, f"{first['loc'][-1]}: {first['msg']}.").response()
        case HTTPException():
            message = f"{error.detail}: {request.method} {request.url.path}."
            response = Refusal(error.status_code, message).response()
            response.headers.update(error.headers or {})
            return response
    return Refusal(500, "The server failed. Its terminal says why.").response()
