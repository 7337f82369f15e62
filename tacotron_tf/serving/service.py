"""What HTTP and Wyoming share: the voices, the threads that speak, and the limits on both."""

import asyncio
import contextlib
import ctypes
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from tacotron_tf.errors import suggest
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.voice.voice import Voice

_REQUESTS_PER_TRIM = 10


class Service:
    """Voices at work.

    Args:
        voices: By name. The first is the default.
        limits: How much to take on.
        text_format: How to read text whose request does not say.
    """

    def __init__(
        self, voices: Mapping[str, Voice], limits: Limits, text_format: str | None = None
    ) -> None:
        self.voices, self.limits, self.text_format = voices, limits, text_format
        self.requests = 0  # Speaking or waiting now.
        self._answered = 0
        self._workers = ThreadPoolExecutor(limits.workers, thread_name_prefix="speak")

    def voice(self, name: str | None) -> Voice:
        if name is None:
            return next(iter(self.voices.values()))
        if name not in self.voices:
            raise Refusal(400, f"There is no voice '{name}'. {suggest(name, self.voices)}")
        return self.voices[name]

    def check_characters(self, count: int) -> None:
        if count > (limit := self.limits.max_characters):
            raise Refusal(
                413, f"The text has {count} characters, and the limit is {limit}. Send it in parts."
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
        if self.requests >= self.limits.max_requests:
            raise Refusal(503, f"The server is busy with {self.requests} requests. Try again.")
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1
            self._answered += 1
            if self._answered % _REQUESTS_PER_TRIM == 0:
                _trim_heap()

    async def in_turns(self, parts: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Each step queues anew, so a short request never waits for the whole of a long one."""
        loop = asyncio.get_running_loop()
        while (part := await loop.run_in_executor(self._workers, next, parts, None)) is not None:
            if part:
                yield part


def _trim_heap() -> None:
    """Buffers of ever new sizes leave holes in glibc's heap, which it keeps until it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
