"""OpenAI's speech API, in this server's terms."""

import base64
import functools
import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from tacotron_tf.errors import suggest
from tacotron_tf.serving.replies import WORDLESS_SECONDS, Reply
from tacotron_tf.serving.requests import Refusal, SpeechRequest
from tacotron_tf.serving.service import Service, Voices
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.speech import Speech
from tacotron_tf.voice.voice import Voice

SAMPLE_RATE = 24_000  # Clients assume it for pcm, which has no header.
_EVENTS = "text/event-stream"
_STREAMED = ("mp3", "opus", "pcm")  # A streamed WAV file would not say how long it is.

# OpenAI's names for voices, which programs have built in. Each has the sex that it is heard as, and
# a pitch in Hz that only says which are lower and which higher. The best known choose first.
_CHARACTERS = {
    "onyx": ("male", 90),
    "nova": ("female", 190),
    "echo": ("male", 115),
    "shimmer": ("female", 165),
    "fable": ("male", 135),
    "coral": ("female", 215),
    "ash": ("male", 105),
    "sage": ("female", 205),
    "ballad": ("male", 150),
    "marin": ("female", 195),
    "verse": ("male", 140),
    "cedar": ("male", 125),
}
_DEFAULTS = ("alloy", "default", "")
STOCK_VOICES = (*_DEFAULTS, *_CHARACTERS)

_LOWEST_FEMALE_HZ = 160  # For speakers whose sex is not known.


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


class OpenAIReply(Reply):
    """`model` may name a voice. `voice` may name a speaker, a voice, or VOICE/SPEAKER."""

    def __init__(self, service: Service, asked: OpenAIRequest) -> None:
        name = self._called = asked.voice if isinstance(asked.voice, str) else asked.voice.id
        voices = service.voices
        voice, speaker = asked.model if asked.model in voices else None, None
        if owners := [each for each in voices if voices[each].has_speaker(name)]:
            voice, speaker = voice if voice in owners else None, name
        elif name.partition("/")[0] in voices:
            voice = name
        elif name not in STOCK_VOICES:
            remedy = suggest(name, [each["id"] for each in listed_voices(voices)])
            raise Refusal(400, f"There is no voice or speaker '{name}'. {remedy}")
        request = SpeechRequest(
            text=asked.input,
            voice=voice,
            speaker=speaker,
            language=asked.language,
            text_format=asked.text_format,
            pace=asked.speed,
            format=asked.response_format,
            sample_rate=SAMPLE_RATE,
            stream=asked.response_format in _STREAMED,
        )
        super().__init__(service, request)
        if asked.stream_format == "sse":
            self.media_type = _EVENTS

    def _speech(self) -> Iterator[Speech]:
        """Chat programs send an answer in pieces and give up at an error, so "---" is a silence."""
        if self._called in STOCK_VOICES and not self._options["speaker"]:
            self._options["speaker"] = stock_speakers(self._voice)[self._called]
        try:
            yield from super()._speech()
        except NothingToSay as error:
            if not self._request.text.strip():
                raise
            self._remarks.dropped += error.dropped
            rate = self._voice.sample_rate
            silence = np.zeros(round(WORDLESS_SECONDS * rate), np.float32)
            yield Speech(silence, rate, (), np.zeros((0, 0)), (), dropped=tuple(error.dropped))

    def _parts(self) -> Iterator[bytes]:
        return self._events() if self.media_type == _EVENTS else super()._parts()

    def _events(self) -> Iterator[bytes]:
        for part in super()._parts():
            self._size = None  # The events are longer than the audio.
            audio = base64.b64encode(part).decode()
            yield _event(type="speech.audio.delta", audio=audio) if part else b""
        read, made = self._facts.symbols, self._facts.frames
        usage = {"input_tokens": read, "output_tokens": made, "total_tokens": read + made}
        yield _event(type="speech.audio.done", usage=usage)


def _event(**fields: Any) -> bytes:
    return f"data: {json.dumps(fields)}\n\n".encode()


def listed_voices(voices: Voices) -> list[dict[str, str]]:
    """Each speaker, described, with the shortest id that picks them whatever the `model`."""
    owners = Counter(speaker for voice in voices.values() for speaker in voice.speakers)
    listed = []
    for name, voice in voices.items():
        for speaker, about in voice.speaker_details.items():
            own_id = speaker if owners[speaker] == 1 else f"{name}/{speaker}"
            own_id = own_id if len(voice.speakers) > 1 else name
            listed.append({"id": own_id, "name": f"{own_id} ({voice.language}, {about.summary})"})
    return listed


@functools.lru_cache
def stock_speakers(voice: Voice) -> dict[str, str]:
    """For each stock voice, the nearest in pitch of the best free speakers of its sex."""
    details = voice.speaker_details
    sexes = {
        speaker: each.sex or ("female" if each.pitch_hz >= _LOWEST_FEMALE_HZ else "male")
        for speaker, each in details.items()
    }
    chosen = dict.fromkeys(_DEFAULTS, voice.speakers[0])
    for name, (sex, pitch_hz) in _CHARACTERS.items():
        fitting = [speaker for speaker in details if sexes[speaker] == sex] or list(details)
        free = [speaker for speaker in fitting if speaker not in chosen.values()]
        waiting = [
            other for other, (s, _) in _CHARACTERS.items() if s == sex and other not in chosen
        ]
        distances = {
            speaker: abs(math.log(max(details[speaker].pitch_hz, 1) / pitch_hz))
            for speaker in free[: len(waiting)] or fitting
        }
        chosen[name] = min(distances, key=distances.__getitem__)
    return chosen
