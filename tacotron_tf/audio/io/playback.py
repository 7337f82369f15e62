"""Plays audio on the default sound device, through miniaudio."""

import contextlib
import queue
import time
from collections.abc import Callable, Generator, Iterator

import miniaudio
import numpy as np

from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.errors import AudioError

# Left to itself, the library would fall back on one that plays nothing.
BACKENDS = [each for each in miniaudio.Backend if each.name not in ("NULL", "CUSTOM")]

_PERIOD_SECONDS = 0.05
_PERIODS = 3  # That the device holds.
_WAITING_CHUNKS = 4
_STALLED_SECONDS = 30  # Far longer than any chunk plays.


@contextlib.contextmanager
def open_player(rate: int) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields a function that queues a chunk. The block's end waits until all has been heard."""
    waiting: queue.Queue[bytes] = queue.Queue(_WAITING_CHUNKS)

    def feed() -> Generator[bytes, int, None]:
        held, wanted = b"", 0
        while True:
            with contextlib.suppress(queue.Empty):  # The device fills the rest with silence.
                while len(held) < wanted:
                    held += waiting.get_nowait()
            part, held = held[:wanted], held[wanted:]
            wanted = 2 * (yield part)

    def play(chunk: np.ndarray) -> None:
        waiting.put(pcm16(chunk).tobytes(), timeout=_STALLED_SECONDS)

    try:
        with miniaudio.PlaybackDevice(
            nchannels=1,
            sample_rate=rate,
            buffersize_msec=round(1000 * _PERIOD_SECONDS),
            callback_periods=_PERIODS,
            backends=BACKENDS,
        ) as device:
            next(feeder := feed())
            device.start(feeder)
            yield play
            for _ in range(_WAITING_CHUNKS + 1):  # These fit only once the last chunk is taken.
                play(np.zeros(0))
            time.sleep((_PERIODS + 1) * _PERIOD_SECONDS)
    except (miniaudio.MiniaudioError, queue.Full):
        raise AudioError(
            "No sound device plays. Write a file with --output, or pipe --output - to a player."
        ) from None
