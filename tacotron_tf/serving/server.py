"""Loads voices and serves them."""

import contextlib
import functools
import logging
import socket
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import uvicorn

from tacotron_tf.config import require
from tacotron_tf.errors import TextError
from tacotron_tf.formats.voice_folder import BUNDLED, ready_voices
from tacotron_tf.serving.access import Access
from tacotron_tf.serving.app import create_app
from tacotron_tf.serving.catalogue import Catalogue, StandbyVoice
from tacotron_tf.serving.connections import address_of, bind, http_server
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.service import Service
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)


def serve(
    paths: Sequence[str],
    load: Callable[[str | None], Voice],
    host: str,
    port: int,
    wyoming_port: int | None,
    limits: Limits,
    access: Access,
    text_format: str | None = None,
) -> None:
    """Serves `paths`, or else all the ready voices, until interrupted. Port 0 is any free one."""
    named = {_name(path): path for path in paths}
    require(len(named) == len(paths), "Two voices have the same name. Rename a folder or file.")
    require(not port or port != wyoming_port, f"--port and --wyoming_port are both {port}.")
    with contextlib.ExitStack() as sockets:  # Bound first, since voices can take seconds to load.
        http, wyoming = sockets.enter_context(bind(host, port)), None
        if wyoming_port is not None:
            wyoming = sockets.enter_context(bind(host, wyoming_port, "--wyoming_port"))
        voices = {name: _warm(load(path)) for name, path in named.items()} or all_ready_voices(load)
        server = make_server(voices, limits, access, text_format, wyoming)
        if wyoming:
            wyoming.listen()
            logger.info("Wyoming is on tcp://%s", address_of(wyoming))
            if access.api_key and not access.wyoming_clients:
                logger.warning(
                    "Wyoming has no API keys, so it refuses every client until you give their "
                    "addresses with --wyoming_allow."
                )
        http.listen()
        logger.info("Serving %s on http://%s", ", ".join(voices), address_of(http))
        server.run([http])


def make_server(
    voices: Mapping[str, Voice | StandbyVoice],
    limits: Limits,
    access: Access | None = None,
    text_format: str | None = None,
    wyoming: socket.socket | None = None,
) -> uvicorn.Server:
    """While it runs, it also answers Wyoming's clients on that socket."""
    access = access or Access()
    service, lifespan = Service(Catalogue(voices), limits, text_format), None
    if wyoming:
        from tacotron_tf.serving.wyoming_server import listening

        lifespan = functools.partial(listening, service, access, wyoming)
    return http_server(access.guard(create_app(service, lifespan)), limits)


def all_ready_voices(load: Callable[[str | None], Voice]) -> Mapping[str, Voice | StandbyVoice]:
    """`load` may add a lexicon, which suits only the default voice's language."""
    default = _warm(load(None))
    voices: dict[str, Voice | StandbyVoice] = {BUNDLED.name: default}
    for name, spec in ready_voices().items():
        own_load = load if spec.text.language == default.language else Voice.load
        loader = functools.partial(own_load, str(BUNDLED.with_name(name)))
        voices.setdefault(name, StandbyVoice(spec, default.controls, loader))
    return voices


def _warm(voice: Voice) -> Voice:
    """The first sentence is slow, and no client should get it."""
    with contextlib.suppress(TextError):  # Its script may have no "a".
        voice.synthesize("a")
    return voice


def _name(path: str) -> str:
    """runs/ann, runs/ann/voice, ann.tflite and ann.zip are all called ann."""
    full = Path(path).expanduser().resolve()
    name = full.name.removesuffix(".tflite").removesuffix(".zip")
    return full.parent.name if name == "voice" else name
