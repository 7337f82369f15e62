"""Loads voices and serves them: the routes, and who may use them."""

import contextlib
import functools
import logging
import re
import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import Response
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from tacotron_tf.config import require, to_dict
from tacotron_tf.errors import TextError
from tacotron_tf.formats.voice_folder import BUNDLED, ready_voices
from tacotron_tf.serving.limits import Access, Limits
from tacotron_tf.serving.openai_speech import OpenAIReply, OpenAIRequest, listed_voices
from tacotron_tf.serving.replies import REPLY_HEADERS, Reply
from tacotron_tf.serving.requests import Refusal, SpeechRequest, read_request
from tacotron_tf.serving.service import Service, StandbyVoice, Voices
from tacotron_tf.serving.site import TRY_IT_PAGE, address_of, app_with_page, bind, http_server
from tacotron_tf.voice.options import LIMITS
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

# The page has to load before it can ask for the key, and health probes carry none.
# Nor does Open WebUI, when it lists the voices.
_OPEN_PATHS = re.compile(r"/|/health|/page/.*|/v1/audio/(voices|models)")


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
            logger.info("Wyoming is on tcp://%s", address_of(wyoming))
            if access.api_key and not access.wyoming_clients:
                logger.warning(
                    "Wyoming has no API keys, so it refuses every client until you give their "
                    "addresses with --wyoming_allow."
                )
        logger.info("Serving %s on http://%s", ", ".join(voices), address_of(http))
        server.run([http])


def make_server(
    voices: Voices,
    limits: Limits,
    access: Access | None = None,
    text_format: str | None = None,
    wyoming: socket.socket | None = None,
) -> uvicorn.Server:
    """While it runs, it also answers Wyoming's clients on that socket."""
    access, service, lifespan = access or Access(), Service(voices, limits, text_format), None
    if wyoming:
        from tacotron_tf.serving.wyoming_server import listening

        lifespan = functools.partial(listening, service, access, wyoming)
    app: ASGIApp = _with_routes(app_with_page(TRY_IT_PAGE, lifespan=lifespan), service)
    if access.api_key is not None:
        app = functools.partial(_check_key, app, access.api_key)
    if access.cors_origins:  # Outermost, since a browser's preflight request has no key.
        app = CORSMiddleware(
            app,
            allow_origins=[origin.rstrip("/").lower() for origin in access.cors_origins],
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=[*REPLY_HEADERS, "Retry-After"],
        )
    return http_server(app, limits)


def _with_routes(app: FastAPI, service: Service) -> FastAPI:
    voices, limits = service.voices, service.limits
    model = {"object": "model", "created": 0, "owned_by": "tacotron_tf"}  # As OpenAI describes one.

    @app.api_route("/synthesize", methods=["GET", "POST"])
    async def synthesize(http: Request) -> Response:
        return Reply(service, await read_request(http, SpeechRequest, limits))

    @app.get("/voices")
    async def list_voices() -> dict[str, Any]:
        return {"voices": [_describe(*each) for each in voices.items()]}

    @app.get("/health")
    async def health() -> dict[str, Any]:
        facts = {"limits": to_dict(limits) | LIMITS, "text_format": service.text_format}
        return {"status": "ok", "requests": service.requests, **facts}

    @app.post("/v1/audio/speech")
    async def speech(http: Request) -> Response:
        return OpenAIReply(service, await read_request(http, OpenAIRequest, limits))

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": name, **model} for name in voices]}

    @app.get("/v1/models/{name}")
    async def describe_model(name: str) -> dict[str, Any]:
        if name not in voices:
            raise Refusal(404, f"There is no model '{name}'. /v1/models lists them.")
        return {"id": name, **model}

    # These two are Open WebUI's additions to OpenAI's API.
    @app.get("/v1/audio/models")
    async def list_audio_models() -> dict[str, Any]:
        return {"models": [{"id": name, "name": name} for name in voices]}

    @app.get("/v1/audio/voices")
    async def list_audio_voices() -> dict[str, Any]:
        return {"voices": listed_voices(voices)}

    return app


def _describe(name: str, voice: Voice | StandbyVoice) -> dict[str, Any]:
    facts = ("language", "sample_rate", "speakers", "controls", "credit")
    details = {speaker: each._asdict() for speaker, each in voice.speaker_details.items()}
    return {"name": name, **{f: getattr(voice, f) for f in facts}, "speaker_details": details}


async def _check_key(app: ASGIApp, key: str, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http" and not _OPEN_PATHS.fullmatch(scope["path"]):
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.encode(), key.encode()):
            message = "The API key is missing or wrong. Send 'Authorization: Bearer KEY'."
            app = Refusal(401, message).response()
    await app(scope, receive, send)


def all_ready_voices(load: Callable[[str | None], Voice]) -> Voices:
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
