"""Loudness as ITU-R BS.1770 measures it, and a limiter to reach a target without clipping.

Both work on a stream, so that a book takes no more memory than a sentence.
"""

import itertools
import logging
import math
from collections.abc import Callable, Iterator

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.audio.io.encoding import Chunks

logger = logging.getLogger(__name__)

CEILING_DB = -2.0  # True peak. It leaves room for a lossy codec to overshoot.

# The standard's two K-weighting filters at 48 kHz, as (numerator, denominator).
_SHELF = (
    (1.53512485958697, -2.69169618940638, 1.19839281085285),
    (1, -1.69065929318241, 0.73248077421585),
)
_HIGH_PASS = ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621))
_OFFSET_DB, _ABSOLUTE_GATE_DB = -0.691, -70.0
_TOLERANCE = 0.15  # LU.
_MOST_PASSES = 6
_MOST_LIMITED_DB = 12.0  # More gain than this would raise little but the breaths.
_OVERSAMPLING = 4
_REACH = 4  # Hops of 2 ms, over which the limiter's gain falls before a peak and rises after it.


def measure_loudness(chunks: Chunks, rate: int) -> float:
    """Integrated loudness in LUFS, of mono audio. Silence gives minus infinity."""
    step = rate // 10
    weights = _k_weights(step, rate)
    powers = [np.zeros(0)]  # The mean square of each 100 ms, filtered.
    for block in _blocks(chunks, 50 * step):
        steps = np.pad(block, (0, -len(block) % step)).reshape(-1, step)
        powers.append(np.abs(np.fft.rfft(steps)) ** 2 @ weights)
    power = np.concatenate(powers)
    if not power.size:
        return -math.inf
    windows = sliding_window_view(power, min(4, len(power))).mean(axis=1)  # 400 ms each.
    windows = windows[windows > 10 ** ((_ABSOLUTE_GATE_DB - _OFFSET_DB) / 10)]
    if not windows.size:
        return -math.inf
    return _OFFSET_DB + 10 * math.log10(windows[windows > windows.mean() / 10].mean())


def at_loudness(read: Callable[[], Chunks], rate: int, target: float) -> Iterator[np.ndarray]:
    """The audio at `target` LUFS. `read` gives it from its start, and is called several times."""
    loudness = measure_loudness(read(), rate)
    if loudness == -math.inf:
        return iter(read())
    # Limiting takes loudness away, so the gain is found by the secant method.
    gain_db, slope, most_db = 0.0, 1.0, target - loudness + _MOST_LIMITED_DB
    for attempt in range(_MOST_PASSES):
        change = min((target - loudness) / slope, most_db - gain_db)
        gain_db += change
        before, loudness = loudness, measure_loudness(limited(read(), rate, gain_db), rate)
        if abs(target - loudness) < _TOLERANCE or gain_db > most_db - _TOLERANCE:
            break
        if attempt:
            slope = min(max((loudness - before) / change, 0.15), 1.0)
    if abs(target - loudness) > 0.5:
        message = "The speech reaches %.1f LUFS, and no nearer %g unclipped."
        logger.warning(message, loudness, target)
    return limited(read(), rate, gain_db)


def limited(chunks: Chunks, rate: int, gain_db: float) -> Iterator[np.ndarray]:
    """Amplifies, and turns down smoothly round each peak that would pass `CEILING_DB`."""
    hop, gain = rate // 500, np.float32(10 ** (gain_db / 20))
    margin = 4 * _REACH * hop  # What a block needs to see of its neighbours.
    before = np.zeros(margin, np.float32)
    blocks = itertools.chain(_blocks(chunks, 2500 * hop), [np.zeros(0, np.float32)])
    for block, following in itertools.pairwise(blocks):
        audio = np.concatenate([before, block, following[:margin]]) * gain
        audio = np.pad(audio, (0, margin - len(audio) % hop))
        yield (audio * _limiter_gain(audio, hop))[margin : margin + len(block)]
        before = block[-margin:]


def _limiter_gain(audio: np.ndarray, hop: int) -> np.ndarray:
    """A factor for each sample."""
    between_samples = soxr.resample(audio, 1, _OVERSAMPLING, quality="MQ")
    peaks = np.abs(between_samples).reshape(-1, hop * _OVERSAMPLING).max(axis=1)
    peaks = np.maximum(peaks, np.abs(audio).reshape(-1, hop).max(axis=1))
    allowed = 1 / np.maximum(peaks / 10 ** (CEILING_DB / 20), 1)  # [hops]
    # The minimum reaches further than the mean, so that smoothing never lets a peak through.
    held = _neighbours(allowed, _REACH + 1).min(axis=1)
    smooth = _neighbours(held, _REACH).mean(axis=1)
    centres = (np.arange(len(smooth)) + 0.5) * hop
    return np.interp(np.arange(len(audio)), centres, smooth).astype(np.float32)


def _neighbours(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def _k_weights(size: int, rate: int) -> np.ndarray:
    """Turns the squared spectrum of `size` samples into their filtered mean square (Parseval)."""
    hertz = np.minimum(np.fft.rfftfreq(size, 1 / rate), 24000)
    z = np.exp(2j * np.pi * hertz / 48000)
    shelf, high_pass = (np.polyval(b, z) / np.polyval(a, z) for b, a in (_SHELF, _HIGH_PASS))
    return 2 * np.abs(shelf * high_pass) ** 2 / size**2


def _blocks(chunks: Chunks, size: int) -> Iterator[np.ndarray]:
    """The same samples in blocks of `size`, but for a shorter one at the end."""
    held = np.zeros(0, np.float32)
    for chunk in chunks:
        held = np.concatenate([held, chunk])
        while len(held) >= size:
            yield held[:size]
            held = held[size:]
    if len(held):
        yield held
