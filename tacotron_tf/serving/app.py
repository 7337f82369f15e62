"""The HTTP routes."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator, Iterator
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Lifespan

from tacotron_tf.errors import TacotronError
from tacotron_tf.serving import openai_speech
from tacotron_tf.serving.catalogue import StandbyVoice
from tacotron_tf.serving.gate import Gate, StreamCut
from tacotron_tf.serving.refusal import Refusal, loggable
from tacotron_tf.serving.replies import Reply
from tacotron_tf.serving.requests import SpeechRequest, read_request
from tacotron_tf.serving.service import Service
from tacotron_tf.serving.site import TRY_IT_PAGE, app_with_page
from tacotron_tf.voice.options import LIMITS
from tacotron_tf.voice.voice import Voice

_SYNTHESIZE, _OPENAI_SPEECH = "/synthesize", "/v1/audio/speech"


def create_app(service: Service, lifespan: Lifespan[Any] | None = None) -> ASGIApp:
    app = app_with_page(TRY_IT_PAGE, lifespan=lifespan)
    app.include_router(_own_routes(service))
    app.include_router(_openai_routes(service))
    return Gate(app, service, paths=(_SYNTHESIZE, _OPENAI_SPEECH))


def _own_routes(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.api_route(_SYNTHESIZE, methods=["GET", "POST"])
    async def synthesize(http: Request) -> Response:
        reply = Reply(service, await read_request(http, SpeechRequest))
        return await _respond(service, reply)

    @routes.get("/voices")
    async def list_voices() -> dict[str, Any]:
        return {"voices": [_describe(*each) for each in service.catalogue.voices.items()]}

    @routes.get("/health")
    async def health() -> dict[str, Any]:
        limits = dataclasses.asdict(service.limits) | LIMITS
        facts = {"requests": service.requests, "limits": limits, "text_format": service.text_format}
        return {"status": "ok", **facts}

    return routes


def _describe(name: str, voice: Voice | StandbyVoice) -> dict[str, Any]:
    facts = ("language", "sample_rate", "speakers", "controls", "credit")
    details = {speaker: each._asdict() for speaker, each in voice.speaker_details.items()}
    return {"name": name, **{f: getattr(voice, f) for f in facts}, "speaker_details": details}


def _openai_routes(service: Service) -> APIRouter:
    routes, voices = APIRouter(), service.catalogue.voices

    @routes.post(_OPENAI_SPEECH)
    async def speech(http: Request) -> Response:
        request = await read_request(http, openai_speech.OpenAIRequest)
        reply = Reply(service, request.translate(service.catalogue), request.voice_name)
        if request.stream_format == "sse":
            return await _respond_with_events(service, reply)
        return await _respond(service, reply)

    @routes.get("/v1/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": [openai_speech.model(name) for name in voices]}

    @routes.get("/v1/models/{name}")
    async def describe_model(name: str) -> dict[str, Any]:
        if name not in voices:
            raise Refusal(404, f"There is no model '{name}'. /v1/models lists them.")
        return openai_speech.model(name)

    # These two are Open WebUI's additions to the API.
    @routes.get("/v1/audio/models")
    async def list_audio_models() -> dict[str, Any]:
        return {"models": [{"id": name, "name": name} for name in voices]}

    @routes.get("/v1/audio/voices")
    async def list_audio_voices() -> dict[str, Any]:
        return {"voices": openai_speech.listed_voices(service.catalogue)}

    return routes


async def _respond(service: Service, reply: Reply) -> Response:
    first, rest = await _begin(service, reply, reply.parts())
    if len(first) == reply.size:
        return Response(first, headers=reply.headers, media_type=reply.media_type)
    size = {} if reply.size is None else {"Content-Length": str(reply.size)}
    headers = reply.headers | size
    return StreamingResponse(_chain(first, rest), headers=headers, media_type=reply.media_type)


async def _respond_with_events(service: Service, reply: Reply) -> Response:
    body = _chain(*await _begin(service, reply, openai_speech.events(reply)))
    return StreamingResponse(body, headers=reply.headers, media_type="text/event-stream")


async def _begin(
    service: Service, reply: Reply, parts: Iterator[bytes]
) -> tuple[bytes, AsyncIterator[bytes]]:
    """The first part and the rest. Mistakes show here, while a status can still be sent."""
    body = service.in_turns(parts, reply.remarks)
    try:
        return await anext(body, b""), body
    except asyncio.CancelledError:
        reply.abandoned.set()
        raise


async def _chain(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first
    try:
        async for part in rest:
            yield part
    except (Refusal, TacotronError) as error:
        raise StreamCut(loggable(error)) from None
