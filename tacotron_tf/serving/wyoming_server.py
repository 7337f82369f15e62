"""Wyoming, the protocol through which Home Assistant reaches a voice."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any, Literal, cast

from pydantic import BaseModel
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Attribution, Info, TtsProgram, TtsVoice, TtsVoiceSpeaker
from wyoming.ping import Ping, Pong
from wyoming.tts import SynthesizeStopped

from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.errors import TacotronError
from tacotron_tf.serving.limits import Access
from tacotron_tf.serving.replies import WORDLESS_SECONDS
from tacotron_tf.serving.requests import Refusal, loggable, validate
from tacotron_tf.serving.service import Remarks, Service
from tacotron_tf.text.frontend.front_end import NothingToSay
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.sentence_buffer import Segment
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

_SAMPLE_BYTES = 2
_POLL_SECONDS = 0.05
_CHUNK_BYTES = 4096
_PATIENCE = 5  # Within a stream the idle limit is this much longer, for a language model to think.


@contextlib.asynccontextmanager
async def listening(
    service: Service, access: Access, listener: socket.socket, _app: object
) -> AsyncIterator[None]:
    """Answers clients for as long as the HTTP application lives."""
    conversations: dict[asyncio.Task[None], asyncio.StreamWriter] = {}

    def welcome(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_Conversation(service, reader, writer).run(access))
        conversations[task] = writer
        task.add_done_callback(conversations.pop)

    server = await asyncio.start_server(welcome, sock=listener, limit=service.limits.max_body_bytes)
    try:
        yield
    finally:
        server.close()
        for task, writer in conversations.items():
            writer.transport.abort()
            task.cancel()


class _VoiceChoice(BaseModel):
    name: str | None = None
    language: str | None = None
    speaker: str | None = None


class _Request(BaseModel):
    """The data of a synthesize event, or of a stream's start or chunk."""

    text: str = ""
    voice: _VoiceChoice | None = None
    text_format: Literal["text", "ssml"] | None = None


class _Speech:
    """One synthesis: text in, whole or in pieces, and 16-bit samples out as they are taken."""

    def __init__(self, service: Service, request: _Request) -> None:
        self._service, self._wanted = service, request.voice or _VoiceChoice()
        self._options: dict[str, Any] = {"text_format": service.text_format}
        if request.text_format:
            self._options["ssml"] = request.text_format == "ssml"
        self._text, self._seconds = "", 0.0
        self._voice: Voice | None = None
        self.sample_rate = 0  # The voice's, once that is chosen.
        self._is_settled = False  # Until the first sentence, the text may yet change the voice.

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
        assert self._voice
        for segment in segments:
            with contextlib.suppress(NothingToSay):
                for piece in self._voice.stream(segment, **self._options):
                    self._seconds += piece.duration
                    self._service.check_seconds(self._seconds)
                    yield pcm16(piece.audio).tobytes()
        if is_last and not self._seconds:  # A player needs something to play, even for an emoji.
            yield bytes(_SAMPLE_BYTES * round(WORDLESS_SECONDS * self.sample_rate))

    def _cut(self, text: str, is_last: bool) -> list[Segment]:
        return [self._buffer.finish(text)] if is_last else list(self._buffer.add(text))

    def _choose_voice(self) -> bool:
        """Returns whether it is another than before, which has had none of the text."""
        wanted = self._wanted
        language = None if wanted.name else wanted.language
        _, voice, speaker = self._service.choose(wanted.name, wanted.speaker, language, self._text)
        if voice is self._voice:
            return False
        self._voice, self.sample_rate, self._options["speaker"] = voice, voice.sample_rate, speaker
        self._buffer = voice.sentence_buffer(Options(**self._options))
        return True


def _describe(service: Service) -> Info:
    """Home Assistant reads no `speakers`, so each is also a voice. It sorts by description."""
    installed: dict[str, Any] = {"installed": True, "version": None}
    voices = []
    for name, voice in service.voices.items():
        details, credit = voice.speaker_details, Attribution(name=voice.credit, url="")
        whole = TtsVoice(name, credit, description=name, languages=[voice.language], **installed)
        if len(details) == 1:
            voices.append(whole)
            continue
        voices.append(replace(whole, speakers=list(map(TtsVoiceSpeaker, details))))
        for rank, (speaker, about) in enumerate(details.items(), 1):
            description = f"{name} {rank:0{len(str(len(details)))}}: {speaker} ({about.summary})"
            voices.append(replace(whole, name=f"{name}/{speaker}", description=description))
    program = TtsProgram(
        name="tacotron_tf",
        description="Text to speech",
        attribution=Attribution(name="tacotron_tf", url=""),
        voices=voices,
        supports_synthesize_streaming=True,
        **installed,
    )
    return Info(tts=[program])


