"""The HTTP routes, and the gate before those that speak."""

import asyncio
import dataclasses
import functools
import logging
from collections.abc import AsyncIterator, Awaitable
from typing import Any

from fastapi import Request
from fastapi.responses import Response, StreamingResponse
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Lifespan, Message, Receive, Scope, Send

from tacotron_tf.errors import TacotronError
from tacotron_tf.serving import openai_speech
from tacotron_tf.serving.catalogue import StandbyVoice
from tacotron_tf.serving.replies import Reply
from tacotron_tf.serving.requests import Refusal, SpeechRequest, loggable, read_body, read_request
from tacotron_tf.serving.service import Service
from tacotron_tf.serving.site import TRY_IT_PAGE, app_with_page
from tacotron_tf.voice.options import LIMITS
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

_SYNTHESIZE, _OPENAI_SPEECH = "/synthesize", "/v1/audio/speech"


class _StreamCut(Exception):
    """Too late for a status. The connection closes unfinished, which clients report as an error."""


def create_app(service: Service, lifespan: Lifespan[Any] | None = None) -> ASGIApp:
    app, voices = app_with_page(TRY_IT_PAGE, lifespan=lifespan), service.catalogue.voices

    @app.api_route(_SYNTHESIZE, methods=["GET", "POST"])
    async def synthesize(http: Request) -> Response:
        return await _respond(service, Reply(service, await read_request(http, SpeechRequest)))

    @app.get("/voices")
    async def list_voices() -> dict[str, Any]:
        return {"voices": [_describe(*each) for each in voices.items()]}

    @app.get("/health")
    async def health() -> dict[str, Any]:
        limits = dataclasses.asdict(service.limits) | LIMITS
        facts = {"requests": service.requests, "limits": limits, "text_format": service.text_format}
        return {"status": "ok", **facts}

    @app.post(_OPENAI_SPEECH)
    async def speech(http: Request) -> Response:
        request = await read_request(http, openai_speech.OpenAIRequest)
        reply = Reply(service, request.translate(service.catalogue), request.voice_name)
        return await _respond(service, reply, as_events=request.stream_format == "sse")

    @app.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [openai_speech.model(name) for name in voices]}

    @app.get("/v1/models/{name}")
    async def describe_model(name: str) -> dict[str, Any]:
        if name not in voices:
            raise Refusal(404, f"There is no model '{name}'. /v1/models lists them.")
        return openai_speech.model(name)

    # These two are Open WebUI's additions to OpenAI's API.
    @app.get("/v1/audio/models")
    async def list_audio_models() -> dict[str, Any]:
        return {"models": [{"id": name, "name": name} for name in voices]}

    @app.get("/v1/audio/voices")
    async def list_audio_voices() -> dict[str, Any]:
        return {"voices": openai_speech.listed_voices(service.catalogue)}

    return functools.partial(_gate, app, service)


def _describe(name: str, voice: Voice | StandbyVoice) -> dict[str, Any]:
    facts = ("language", "sample_rate", "speakers", "controls", "credit")
    details = {speaker: each._asdict() for speaker, each in voice.speaker_details.items()}
    return {"name": name, **{f: getattr(voice, f) for f in facts}, "speaker_details": details}


async def _respond(service: Service, reply: Reply, as_events: bool = False) -> Response:
    parts = openai_speech.events(reply) if as_events else reply.parts()
    rest = service.in_turns(parts, reply.remarks)
    try:
        first = await anext(rest, b"")  # Mistakes show here, while a status can still be sent.
    except asyncio.CancelledError:
        reply.abandoned.set()
        raise

    async def body() -> AsyncIterator[bytes]:
        yield first
        try:
            async for part in rest:
                yield part
        except (Refusal, TacotronError) as error:
            raise _StreamCut(loggable(error)) from None

    if as_events:
        return StreamingResponse(body(), headers=reply.headers, media_type="text/event-stream")
    if len(first) == reply.size:
        return Response(first, headers=reply.headers, media_type=reply.media_type)
    size = {} if reply.size is None else {"Content-Length": str(reply.size)}
    return StreamingResponse(body(), headers=reply.headers | size, media_type=reply.media_type)


async def _gate(app: ASGIApp, service: Service, scope: Scope, receive: Receive, send: Send) -> None:
    """Lets a bounded number of requests for speech in. Others, such as /health, pass freely."""
    if scope["type"] != "http" or scope["path"] not in (_SYNTHESIZE, _OPENAI_SPEECH):
        return await app(scope, receive, send)
    limits, request = service.limits, Request(scope, receive)
    remedy = f"Send up to {limits.max_characters} characters."
    inbox: asyncio.Queue[Message] = asyncio.Queue()
    try:
        body = await read_body(request, limits.max_body_bytes, limits.idle_seconds, remedy)
        inbox.put_nowait({"type": "http.request", "body": body})
        with service.admit():
            # With the body read, the only message left to come is that the client has gone.
            await _work_until(app(scope, inbox.get, send), receive())
    except ClientDisconnect:
        return
    except _StreamCut as cut:
        logger.warning("Cut a stream short. %s", cut)
    except Refusal as refusal:
        await refusal.response()(scope, receive, send)


async def _work_until(answering: Awaitable[None], leaving: Awaitable[Message]) -> None:
    work, departure = asyncio.ensure_future(answering), asyncio.ensure_future(leaving)
    try:
        await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
        if work.done():
            work.result()
    finally:
        work.cancel()
        departure.cancel()
        await asyncio.wait([work])  # It keeps its place until it has been told to stop.
