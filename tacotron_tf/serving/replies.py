"""Turns a request into the parts of its reply. Each part is a short step of work."""

import base64
import contextlib
import dataclasses
import functools
import io
import json
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, cast
from urllib.parse import quote

import numpy as np

from tacotron_tf.audio.io.encoding import MEDIA_TYPES, encode, encode_into, encode_stream, resample
from tacotron_tf.serving import text_warnings
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.requests import SpeechRequest
from tacotron_tf.serving.service import Service
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.speech import Speech, WordTiming
from tacotron_tf.voice.subtitles import subtitles

STREAMING_FORMATS = ("wav", "pcm", "json")
REPLY_HEADERS = ("X-Sample-Rate", "X-Dropped-Characters", "X-Warnings", "X-Stopped")
WORDLESS_SECONDS = 0.2  # Of silence, for a client that cannot take a refusal.

_TEXT_TYPES = {"json": "application/json", "srt": "application/x-subrip", "vtt": "text/vtt"}
_OPTIONS = {field.name for field in dataclasses.fields(Options)}
_MEL_RANGE = (-10.0, 2.0)  # The log-mel values that a spectrogram's bytes 0 and 255 stand for.
_MAX_DROPPED, _MAX_WARNINGS = 50, 300  # Characters, since headers must stay short.
_BLOCK_BYTES = 3 << 18  # Whole samples, and whole groups of base64.
_SPOOL_BYTES = 4 << 20  # Longer audio waits in a temporary file, which has no name.


@dataclasses.dataclass
class _Facts:
    """All that a reply says of its speech, but for the sound."""

    samples: int = 0
    words: list[WordTiming] = dataclasses.field(default_factory=list)
    dropped: list[str] = dataclasses.field(default_factory=list)
    stopped: bool = True
    levels: list[np.ndarray] = dataclasses.field(default_factory=list)  # Each [frames, bands].

    def add(self, piece: Speech, with_spectrogram: bool) -> None:
        self.samples += len(piece.audio)
        self.words += piece.words
        self.dropped += piece.dropped
        self.stopped &= piece.stopped
        if with_spectrogram:
            self.levels.append(np.interp(piece.mel, _MEL_RANGE, (0, 255)).astype(np.uint8))


