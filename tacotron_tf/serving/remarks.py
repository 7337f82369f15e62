"""What a request's text gives rise to is told to its client, and kept out of the server's log."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Remarks:
    warnings: list[str] = field(default_factory=list)  # Such as one for a misspelt SSML tag.
    dropped: list[str] = field(default_factory=list)  # Characters that cannot be spoken.

    @contextlib.contextmanager
    def collecting(self) -> Iterator[None]:
        """Takes in whatever this thread logs within the block."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Remarks | None] = ContextVar("remarks", default=None)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (remarks := _current.get()) is None:
            return
        if dropped := getattr(record, "dropped", None):
            remarks.dropped += dropped
        elif record.getMessage() not in remarks.warnings:
            remarks.warnings.append(record.getMessage())


_COLLECTOR = _Collector(logging.WARNING)


def keep_requests_out_of_the_log() -> None:
    """For the handlers that there are now."""
    for name in ("tacotron_tf.text", "tacotron_tf.voice"):
        logging.getLogger(name).addHandler(_COLLECTOR)
    for handler in logging.getLogger("tacotron_tf").handlers + logging.getLogger().handlers:
        handler.addFilter(_is_outside_a_request)


def _is_outside_a_request(_: logging.LogRecord) -> bool:
    return _current.get() is None
