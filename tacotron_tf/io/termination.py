"""Lets a command that is told to end remove its half-written files first."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


class _Terminated(BaseException):
    """Unwinds the stack as Ctrl-C does."""


@contextlib.contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP run every `finally` in the block, and then end the process as usual.

    A signal that is ignored, as under `nohup`, or that already has a handler, is left alone.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    caught = [n for n in _SIGNALS if on_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: FrameType | None) -> None:
        # `timeout` and systemd send a second signal, which must not interrupt the cleaning.
        if not received:
            received.append(number)
            raise _Terminated

    for number in caught:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
