"""Gives a client the warnings that its own text caused, such as one for a misspelt SSML tag."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

from tacotron_tf.text.frontend.front_end import report_dropped

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.funcName == report_dropped.__name__:  # Replies list those characters apart.
            return
        warnings, message = _collected.get(), record.getMessage()
        if warnings is not None and message not in warnings:
            warnings.append(message)


logging.getLogger("tacotron_tf.text").addHandler(_Collector(logging.WARNING))


@contextlib.contextmanager
def collected_in(warnings: list[str]) -> Iterator[None]:
    """Adds what this thread's reading of text logs within the block."""
    token = _collected.set(warnings)
    try:
        yield
    finally:
        _collected.reset(token)
