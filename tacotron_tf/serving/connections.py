"""Listening, and the timeouts that uvicorn lacks."""

import asyncio
import logging
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError
from tacotron_tf.serving.limits import Limits

logger = logging.getLogger(__name__)

_HEADER_SECONDS = 10.0
_SHUTDOWN_SECONDS = 3  # For replies under way to finish.


def bind(host: str, port: int, flag: str = "--port") -> socket.socket:
    require(0 <= port <= 65535, f"{flag} must be from 0 to 65535, not {port}.")
    require(bool(host), "host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's delay only on sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if not hasattr(socket, "SO_EXCLUSIVEADDRUSE"):  # On Windows, reuse would share a live port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another {flag}."
        ) from error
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
