"""Answers a request for speech, in parts. Each part is a short step of work."""

import asyncio
import base64
import dataclasses
import functools
import io
import json
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, cast
from urllib.parse import quote

import numpy as np
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from tacotron_tf.audio.io import encoding
from tacotron_tf.errors import TacotronError
from tacotron_tf.serving.requests import Refusal, SpeechRequest, loggable
from tacotron_tf.serving.service import Remarks, Service
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.formats import FILE_FORMATS
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.speech import Speech, WordTiming
from tacotron_tf.voice.subtitles import subtitles
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

STREAMING_FORMATS = (*encoding.STREAMING, "json")
REPLY_HEADERS = ("X-Voice", "X-Sample-Rate", "X-Dropped-Characters", "X-Warnings", "X-Stopped")
WORDLESS_SECONDS = 0.2  # Of silence, for a client that cannot take a refusal.

_JSON_TYPES = {"json": "application/json", "ndjson": "application/x-ndjson"}
_TEXT_TYPES = _JSON_TYPES | {"srt": "application/x-subrip", "vtt": "text/vtt"}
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
    symbols: int = 0  # What the model has read and made.
    frames: int = 0
    levels: list[np.ndarray] = dataclasses.field(default_factory=list)  # Each [frames, bands].

    def add(self, piece: Speech, with_spectrogram: bool) -> None:
        self.samples += len(piece.audio)
        self.symbols += len(piece.symbols)
        self.frames += len(piece.mel)
        self.words += piece.words
        self.dropped += piece.dropped
        self.stopped &= piece.stopped
        if with_spectrogram:
            self.levels.append(np.interp(piece.mel, _MEL_RANGE, (0, 255)).astype(np.uint8))


class Reply(Response):
    """Speech, made as it is sent. A whole reply's `_parts` are b"" until all of it is made."""

    # The first step of work finds these.
    _text: str | Document
    _name: str  # Of the voice.
    _voice: Voice
    _rate: int

    def __init__(self, service: Service, request: SpeechRequest) -> None:
        self._service, self._request = service, request
        self._options = request.model_dump(include=_OPTIONS)
        self._options["text_format"] = request.text_format or service.text_format
        if request.text_format not in FILE_FORMATS:
            service.check_characters(len(request.text))
        if request.stream and request.format not in STREAMING_FORMATS:
            formats = ", ".join(STREAMING_FORMATS)
            raise Refusal(400, f"{request.format} cannot stream. Use one of {formats}.")
        kind = "ndjson" if request.stream and request.format == "json" else request.format
        self.media_type, self.background = (encoding.MEDIA_TYPES | _TEXT_TYPES)[kind], None
        self._facts, self._remarks = _Facts(), Remarks()
        self._is_abandoned = False  # That stops the reading of a file.
        self._size: int | None = None  # Of a whole reply, in bytes, once its first part is out.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Holds one of the service's places until it has answered, or its client has gone."""
        with self._service.admit():
            # With the body read, the only message left to come is that the client has gone.
            work, departure = map(asyncio.ensure_future, (self._answer(send), receive()))
            try:
                await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
                if work.done():
                    work.result()
            finally:
                self._is_abandoned = True
                work.cancel()
                departure.cancel()
                await asyncio.wait([work])  # It keeps its place until it has been told to stop.

    async def _answer(self, send: Send) -> None:
        parts = self._service.in_turns(self._parts(), self._remarks)
        part = await anext(parts, b"")  # Mistakes show here, while a status can still be sent.
        self.init_headers(self._known_headers())
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        try:
            while part and len(part) != self._size:
                await send({"type": "http.response.body", "body": part, "more_body": True})
                part = await anext(parts, b"")
            await send({"type": "http.response.body", "body": part})
        except (Refusal, TacotronError) as error:
            # Too late for a status. The connection closes unfinished, which clients report.
            logger.warning("Cut a stream short. %s", loggable(error))

    def _known_headers(self) -> dict[str, str]:
        """Whole once the first part is out."""
        headers = {
            "X-Voice": self._name,
            "X-Sample-Rate": str(self._rate) if self._request.format == "pcm" else "",
            "X-Dropped-Characters": " ".join(dict.fromkeys(self._remarks.dropped))[:_MAX_DROPPED],
            "X-Warnings": " ".join(self._remarks.warnings)[:_MAX_WARNINGS],
            "X-Stopped": "" if self._facts.stopped else "false",
            "Content-Length": "" if self._size is None else str(self._size),
        }
        return {name: quote(value, errors="replace") for name, value in headers.items() if value}

    def _parts(self) -> Iterator[bytes]:
        request, text = self._request, self._read_text()
        self._text, words = text, text if isinstance(text, str) else text.written(0, text.end)
        chosen = self._service.choose(request.voice, request.speaker, request.language, words)
        self._name, self._voice, self._options["speaker"] = chosen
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
            if self._is_abandoned:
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
            yield piece

    def _speech(self) -> Iterator[Speech]:
        if self._request.stream:  # Its status and headers go first, and must cover all of the text.
            self._voice.proofread(self._text, **self._options)
        return self._voice.stream(self._text, by_sentence=not self._request.stream, **self._options)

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
                    self._facts.dropped = self._remarks.dropped  # Also what follows the last word.
                    for part in self._json(self._facts, _blocks(wav)):
                        body.write(part)
            else:
                is_ssml = Options(ssml=request.ssml).is_ssml(self._text)
                words = self._facts.words
                body.write(subtitles(words, self._text, request.format, is_ssml).encode())
            self._size = body.seek(0, io.SEEK_END)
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
            "voice": self._name,
            "sample_rate": self._rate,
            "duration": facts.samples / self._voice.sample_rate,
            "words": [dataclasses.asdict(word) for word in facts.words],
            "dropped": facts.dropped,
            "warnings": self._remarks.warnings,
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
    return iter(lambda: file.read(_BLOCK_BYTES), b"")
