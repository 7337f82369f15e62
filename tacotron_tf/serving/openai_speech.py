"""OpenAI's speech API, in this server's terms."""

import base64
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from tacotron_tf.errors import suggest
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.replies import Reply
from tacotron_tf.serving.requests import SpeechRequest
from tacotron_tf.voice.voice import Voice

SAMPLE_RATE = 24_000  # Clients assume it for pcm, which has no header.
# Programs have these names built in, so each stands for the default speaker.
STOCK_VOICES = (
    *("alloy", "ash", "ballad", "cedar", "coral", "echo", "fable"),
    *("marin", "nova", "onyx", "sage", "shimmer", "verse", "default", ""),
)


class _Choice(NamedTuple):
    voice: str
    speaker: str | None


class _CustomVoice(BaseModel):
    id: str


class OpenAIRequest(BaseModel):
    """Other fields, such as `instructions`, are ignored."""

    input: str
    model: str = ""
    voice: str | _CustomVoice = "alloy"
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: float = Field(1.0, ge=0.25, le=4.0)
    stream_format: Literal["audio", "sse"] = "audio"
    text_format: str | None = None  # Ours, for a client's `extra_body`.

    def translate(self, voices: Mapping[str, Voice]) -> SpeechRequest:
        """`model` may name one of `voices`. `voice` may name one too, or a speaker."""
        name = self.voice if isinstance(self.voice, str) else self.voice.id
        default = self.model if self.model in voices else next(iter(voices))
        choices = _choices({default: voices[default], **voices})
        if name not in choices and name not in STOCK_VOICES:
            remedy = suggest(name, voice_names(voices))
            raise Refusal(400, f"There is no voice or speaker '{name}'. {remedy}")
        choice = choices.get(name, _Choice(default, None))
        return SpeechRequest(
            text=self.input,
            voice=choice.voice,
            speaker=choice.speaker,
            text_format=self.text_format,
            pace=self.speed,
            format=self.response_format,
            sample_rate=SAMPLE_RATE,
            stream=self.response_format == "pcm",
        )


def model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "tacotron_tf"}


def voice_names(voices: Mapping[str, Voice]) -> list[str]:
    """For each speaker, a value of `voice` that picks them whatever the `model`."""
    if len(voices) == 1:
        ((name, voice),) = voices.items()
        return list(voice.speakers) if len(voice.speakers) > 1 else [name]
    names = []
    for name, voice in voices.items():
        has_several = len(voice.speakers) > 1
        names += [f"{name}/{speaker}" for speaker in voice.speakers] if has_several else [name]
    return names


def _choices(voices: Mapping[str, Voice]) -> dict[str, _Choice]:
    """What each value of `voice` means. An earlier voice wins a name that several have."""
    choices: dict[str, _Choice] = {}
    for name, voice in voices.items():
        for speaker in voice.speakers:
            choices.setdefault(speaker, _Choice(name, speaker))
            choices.setdefault(f"{name}/{speaker}", _Choice(name, speaker))
        choices.setdefault(name, _Choice(name, None))
    return choices


def events(reply: Reply) -> Iterator[bytes]:
    """The body as server-sent events, for `stream_format="sse"`."""
    for part in reply.parts():
        audio = base64.b64encode(part).decode()
        yield _event(type="speech.audio.delta", audio=audio) if part else b""
    usage = {
        "input_tokens": reply.symbols,
        "output_tokens": reply.frames,
        "total_tokens": reply.symbols + reply.frames,
    }
    yield _event(type="speech.audio.done", usage=usage)


def _event(**fields: Any) -> bytes:
    return f"data: {json.dumps(fields)}\n\n".encode()