class _Conversation:
    """One connection. Each synthesis is one run of audio, and an error leaves the line open."""

    def __init__(
        self, service: Service, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._service, self._writer = service, writer
        self._reader = _BoundedReader(reader, service.limits.max_body_bytes)
        self._audio_started = False

    async def run(self, access: Access) -> None:
        try:
            if not access.allows_wyoming(host := self._writer.get_extra_info("peername")[0]):
                await self._receive()  # Or it may miss the reply.
                remedy = f"To let it in, start the server with --wyoming_allow {host}"
                return await self._refuse(Refusal(403, f"{host} may not use Wyoming. {remedy}"))
            while True:
                await self._answer(await self._receive())
        except (OSError, EOFError):  # It left, fell silent or stopped reading.
            self._writer.transport.abort()
        finally:
            self._writer.close()

    async def _answer(self, event: Event) -> None:
        if event.type == "describe":
            await self._send(_describe(self._service))
        elif event.type == "ping":
            await self._send(Pong(Ping.from_event(event).text))
        elif event.type == "synthesize":
            async with self._synthesis():
                request = validate(event.data, _Request)
                await self._play(_Speech(self._service, request), request.text, is_last=True)
        elif event.type == "synthesize-start":
            await self._answer_stream(event)

    async def _answer_stream(self, start: Event) -> None:
        chunks = self._chunks()
        async with self._synthesis():
            speech = _Speech(self._service, validate(start.data, _Request))
            async for chunk in chunks:
                await self._play(speech, validate(chunk.data, _Request).text)
            await self._play(speech, "", is_last=True)
        async for _ in chunks:  # After an error, the rest of the text goes unspoken.
            pass
        await self._send(SynthesizeStopped())

    async def _chunks(self) -> AsyncIterator[Event]:
        """Passes over the synthesize event that repeats the whole text for older servers."""
        while (event := await self._receive(_PATIENCE)).type != "synthesize-stop":
            if event.type == "synthesize-chunk":
                yield event
            elif event.type in ("describe", "ping"):
                await self._answer(event)

    @contextlib.asynccontextmanager
    async def _synthesis(self) -> AsyncIterator[None]:
        """Reports what goes wrong within it, and ends the audio if any was begun."""
        self._audio_started = False
        try:
            yield
        except (Refusal, TacotronError) as error:
            await self._refuse(error)
        if self._audio_started:
            await self._send(AudioStop())

    async def _play(self, speech: _Speech, text: str, is_last: bool = False) -> None:
        """A stream holds a place only while it is spoken, and once begun it waits for one."""
        while self._audio_started and self._service.is_full:
            await asyncio.sleep(_POLL_SECONDS)
        with self._service.admit():
            async for part in self._service.in_turns(speech.add(text, is_last), Remarks()):
                rate = speech.sample_rate
                if not self._audio_started:
                    self._audio_started = True
                    await self._send(AudioStart(rate, _SAMPLE_BYTES, channels=1))
                for start in range(0, len(part), _CHUNK_BYTES):
                    audio = part[start : start + _CHUNK_BYTES]
                    await self._send(AudioChunk(rate, _SAMPLE_BYTES, channels=1, audio=audio))

    async def _refuse(self, error: Exception) -> None:
        """Home Assistant ignores an error event, so the log must give the cause too."""
        logger.warning("Refused a Wyoming client. %.300s", " ".join(loggable(error).split()))
        await self._send(Error(str(error).encode(errors="backslashreplace").decode()))

    async def _receive(self, patience: float = 1) -> Event:
        try:
            async with asyncio.timeout(patience * self._service.limits.idle_seconds):
                event = await async_read_event(cast(asyncio.StreamReader, self._reader))
        except (AttributeError, KeyError, TypeError, RecursionError):  # JSON, but no event.
            event = None
        except Refusal as refusal:  # Its bytes are unread, so the next event cannot be found.
            await self._refuse(refusal)
            event = None
        if event is None or not isinstance(event.data, dict):
            raise EOFError
        return event

    async def _send(self, message: Eventable) -> None:
        async with asyncio.timeout(self._service.limits.idle_seconds):
            await async_write_event(message.event(), self._writer)


class _BoundedReader:
    """The library would read a body of whatever length an event's header claims."""

    def __init__(self, reader: asyncio.StreamReader, max_bytes: int) -> None:
        self._reader, self._max_bytes = reader, max_bytes
        self.readline = reader.readline

    async def readexactly(self, size: int) -> bytes:
        if size > self._max_bytes:
            raise Refusal(413, f"An event may have up to {self._max_bytes} bytes.")
        return await self._reader.readexactly(size)
