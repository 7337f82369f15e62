"""Turns a request into the parts of its reply. Each part is a short step of work."""

import base64
import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

import numpy as np

from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.serving.requests import SpeechRequest
from tacotron_tf.voice.encoding import MEDIA_TYPES, encode, encode_stream, resample
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.speech import Speech
from tacotron_tf.voice.subtitles import subtitles
from tacotron_tf.voice.voice import Voice

STREAMING_FORMATS = ("wav", "pcm", "json")

_TEXT_TYPES = {"json": "application/json", "srt": "application/x-subrip", "vtt": "text/vtt"}
_OPTIONS = {field.name for field in dataclasses.fields(Options)}
_MEL_RANGE = (-10.0, 2.0)  # The log-mel values that a spectrogram's bytes 0 and 255 stand for.
_MAX_DROPPED = 50  # Headers must stay short.


class Reply:
    """`parts()` yields the body; a whole reply yields nothing but b"" until its last step."""

    def __init__(self, voice: Voice, request: SpeechRequest, limits: Limits) -> None:
        if len(request.text) > limits.max_characters:
            raise Refusal(
                413,
                f"The text has {len(request.text)} characters, and the limit is "
                f"{limits.max_characters}. Send it in parts.",
            )
        if request.stream and request.format not in STREAMING_FORMATS:
            raise Refusal(400, f"{request.format} cannot stream. Use wav, pcm or json.")
        self._voice, self._request, self._limits = voice, request, limits
        self._rate = request.sample_rate or voice.sample_rate
        self._dropped: dict[str, None] = {}
        self._stopped = True

    @property
    def media_type(self) -> str:
        if self._request.stream and self._request.format == "json":
            return "application/x-ndjson"
        return (MEDIA_TYPES | _TEXT_TYPES)[self._request.format]

    @property
    def headers(self) -> dict[str, str]:
        """Describes what has been spoken so far."""
        headers = {"X-Sample-Rate": str(self._rate)} if self._request.format == "pcm" else {}
        if dropped := " ".join(self._dropped)[:_MAX_DROPPED]:
            headers["X-Dropped-Characters"] = quote(dropped, errors="replace")
        return headers if self._stopped else headers | {"X-Stopped": "false"}

    def parts(self) -> Iterator[bytes]:
        request = self._request
        if request.stream and request.format == "json":
            yield from self._json_lines()
        elif request.stream:
            yield from encode_stream(self._audio(self._pieces()), self._rate, request.format)
        else:
            pieces = []
            for piece in self._pieces():
                pieces.append(piece)
                yield b""
            yield self._whole(pieces)

    def _pieces(self) -> Iterator[Speech]:
        request, seconds = self._request, 0.0
        options = request.model_dump(include=_OPTIONS)
        for piece in self._voice.stream(request.text, by_sentence=not request.stream, **options):
            if (seconds := seconds + piece.duration) > self._limits.max_seconds:
                raise Refusal(
                    413,
                    f"The speech would last over {self._limits.max_seconds:g} s, which is the "
                    "limit. Send less text, or ask for a faster pace.",
                )
            self._dropped |= dict.fromkeys(piece.dropped)
            self._stopped &= piece.stopped
            yield piece

    def _audio(self, pieces: Iterable[Speech]) -> Iterator[np.ndarray]:
        return resample((piece.audio for piece in pieces), self._voice.sample_rate, self._rate)

    def _whole(self, pieces: list[Speech]) -> bytes:
        request = self._request
        if request.format in MEDIA_TYPES:
            return encode(self._audio(pieces), self._rate, request.format)
        speech = Speech.join(pieces)
        if request.format == "json":
            return self._json(speech, encode(self._audio(pieces), self._rate, "wav"))
        is_ssml = Options(ssml=request.ssml).is_ssml(request.text)
        return subtitles(speech.words, request.text, request.format, is_ssml).encode()

    def _json_lines(self) -> Iterator[bytes]:
        if self._rate != self._voice.sample_rate:
            raise Refusal(400, "A JSON stream comes at the voice's own rate. Omit sample_rate.")
        for piece in self._pieces():
            yield self._json(piece, encode([piece.audio], self._rate, "pcm")) + b"\n"

    def _json(self, speech: Speech, audio: bytes) -> bytes:
        document: dict[str, Any] = {
            "sample_rate": self._rate,
            "duration": speech.duration,
            "words": [dataclasses.asdict(word) for word in speech.words],
            "dropped": speech.dropped,
            "stopped": speech.stopped,
            "audio": base64.b64encode(audio).decode(),
        }
        if self._request.spectrogram:
            levels = np.interp(speech.mel, _MEL_RANGE, (0, 255)).astype(np.uint8)
            document["spectrogram"] = {
                "frames": levels.shape[0],
                "bands": levels.shape[1],
                "levels": base64.b64encode(levels.tobytes()).decode(),
            }
        return json.dumps(document).encode()
