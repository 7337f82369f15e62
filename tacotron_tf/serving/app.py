"""The routes."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles

from tacotron_tf.errors import TacotronError, suggest
from tacotron_tf.serving.gate import Gate, StreamCut
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.openai_speech import OpenAIRequest, as_events
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.replies import Reply
from tacotron_tf.serving.requests import SpeechRequest, read_request
from tacotron_tf.voice.options import LIMITS
from tacotron_tf.voice.voice import Voice

_PAGE = Path(__file__).with_name("page")
_SYNTHESIZE, _OPENAI_SPEECH = "/synthesize", "/v1/audio/speech"


def create_app(voices: Mapping[str, Voice], limits: Limits) -> Gate:
    """An ASGI application. The first of `voices` is the default."""
    app = FastAPI(openapi_url=None)
    gate = Gate(app, limits, paths=(_SYNTHESIZE, _OPENAI_SPEECH))
    workers = ThreadPoolExecutor(limits.workers, thread_name_prefix="speak")

    def reply_to(request: SpeechRequest) -> Reply:
        name = next(iter(voices)) if request.voice is None else request.voice
        if name not in voices:
            raise Refusal(400, f"There is no voice '{name}'. {suggest(name, voices)}")
        return Reply(voices[name], request, limits)

    async def respond(
        reply: Reply, parts: Iterator[bytes], media_type: str, stream: bool
    ) -> Response:
        body = _in_turns(parts, workers)
        first = await anext(body, b"")  # Mistakes show here, while a status can still be sent.
        if not stream:
            return Response(first, media_type=media_type, headers=reply.headers)
        return StreamingResponse(_chain(first, body), media_type=media_type, headers=reply.headers)

    @app.api_route(_SYNTHESIZE, methods=["GET", "POST"])
    async def synthesize(http: Request) -> Response:
        request = await read_request(http, SpeechRequest)
        reply = reply_to(request)
        return await respond(reply, reply.parts(), reply.media_type, request.stream)

    @app.post(_OPENAI_SPEECH)
    async def openai_speech(http: Request) -> Response:
        original = await read_request(http, OpenAIRequest)
        request = original.translate(voices)
        reply = reply_to(request)
        if original.stream_format == "sse":
            return await respond(reply, as_events(reply.parts()), "text/event-stream", True)
        return await respond(reply, reply.parts(), reply.media_type, request.stream)

    @app.get("/voices")
    async def list_voices() -> dict[str, Any]:
        facts = ("language", "sample_rate", "speakers", "controls", "credit")
        return {
            "voices": [
                {"name": name} | {fact: getattr(voice, fact) for fact in facts}
                for name, voice in voices.items()
            ]
        }

    @app.get("/health")
    async def health() -> dict[str, Any]:
        stated = dataclasses.asdict(limits) | LIMITS
        return {"status": "ok", "requests": gate.requests, "limits": stated}

    @app.get("/")
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    @app.exception_handler(Refusal)
    @app.exception_handler(TacotronError)
    async def refuse(_: Request, error: Exception) -> Response:
        return (error if isinstance(error, Refusal) else Refusal(400, str(error))).response()

    app.mount("/page", StaticFiles(directory=_PAGE))
    return gate


async def _in_turns(parts: Iterator[bytes], workers: ThreadPoolExecutor) -> AsyncIterator[bytes]:
    """Each step queues anew, so a short request never waits for the whole of a long one."""
    loop = asyncio.get_running_loop()
    while (part := await loop.run_in_executor(workers, next, parts, None)) is not None:
        if part:
            yield part


async def _chain(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first
    try:
        async for part in rest:
            yield part
    except (Refusal, TacotronError) as error:
        raise StreamCut(str(error)) from None
