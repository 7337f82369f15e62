"""Reasons to stop before the budget is spent: a signal, a callback, or the end of a job's time."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator
from types import FrameType

from tacotron_tf.training.distribute.cluster import Cluster


class Stopper:
    """Any worker may ask to stop. All then stop after the same step."""

    def __init__(self, cluster: Cluster, seconds_left: float = math.inf) -> None:
        self._cluster, self._deadline = cluster, time.monotonic() + seconds_left
        self.signal: int | None = None
        self.out_of_time = False
        self.agreed = False

    def synchronize(self, seconds: float) -> float:
        """Pools signals and deadlines. Gives the chief's `seconds`, so that all keep one clock."""
        own_signal = self.signal
        seconds, signalled, late = self._cluster.total(
            seconds if self._cluster.is_chief else 0.0,
            own_signal is not None,
            time.monotonic() > self._deadline,
        )
        if signalled:
            self.signal = own_signal or signal.SIGTERM
        self.out_of_time = bool(late and not signalled)
        self.agreed = bool(signalled or late)
        return seconds

    def ask(self, stop: bool) -> bool:
        """Pools the callbacks' wishes. Gives whether training stops, for whatever reason."""
        self.agreed |= bool(self._cluster.total(stop)[0])
        return self.agreed

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
        previous = {number: signal.signal(number, self._note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _note(self, number: int, _: FrameType | None) -> None:
        if number == self.signal == signal.SIGINT:  # A second Ctrl-C does not wait for the save.
            raise KeyboardInterrupt
        self.signal = number
