"""Loads voices and serves them with uvicorn."""

import contextlib
import logging
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import uvicorn

from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError, TextError
from tacotron_tf.serving.app import create_app
from tacotron_tf.serving.limits import Limits
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)


def serve(
    paths: Sequence[str], load: Callable[[str | None], Voice], host: str, port: int, limits: Limits
) -> None:
    """Runs until interrupted. With no `paths`, serves the bundled voice."""
    named: dict[str, str | None] = {_name(path): path for path in paths}
    require(len(named) == len(paths), "Two voices have the same name. Rename a folder or file.")
    with _bind(host, port) as listener:  # First, since voices take seconds to load.
        voices = {name: load(path) for name, path in (named or {"bundled": None}).items()}
        for voice in voices.values():
            with contextlib.suppress(TextError):  # Its script may have no "a".
                voice.synthesize("a")  # The first sentence is slow; no client should get it.
        listener.listen()
        address = f"[{host}]" if ":" in host else host
        logger.info(
            "Serving %s on http://%s:%d", ", ".join(voices), address, listener.getsockname()[1]
        )
        make_server(voices, limits).run([listener])


def make_server(voices: dict[str, Voice], limits: Limits) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(voices, limits),
        log_level="warning",  # An access log would keep what people had spoken.
        timeout_graceful_shutdown=5,
        h11_max_incomplete_event_size=limits.max_body_bytes + 65536,  # Room for text in a URL.
    )
    return uvicorn.Server(config)


def _name(path: str) -> str:
    """runs/ann, runs/ann/voice and ann.tflite are all called ann."""
    full = Path(path).expanduser().resolve()
    name = full.name.removesuffix(".tflite")
    return full.parent.name if name == "voice" else name


def _bind(host: str, port: int) -> socket.socket:
    require(0 <= port <= 65535, f"port must be from 0 to 65535, not {port}.")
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
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from error
    return listener
