"""OpenAI's speech API, in this server's terms."""

import base64
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field

from tacotron_tf.errors import suggest
from tacotron_tf.serving.catalogue import STOCK_VOICES, Catalogue
from tacotron_tf.serving.replies import Reply
from tacotron_tf.serving.requests import Refusal, SpeechRequest

SAMPLE_RATE = 24_000  # Clients assume it for pcm, which has no header.
_STREAMED = ("mp3", "opus", "pcm")  # A streamed WAV file would not say how long it is.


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
    # Ours, for a client's `extra_body`.
    text_format: str | None = None
    language: str | None = None

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.id

    def translate(self, catalogue: Catalogue) -> SpeechRequest:
        """`model` may name a voice. `voice` may name a speaker, a voice, or VOICE/SPEAKER."""
        name, voices = self.voice_name, catalogue.voices
        voice, speaker = self.model if self.model in voices else None, None
        if owners := [each for each in voices if voices[each].has_speaker(name)]:
            voice, speaker = voice if voice in owners else None, name
        elif name.partition("/")[0] in voices:
            voice = name
        elif name not in STOCK_VOICES:
            remedy = suggest(name, [each["id"] for each in listed_voices(catalogue)])
            raise Refusal(400, f"There is no voice or speaker '{name}'. {remedy}")
        return SpeechRequest(
            text=self.input,
            voice=voice,
            speaker=speaker,
            language=self.language,
            text_format=self.text_format,
            pace=self.speed,
            format=self.response_format,
            sample_rate=SAMPLE_RATE,
            stream=self.response_format in _STREAMED,
        )


def model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "tacotron_tf"}


def listed_voices(catalogue: Catalogue) -> list[dict[str, str]]:
    """Each speaker, described, with the shortest id that picks them whatever the `model`."""
    owners = Counter(speaker for voice in catalogue.voices.values() for speaker in voice.speakers)
    listed = []
    for name, voice in catalogue.voices.items():
        for speaker, about in voice.speaker_details.items():
            own_id = speaker if owners[speaker] == 1 else f"{name}/{speaker}"
            own_id = own_id if len(voice.speakers) > 1 else name
            listed.append({"id": own_id, "name": f"{own_id} ({voice.language}, {about.summary})"})
    return listed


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
