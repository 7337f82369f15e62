"""What a request may hold, in a query, a form, JSON or a plain body, and how one is refused."""

import asyncio
import base64
import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect, Request

from tacotron_tf.errors import TextError, suggest
from tacotron_tf.serving.limits import Limits
from tacotron_tf.text.documents.formats import FILE_FORMATS

Model = TypeVar("Model", bound=BaseModel)

_REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
# Content types whose body is the text itself, with the fields that they imply.
_TEXT_BODIES: dict[str, dict[str, Any]] = {
    "text/plain": {},
    "text/markdown": {"text_format": "markdown"},
    "text/html": {"text_format": "html"},
    "application/ssml+xml": {"ssml": True},
    "application/x-subrip": {"text_format": "srt"},
    "text/vtt": {"text_format": "vtt"},
}
_FILE_BODIES = {media_type: name for name, media_type in FILE_FORMATS.items()}
# JSON can hold half of a surrogate pair, as when a program cuts its text inside an emoji.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message.encode(errors="backslashreplace").decode())  # It may quote input.
        self.status = status

    def response(self) -> JSONResponse:
        """In the shape that OpenAI's clients read."""
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        error = {"message": str(self), "type": kind}
        return JSONResponse({"error": error}, self.status, _REFUSAL_HEADERS.get(self.status))


def loggable(error: Exception) -> str:
    """The cause, without the words to be spoken, which an error in a text may quote."""
    return "The text or its markup cannot be read." if isinstance(error, TextError) else str(error)


def _at_commas(value: object) -> object:
    """Queries and forms have no lists."""
    return value.split(",") if isinstance(value, str) else value


class SpeechRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str
    voice: str | None = None
    language: str | None = None
    format: Literal["wav", "flac", "mp3", "ogg", "opus", "aac", "pcm", "json", "srt", "vtt"] = "wav"
    sample_rate: int | None = Field(None, ge=8000, le=48000)
    stream: bool = False
    spectrogram: bool = False

    # `Voice.synthesize` takes these, and checks their ranges. There is no `reference`: it is a
    # path, and a client must not name the server's files.
    speaker: str | None = None
    dialogue_speaker: str | None = None
    style_weights: Annotated[list[float], BeforeValidator(_at_commas)] | None = None
    pace: float = 1.0
    pitch_shift: float = 0.0
    pitch_flatten: bool = False
    pitch_invert: bool = False
    pitch_amplify: float = 1.0
    variation: float = 0.0
    volume: float = 0.0
    seed: int = 0
    ssml: bool | None = None
    strict: bool = False
    text_format: str | None = None  # For a file such as an EPUB, `text` is in base64.


async def read_body(request: Request, max_bytes: int, seconds: float, remedy: str) -> bytes:
    """Refuses a body as soon as it is known to be too large, or when it has taken too long."""
    too_large = Refusal(413, f"The request is too large. {remedy}")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, "The request's body did not arrive in time.") from None
    except ClientDisconnect:
        raise Refusal(400, "The upload broke off.") from None
    return bytes(body)


async def read_request(request: Request, model: type[Model], limits: Limits) -> Model:
    """Fields in the body win over those in the query."""
    remedy = f"Send up to {limits.max_characters} characters."
    body = await read_body(request, limits.max_body_bytes, limits.idle_seconds, remedy)
    content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        fields = _form(request.scope["query_string"].decode()) | _body_fields(body, content_type)
    except UnicodeDecodeError:
        raise Refusal(400, "The request is not valid UTF-8.") from None
    return validate(fields, model)


def validate(fields: Mapping[str, Any], model: type[Model]) -> Model:
    mended = {
        name: _LONE_SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value
        for name, value in fields.items()
    }
    try:
        return model.model_validate(mended)
    except ValidationError as error:
        raise Refusal(400, _explain(error.errors()[0], model)) from None


def _form(encoded: str) -> dict[str, Any]:
    return dict(parse_qsl(encoded, keep_blank_values=True, errors="strict"))


def _body_fields(content: bytes, content_type: str) -> dict[str, Any]:
    if content_type in _FILE_BODIES:
        text = base64.b64encode(content).decode()
        return {"text": text, "text_format": _FILE_BODIES[content_type]}
    if not (body := content.decode("utf-8-sig")):
        return {}
    if content_type in _TEXT_BODIES:
        return {"text": body, **_TEXT_BODIES[content_type]}
    # `curl -d '{...}'` calls its JSON a form.
    if content_type == "application/x-www-form-urlencoded" and not body.startswith("{"):
        return _form(body)
    if content_type not in ("application/json", "application/x-www-form-urlencoded", ""):
        raise Refusal(415, f"Send JSON, a URL-encoded form, or one of {', '.join(_TEXT_BODIES)}.")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal(400, "The body must be a JSON object with named fields.")
    return fields


def _explain(error: Mapping[str, Any], model: type[BaseModel]) -> str:
    name = str(error["loc"][0]) if error["loc"] else "request"
    if error["type"] == "extra_forbidden":
        return f"Unknown field '{name}'. {suggest(name, model.model_fields)}"
    if error["type"] == "missing":
        return f"The field '{name}' is missing."
    return f"{name}: {error['msg']}."
