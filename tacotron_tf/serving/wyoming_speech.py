"""One synthesis for a Wyoming client: text in, whole or in pieces, and 16-bit samples out."""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel

from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.replies import WORDLESS_SECONDS
from tacotron_tf.serving.service import Service
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.sentence_buffer import Segment
from tacotron_tf.voice.voice import Voice

SAMPLE_BYTES = 2


class _VoiceChoice(BaseModel):
    name: str | None = None
    language: str | None = None
    speaker: str | None = None


class WyomingRequest(BaseModel):
    """The data of a synthesize event, or of a stream's start or chunk."""

    text: str = ""
    voice: _VoiceChoice | None = None
    text_format: Literal["text", "ssml"] | None = None


class WyomingSpeech:
    """Its methods do their work step by step, as their results are taken."""

    def __init__(self, service: Service, request: WyomingRequest) -> None:
        choice = request.voice or _VoiceChoice()
        self._voice, self._service = _choose(service, choice), service
        self._options: dict[str, Any] = {
            "speaker": choice.speaker or None,
            "text_format": service.text_format,
        }
        if request.text_format:
            self._options["ssml"] = request.text_format == "ssml"
        self._buffer = self._voice.sentence_buffer(Options(**self._options))
        self._characters, self._seconds = 0, 0.0
        self.sample_rate = self._voice.sample_rate

    def add(self, text: str) -> Iterator[bytes]:
        """The sentences that this piece of text completes."""
        self._characters += len(text)
        self._service.check_characters(self._characters)
        for segment in self._buffer.add(text):
            yield from self._speak(segment)

    def finish(self, text: str = "") -> Iterator[bytes]:
        """All that is left, with this last piece of text."""
        self._service.check_characters(self._characters + len(text))
        yield from self._speak(self._buffer.finish(text))
        if not self._seconds:  # A player needs something to play, even for an emoji.
            yield bytes(SAMPLE_BYTES * round(WORDLESS_SECONDS * self.sample_rate))

    def _speak(self, segment: Segment) -> Iterator[bytes]:
        with contextlib.suppress(NothingToSay):
            for piece in self._voice.stream(segment, **self._options):
                self._seconds += piece.duration
                self._service.check_seconds(self._seconds)
                yield pcm16(piece.audio).tobytes()


def _choose(service: Service, choice: _VoiceChoice) -> Voice:
    if choice.name or not choice.language:
        return service.voice(choice.name or None)
    for voice in service.voices.values():
        if _without_region(voice.language) == _without_region(choice.language):
            return voice
    raise Refusal(400, f"No voice here speaks '{choice.language}'.")


def _without_region(language: str) -> str:
    return language.lower().replace("_", "-").partition("-")[0]
