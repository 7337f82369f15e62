"""One synthesis for a Wyoming client: text in, whole or in pieces, and 16-bit samples out."""

import contextlib
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel

from tacotron_tf.audio.io.encoding import pcm16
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
        self._service, self._wanted = service, request.voice or _VoiceChoice()
        self._options: dict[str, Any] = {"text_format": service.text_format}
        if request.text_format:
            self._options["ssml"] = request.text_format == "ssml"
        self._text, self._seconds = "", 0.0
        self._voice: Voice | None = None
        self._is_settled = False  # Until the first sentence, the text may yet change the voice.

    @property
    def sample_rate(self) -> int:
        assert self._voice
        return self._voice.sample_rate

    def add(self, text: str, is_last: bool = False) -> Iterator[bytes]:
        """The sentences that this piece of text completes, or after the last all that is left."""
        self._text += text
        self._service.check_characters(len(self._text))
        if not self._voice:
            self._choose_voice()
        segments = self._cut(text, is_last)
        if segments and not self._is_settled:
            self._is_settled = True
            segments = self._cut(self._text, is_last) if self._choose_voice() else segments
        for segment in segments:
            yield from self._speak(segment)
        if is_last and not self._seconds:  # A player needs something to play, even for an emoji.
            yield bytes(SAMPLE_BYTES * round(WORDLESS_SECONDS * self.sample_rate))

    def _cut(self, text: str, is_last: bool) -> list[Segment]:
        return [self._buffer.finish(text)] if is_last else list(self._buffer.add(text))

    def _choose_voice(self) -> bool:
        """Returns whether it is another than before, which has had none of the text."""
        wanted, catalogue = self._wanted, self._service.catalogue
        language = None if wanted.name else wanted.language
        name, speaker = catalogue.choose(wanted.name, wanted.speaker, language, self._text)
        if (voice := catalogue.load(name)) is self._voice:
            return False
        self._voice, self._options["speaker"] = voice, speaker
        self._buffer = voice.sentence_buffer(Options(**self._options))
        return True

    def _speak(self, segment: Segment) -> Iterator[bytes]:
        assert self._voice
        with contextlib.suppress(NothingToSay):
            for piece in self._voice.stream(segment, **self._options):
                self._seconds += piece.duration
                self._service.check_seconds(self._seconds)
                yield pcm16(piece.audio).tobytes()