class Reply:
    """`parts()` yields the body. A whole reply yields b"" until all its speech is made.

    Args:
        service: Has the voices and the limits.
        request: What to say, and how.
        wordless_is_silent: Answer text such as "---" with a short silence, and not an error.
    """

    def __init__(
        self, service: Service, request: SpeechRequest, wordless_is_silent: bool = False
    ) -> None:
        self._voice, self._service = service.voice(request.voice), service
        self._options = request.model_dump(include=_OPTIONS)
        self._options["text_format"] = request.text_format or service.text_format
        if self._options["text_format"] != "epub":
            service.check_characters(len(request.text))
        if request.stream and request.format not in STREAMING_FORMATS:
            raise Refusal(400, f"{request.format} cannot stream. Use wav, pcm or json.")
        self._request, self._wordless_is_silent = request, wordless_is_silent
        self._rate = request.sample_rate or self._voice.sample_rate
        self._facts = _Facts()
        self._warnings: list[str] = []
        self.size: int | None = None  # Of a whole reply, in bytes, once its first part is out.
        self.symbols = self.frames = 0  # What the model has read and made so far.

    @property
    def media_type(self) -> str:
        if self._request.stream and self._request.format == "json":
            return "application/x-ndjson"
        return (MEDIA_TYPES | _TEXT_TYPES)[self._request.format]

    @property
    def headers(self) -> dict[str, str]:
        """Describes what has been spoken so far."""
        headers = {"X-Sample-Rate": str(self._rate)} if self._request.format == "pcm" else {}
        if dropped := " ".join(dict.fromkeys(self._facts.dropped))[:_MAX_DROPPED]:
            headers["X-Dropped-Characters"] = quote(dropped, errors="replace")
        if warnings := " ".join(self._warnings)[:_MAX_WARNINGS]:
            headers["X-Warnings"] = quote(warnings, errors="replace")
        return headers if self._facts.stopped else headers | {"X-Stopped": "false"}

    def parts(self) -> Iterator[bytes]:
        request = self._request
        if not request.stream:
            return self._whole()
        if request.format == "json":
            return self._json_lines()
        audio = self._resampled(piece.audio for piece in self._pieces())
        return encode_stream(audio, self._rate, request.format)

    def _pieces(self) -> Iterator[Speech]:
        speech = self._speech()
        while True:
            with text_warnings.collected_in(self._warnings):  # Each step may be on another thread.
                piece = next(speech, None)
            if piece is None:
                return
            self._facts.add(piece, self._request.spectrogram and not self._request.stream)
            self._service.check_seconds(self._facts.samples / self._voice.sample_rate)
            self.symbols += len(piece.symbols)
            self.frames += len(piece.mel)
            yield piece

    @functools.cached_property
    def _text(self) -> str | Document:
        options = Options(**self._options)
        if options.text_format != "epub":
            return options.parsed(self._request.text)
        try:
            book = cast(Document, options.parsed(base64.b64decode(self._request.text)))
        except ValueError:
            raise Refusal(400, "Send an EPUB in base64, or as application/epub+zip.") from None
        self._service.check_characters(len(book.written(0, book.end)))
        return book

    def _speech(self) -> Iterator[Speech]:
        request, rate = self._request, self._voice.sample_rate
        try:
            yield from self._voice.stream(
                self._text, by_sentence=not request.stream, **self._options
            )
        except NothingToSay as error:
            if not (self._wordless_is_silent and request.text.strip()):
                raise
            silence = np.zeros(round(WORDLESS_SECONDS * rate), np.float32)
            yield Speech(silence, rate, (), np.zeros((0, 0)), (), dropped=tuple(error.dropped))

    def _resampled(self, chunks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return resample(chunks, self._voice.sample_rate, self._rate)

    def _whole(self) -> Iterator[bytes]:
        request = self._request
        with _spool() as samples, _spool() as body:
            for piece in self._pieces():
                samples.write(piece.audio.astype(np.float32, copy=False).tobytes())
                yield b""
            audio = self._resampled(np.frombuffer(block, np.float32) for block in _blocks(samples))
            if request.format in MEDIA_TYPES:
                encode_into(body, audio, self._rate, request.format)
            elif request.format == "json":
                with _spool() as wav:
                    encode_into(wav, audio, self._rate, "wav")
                    for part in self._json(self._facts, _blocks(wav)):
                        body.write(part)
            else:
                is_ssml = Options(ssml=request.ssml).is_ssml(self._text)
                words = self._facts.words
                body.write(subtitles(words, self._text, request.format, is_ssml).encode())
            self.size = body.seek(0, io.SEEK_END)
            yield from _blocks(body)

    def _json_lines(self) -> Iterator[bytes]:
        if self._rate != self._voice.sample_rate:
            raise Refusal(400, "A JSON stream comes at the voice's own rate. Omit sample_rate.")
        for piece in self._pieces():
            facts = _Facts()
            facts.add(piece, self._request.spectrogram)
            yield b"".join(self._json(facts, [encode([piece.audio], self._rate, "pcm")])) + b"\n"

    def _json(self, facts: _Facts, audio: Iterable[bytes]) -> Iterator[bytes]:
        """One object, whose audio is never all in memory."""
        document: dict[str, Any] = {
            "sample_rate": self._rate,
            "duration": facts.samples / self._voice.sample_rate,
            "words": [dataclasses.asdict(word) for word in facts.words],
            "dropped": facts.dropped,
            "warnings": self._warnings,
            "stopped": facts.stopped,
        }
        if facts.levels:
            levels = np.concatenate(facts.levels)
            document["spectrogram"] = {
                "frames": levels.shape[0],
                "bands": levels.shape[1],
                "levels": base64.b64encode(levels.tobytes()).decode(),
            }
        yield json.dumps(document).encode().removesuffix(b"}") + b', "audio": "'
        yield from map(base64.b64encode, audio)
        yield b'"}'


@contextlib.contextmanager
def _spool() -> Iterator[BinaryIO]:
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as file:
        yield cast(BinaryIO, file)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(_BLOCK_BYTES):
        yield block
