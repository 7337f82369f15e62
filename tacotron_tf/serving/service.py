"""What HTTP and Wyoming share: the voices, the threads that speak, and the limits on both."""

import asyncio
import contextlib
import contextvars
import ctypes
import functools
import logging
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tacotron_tf.errors import suggest
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.requests import Refusal
from tacotron_tf.text.languages.identify import likely_language
from tacotron_tf.text.speaker_names import is_speaker
from tacotron_tf.voice.voice import Voice

_SECONDS_BETWEEN_TRIMS = 1.0


@dataclass
class Remarks:
    """What a request's text gives rise to: told to its client, and kept out of the server's log."""

    warnings: list[str] = field(default_factory=list)  # Such as one for a misspelt SSML tag.
    dropped: list[str] = field(default_factory=list)  # Characters that cannot be spoken.


_current: contextvars.ContextVar[Remarks | None] = contextvars.ContextVar("remarks", default=None)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (remarks := _current.get()) is None:
            return
        if dropped := getattr(record, "dropped", None):
            remarks.dropped += dropped
        elif record.getMessage() not in remarks.warnings:
            remarks.warnings.append(record.getMessage())


_COLLECTOR = _Collector(logging.WARNING)


def _is_outside_a_request(_: logging.LogRecord) -> bool:
    return _current.get() is None


class StandbyVoice:
    """Describes itself as a `Voice` does, but takes no memory until it is first asked to speak."""

    def __init__(
        self, spec: VoiceSpec, controls: tuple[str, ...], load: Callable[[], Voice]
    ) -> None:
        self.language, self.sample_rate = spec.text.language, spec.mel.sample_rate
        self.speakers, self.speaker_details = spec.speaker_names, spec.speaker_details
        self.controls, self.credit = controls, spec.credit
        self._load, self._lock = load, threading.Lock()
        self._voice: Voice | None = None

    def has_speaker(self, name: str) -> bool:
        return is_speaker(name, self.speakers)

    def loaded(self) -> Voice:
        with self._lock:
            self._voice = self._voice or self._load()
            return self._voice


Voices = Mapping[str, Voice | StandbyVoice]


class Service:
    """Voices at work.

    Args:
        voices: By name. The first is the default.
        limits: How much to take on.
        text_format: How to read text whose request does not say.
    """

    def __init__(self, voices: Voices, limits: Limits, text_format: str | None) -> None:
        self.voices, self.limits, self.text_format = voices, limits, text_format
        self.requests = 0  # Speaking or waiting now.
        self._trimmed_at = time.monotonic()
        self._workers = ThreadPoolExecutor(limits.workers, thread_name_prefix="speak")
        for name in ("tacotron_tf.text", "tacotron_tf.voice"):
            logging.getLogger(name).addHandler(_COLLECTOR)
        for handler in logging.getLogger("tacotron_tf").handlers + logging.getLogger().handlers:
            handler.addFilter(_is_outside_a_request)

    @property
    def is_full(self) -> bool:
        return self.requests >= self.limits.max_requests

    def choose(
        self, voice: str | None, speaker: str | None, language: str | None, text: str
    ) -> tuple[str, Voice, str | None]:
        """The first voice that fits all that is given, after its name; and any speaker named.

        If nothing is given, the text's language decides. `voice` may also be VOICE/SPEAKER.
        """
        names = list(self.voices)
        if voice:
            name, _, its_speaker = voice.partition("/")
            if name not in self.voices:
                raise Refusal(400, f"There is no voice '{name}'. {suggest(name, self.voices)}")
            names, speaker = [name], speaker or its_speaker
        if not (speaker or language) and len(names) > 1:
            language = likely_language(text, [self.voices[name].language for name in names])
        if language:
            names = self._speaking(language, names)
        if speaker:  # If none has the speaker, the first voice will say whom it has.
            names = [name for name in names if self.voices[name].has_speaker(speaker)] or names
        chosen = self.voices[names[0]]
        loaded = chosen.loaded() if isinstance(chosen, StandbyVoice) else chosen
        return names[0], loaded, speaker or None

    def check_characters(self, count: int) -> None:
        if count > (limit := self.limits.max_characters):
            raise Refusal(
                413,
                f"The text is too long: the limit is {limit} characters. "
                "Send it in parts, or raise the server's --max_characters.",
            )

    def check_seconds(self, seconds: float) -> None:
        if seconds > (limit := self.limits.max_seconds):
            raise Refusal(
                413,
                f"The speech would last over {limit:g} s, which is the limit. "
                "Send less text, or ask for a faster pace.",
            )

    @contextlib.contextmanager
    def admit(self) -> Iterator[None]:
        """Holds one of the places for requests."""
        if self.is_full:
            raise Refusal(503, f"The server is busy with {self.requests} requests. Try again.")
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1
            if time.monotonic() > self._trimmed_at + _SECONDS_BETWEEN_TRIMS:
                self._trimmed_at = time.monotonic()
                _trim_heap()

    async def in_turns(self, parts: Iterator[bytes], remarks: Remarks) -> AsyncIterator[bytes]:
        """Each step queues anew, so a short request never waits for the whole of a long one."""
        loop, context = asyncio.get_running_loop(), contextvars.Context()
        context.run(_current.set, remarks)  # They take in whatever the steps log.
        step = functools.partial(context.run, next, parts, None)
        while (part := await loop.run_in_executor(self._workers, step)) is not None:
            if part:
                yield part

    def _speaking(self, language: str, names: list[str]) -> list[str]:
        """Those of its region come first."""
        wanted = _subtags(language)
        spoken = {name: _subtags(self.voices[name].language) for name in names}
        if fitting := [name for name in names if spoken[name][0] == wanted[0]]:
            return sorted(fitting, key=lambda name: spoken[name] != wanted)
        offered = ", ".join(f"{name} speaks {self.voices[name].language}" for name in names)
        raise Refusal(400, f"No voice on offer speaks '{language}': {offered}.")


def _subtags(language: str) -> list[str]:
    return language.lower().replace("_", "-").split("-")


def _trim_heap() -> None:
    """Buffers of ever new sizes leave holes in glibc's heap, which it keeps until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
