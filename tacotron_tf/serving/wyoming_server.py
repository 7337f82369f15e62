"""Wyoming, the protocol through which Home Assistant reaches a voice."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import cast

from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, TtsProgram, TtsVoice, TtsVoiceSpeaker
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
)

from tacotron_tf.errors import TacotronError
from tacotron_tf.serving.access import Access
from tacotron_tf.serving.refusal import Refusal, loggable
from tacotron_tf.serving.remarks import Remarks
from tacotron_tf.serving.requests import validate
from tacotron_tf.serving.service import Service
from tacotron_tf.serving.wyoming_speech import SAMPLE_BYTES, WyomingRequest, WyomingSpeech

logger = logging.getLogger(__name__)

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


def describe(service: Service) -> Info:
    """Home Assistant reads no `speakers`, so each is also a voice. It sorts by description."""
    voices = []
    for name, voice in service.catalogue.voices.items():
        details = voice.speaker_details
        whole = TtsVoice(
            name=name,
            description=name,
            attribution=Attribution(name=voice.credit, url=""),
            installed=True,
            version=None,
            languages=[voice.language],
        )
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
        installed=True,
        version=None,
        voices=voices,
        supports_synthesize_streaming=True,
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
                await self._receive(self._service.limits.idle_seconds)  # Or it may miss the reply.
                remedy = f"To let it in, start the server with --wyoming_allow {host}"
                return await self._refuse(Refusal(403, f"{host} may not use Wyoming. {remedy}"))
            while True:
                await self._answer(await self._receive(self._service.limits.idle_seconds))
        except (OSError, EOFError):  # It left, fell silent or stopped reading.
            self._writer.transport.abort()
        finally:
            self._writer.close()

    async def _answer(self, event: Event) -> None:
        if Describe.is_type(event.type):
            await self._send(describe(self._service))
        elif Ping.is_type(event.type):
            await self._send(Pong(Ping.from_event(event).text))
        elif Synthesize.is_type(event.type):
            async with self._synthesis():
                request = validate(event.data, WyomingRequest)
                await self._play(WyomingSpeech(self._service, request), request.text, is_last=True)
        elif SynthesizeStart.is_type(event.type):
            await self._answer_stream(event)

    async def _answer_stream(self, start: Event) -> None:
        chunks = self._chunks()
        async with self._synthesis():
            speech = WyomingSpeech(self._service, validate(start.data, WyomingRequest))
            async for chunk in chunks:
                await self._play(speech, validate(chunk.data, WyomingRequest).text)
            await self._play(speech, "", is_last=True)
        async for _ in chunks:  # After an error, the rest of the text goes unspoken.
            pass
        await self._send(SynthesizeStopped())

    async def _chunks(self) -> AsyncIterator[Event]:
        """Passes over the synthesize event that repeats the whole text for older servers."""
        while True:
            event = await self._receive(_PATIENCE * self._service.limits.idle_seconds)
            if SynthesizeStop.is_type(event.type):
                return
            if SynthesizeChunk.is_type(event.type):
                yield event
            elif not (Synthesize.is_type(event.type) or SynthesizeStart.is_type(event.type)):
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

    async def _play(self, speech: WyomingSpeech, text: str, is_last: bool = False) -> None:
        """A stream holds a place only while it is spoken, and once begun it waits for one."""
        while self._audio_started and self._service.is_full:
            await asyncio.sleep(_POLL_SECONDS)
        with self._service.admit():
            async for part in self._service.in_turns(speech.add(text, is_last), Remarks()):
                rate = speech.sample_rate
                if not self._audio_started:
                    self._audio_started = True
                    await self._send(AudioStart(rate, SAMPLE_BYTES, channels=1))
                for start in range(0, len(part), _CHUNK_BYTES):
                    audio = part[start : start + _CHUNK_BYTES]
                    await self._send(AudioChunk(rate, SAMPLE_BYTES, channels=1, audio=audio))

    async def _refuse(self, error: Exception) -> None:
        """Home Assistant ignores an error event, so the log must give the cause too."""
        logger.warning("Refused a Wyoming client. %.300s", " ".join(loggable(error).split()))
        await self._send(Error(str(error).encode(errors="backslashreplace").decode()))

    async def _receive(self, seconds: float) -> Event:
        try:
            async with asyncio.timeout(seconds):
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
