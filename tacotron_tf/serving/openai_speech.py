"""OpenAI's `POST /v1/audio/speech`, in this server's terms."""

import base64
import json
from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel, Field

from tacotron_tf.errors import suggest
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.requests import SpeechRequest
from tacotron_tf.voice.voice import Voice

SAMPLE_RATE = 24_000  # Clients assume it for pcm, which has no header.
# Programs have these names built in, so each stands for the default speaker.
STOCK_VOICES = (
    *("alloy", "ash", "ballad", "cedar", "coral", "echo", "fable"),
    *("marin", "nova", "onyx", "sage", "shimmer", "verse"),
)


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

    def translate(self, voices: Mapping[str, Voice]) -> SpeechRequest:
        """`model` may name one of `voices`. `voice` may name one too, or a speaker."""
        name = self.voice if isinstance(self.voice, str) else self.voice.id
        candidates = {self.model: voices[self.model]} if self.model in voices else voices
        choices: dict[str, tuple[str, str | None]] = {}
        for key, voice in reversed(list(candidates.items())):  # The first voice has the last word.
            choices |= {speaker: (key, speaker) for speaker in voice.speakers}
            choices.setdefault(key, (key, None))
        if name not in choices and name not in STOCK_VOICES:
            raise Refusal(400, f"There is no voice or speaker '{name}'. {suggest(name, choices)}")
        chosen, speaker = choices.get(name, (next(iter(candidates)), None))
        return SpeechRequest(
            text=self.input,
            voice=chosen,
            speaker=speaker,
            pace=self.speed,
            format=self.response_format,
            sample_rate=SAMPLE_RATE,
            stream=self.response_format == "pcm",
        )


def as_events(parts: Iterator[bytes]) -> Iterator[bytes]:
    """The body as server-sent events, for `stream_format="sse"`."""
    for part in parts:
        audio = base64.b64encode(part).decode()
        yield _event(type="speech.audio.delta", audio=audio) if part else b""
    yield _event(type="speech.audio.done")


def _event(**fields: str) -> bytes:
    return f"data: {json.dumps(fields)}\n\n".encode()
