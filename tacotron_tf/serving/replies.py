"""Turns a request into the parts of its reply. Each part is a short step of work."""

import base64
import dataclasses
import functools
import io
import json
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, cast
from urllib.parse import quote

import numpy as np

from tacotron_tf.audio.io import encoding
from tacotron_tf.serving.catalogue import STOCK_VOICES, stock_speakers
from tacotron_tf.serving.requests import Refusal, SpeechRequest
from tacotron_tf.serving.service import Remarks, Service
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.formats import FILE_FORMATS
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.speech import Speech, WordTiming
from tacotron_tf.voice.subtitles import subtitles
from tacotron_tf.voice.voice import Voice

STREAMING_FORMATS = (*encoding.STREAMING, "json")
REPLY_HEADERS = ("X-Voice", "X-Sample-Rate", "X-Dropped-Characters", "X-Warnings", "X-Stopped")
WORDLESS_SECONDS = 0.2  # Of silence, for a client that cannot take a refusal.

_TEXT_TYPES = {"json": "application/json", "srt": "application/x-subrip", "vtt": "text/vtt"}
_OPTIONS = {field.name for field in dataclasses.fields(Options)}
_MEL_RANGE = (-10.0, 2.0)  # The log-mel values that a spectrogram's bytes 0 and 255 stand for.
_MAX_DROPPED, _MAX_WARNINGS = 50, 300  # Characters, since headers must stay short.
_BLOCK_BYTES = 3 << 18  # Whole samples, and whole groups of base64.
_SPOOL_BYTES = 4 << 20  # Longer audio waits in a temporary file, which has no name.
_spool: Callable[[], Any] = functools.partial(tempfile.SpooledTemporaryFile, _SPOOL_BYTES)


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
        openai_voice: The `voice` of a request to OpenAI's route. Its chat programs send an answer
            piece by piece and give up at an error, so text such as "---" gives a short silence.
    """

    # The first step of work finds these.
    _text: str | Document
    _voice_name: str
    _voice: Voice
    _rate: int

    def __init__(
        self, service: Service, request: SpeechRequest, openai_voice: str | None = None
    ) -> None:
        self._service, self._request, self._openai_voice = service, request, openai_voice
        self._options = request.model_dump(include=_OPTIONS)
        self._options["text_format"] = request.text_format or service.text_format
        if request.text_format not in FILE_FORMATS:
            service.check_characters(len(request.text))
        if request.stream and request.format not in STREAMING_FORMATS:
            formats = ", ".join(STREAMING_FORMATS)
            raise Refusal(400, f"{request.format} cannot stream. Use one of {formats}.")
        self._facts = _Facts()
        self.remarks = Remarks()
        self.abandoned = threading.Event()  # Set it to stop the reading of a file.
        self.size: int | None = None  # Of a whole reply, in bytes, once its first part is out.
        self.symbols = self.frames = 0  # What the model has read and made so far.

    @property
    def media_type(self) -> str:
        if self._request.stream and self._request.format == "json":
            return "application/x-ndjson"
        return (encoding.MEDIA_TYPES | _TEXT_TYPES)[self._request.format]

    @property
    def headers(self) -> dict[str, str]:
        """Known once the first part is out."""
        headers = {"X-Voice": quote(self._voice_name, errors="replace")}
        if self._request.format == "pcm":
            headers["X-Sample-Rate"] = str(self._rate)
        if dropped := " ".join(dict.fromkeys(self.remarks.dropped))[:_MAX_DROPPED]:
            headers["X-Dropped-Characters"] = quote(dropped, errors="replace")
        if warnings := " ".join(self.remarks.warnings)[:_MAX_WARNINGS]:
            headers["X-Warnings"] = quote(warnings, errors="replace")
        return headers if self._facts.stopped else headers | {"X-Stopped": "false"}

    def parts(self) -> Iterator[bytes]:
        request, catalogue = self._request, self._service.catalogue
        text = self._text = self._read_text()
        words = text if isinstance(text, str) else text.written(0, text.end)
        name, speaker = catalogue.choose(request.voice, request.speaker, request.language, words)
        self._voice_name, self._voice = name, catalogue.load(name)
        if self._openai_voice in STOCK_VOICES and not speaker:
            speaker = stock_speakers(self._voice)[self._openai_voice]
        self._options["speaker"] = speaker
        self._rate = request.sample_rate or self._voice.sample_rate

        if not request.stream:
            yield from self._whole()
        elif request.format == "json":
            yield from self._json_lines()
        else:
            chunks = (piece.audio for piece in self._pieces())
            audio = encoding.resample(chunks, self._voice.sample_rate, self._rate)
            yield from encoding.encode_stream(audio, self._rate, request.format)

    def _read_text(self) -> str | Document:
        def watch(characters: int) -> None:
            self._service.check_characters(characters)
            if self.abandoned.is_set():
                raise Refusal(400, "The client has gone.")

        options, text = Options(**self._options), self._request.text
        if options.text_format not in FILE_FORMATS:
            return options.parsed(text)
        try:
            file = base64.b64decode(text)
        except ValueError:
            media_type = FILE_FORMATS[options.text_format]
            raise Refusal(400, f"Send the file in base64, or as {media_type}.") from None
        book = cast(Document, options.parsed(file, watch=watch))
        watch(len(book.written(0, book.end)))
        return book

    def _pieces(self) -> Iterator[Speech]:
        for piece in self._speech():
            self._facts.add(piece, self._request.spectrogram and not self._request.stream)
            self._service.check_seconds(self._facts.samples / self._voice.sample_rate)
            self.symbols += len(piece.symbols)
            self.frames += len(piece.mel)
            yield piece

    def _speech(self) -> Iterator[Speech]:
        request, rate = self._request, self._voice.sample_rate
        try:
            if request.stream:  # Its status and headers go first, and must cover all of the text.
                self._voice.proofread(self._text, **self._options)
            yield from self._voice.stream(
                self._text, by_sentence=not request.stream, **self._options
            )
        except NothingToSay as error:
            if self._openai_voice is None or not request.text.strip():
                raise
            self.remarks.dropped += error.dropped
            silence = np.zeros(round(WORDLESS_SECONDS * rate), np.float32)
            yield Speech(silence, rate, (), np.zeros((0, 0)), (), dropped=tuple(error.dropped))

    def _whole(self) -> Iterator[bytes]:
        request = self._request
        with _spool() as samples, _spool() as body:
            for piece in self._pieces():
                samples.write(piece.audio.astype(np.float32, copy=False).tobytes())
                yield b""
            chunks = (np.frombuffer(block, np.float32) for block in _blocks(samples))
            audio = encoding.resample(chunks, self._voice.sample_rate, self._rate)
            if request.format in encoding.MEDIA_TYPES:
                encoding.encode_into(body, audio, self._rate, request.format)
            elif request.format == "json":
                with _spool() as wav:
                    encoding.encode_into(wav, audio, self._rate, "wav")
                    self._facts.dropped = self.remarks.dropped  # Also what follows the last word.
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
            pcm = encoding.encode([piece.audio], self._rate, "pcm")
            yield b"".join(self._json(facts, [pcm])) + b"\n"

    def _json(self, facts: _Facts, audio: Iterable[bytes]) -> Iterator[bytes]:
        """One object, whose audio is never all in memory."""
        document: dict[str, Any] = {
            "voice": self._voice_name,
            "sample_rate": self._rate,
            "duration": facts.samples / self._voice.sample_rate,
            "words": [dataclasses.asdict(word) for word in facts.words],
            "dropped": facts.dropped,
            "warnings": self.remarks.warnings,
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


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(_BLOCK_BYTES):
        yield block
