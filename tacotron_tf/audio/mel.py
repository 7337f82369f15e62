"""Log-mel spectrograms. Importing librosa takes seconds, so only the tests use it here."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.audio.settings import MelSettings

# Slaney's scale is linear up to 1,000 Hz and logarithmic above.
_HZ_PER_MEL = 200 / 3
_KNEE_HZ = 1000.0
_LOG_STEP = np.log(6.4) / 27


def band_edges(bands: int, low_hz: float, high_hz: float) -> np.ndarray:
    """[bands + 2] frequencies, evenly spaced in mel; all but the two ends are bands' centres."""
    hz = np.array([low_hz, high_hz], float)
    above_knee = np.log(np.maximum(hz, _KNEE_HZ) / _KNEE_HZ) / _LOG_STEP
    low, high = np.minimum(hz, _KNEE_HZ) / _HZ_PER_MEL + above_knee
    mels, knee = np.linspace(low, high, bands + 2), _KNEE_HZ / _HZ_PER_MEL
    return np.minimum(mels, knee) * _HZ_PER_MEL * np.exp(_LOG_STEP * np.maximum(mels - knee, 0))


@functools.cache
def mel_filters(settings: MelSettings) -> np.ndarray:
    """[bins, bands] triangles of unit area."""
    edges = band_edges(settings.bands, settings.low_hz, settings.high_hz)
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    hz = np.fft.rfftfreq(settings.fft_size, 1 / settings.sample_rate)[:, None]
    triangles = np.minimum((hz - left) / (centre - left), (right - hz) / (right - centre))
    return (np.maximum(triangles, 0) * 2 / (right - left)).astype(np.float32)


@functools.cache
def inverse_filters(settings: MelSettings) -> np.ndarray:
    """[bands, bins]: from a mel to the smallest spectrum that has it, negative values allowed."""
    return np.linalg.pinv(mel_filters(settings))


def hann(size: int, padded_to: int | None = None) -> np.ndarray:
    """A periodic Hann window, centred among zeros."""
    spare = (padded_to or size) - size
    return np.pad(np.hanning(size + 1)[:-1], (spare // 2, spare - spare // 2)).astype(np.float32)


def emphasise(audio: np.ndarray, amount: float) -> np.ndarray:
    """x[n] - amount * x[n - 1], which lifts the treble."""
    emphasised = audio.astype(np.float32)
    if amount:
        emphasised[1:] -= amount * emphasised[:-1]
    return emphasised


def emphasis_gains(size: int, amount: float) -> np.ndarray:
    """[size / 2 + 1]: what `emphasise` multiplies each bin's magnitude by."""
    return np.abs(np.fft.rfft([1, -amount], size)).astype(np.float32)


def magnitudes(audio: np.ndarray, settings: MelSettings) -> np.ndarray:
    """[samples] -> [frames, bins]."""
    import scipy.fft  # Keeps float32, and is slow to import for those who only want the filters.

    size = settings.fft_size
    padded = np.pad(emphasise(audio, settings.preemphasis), size // 2, mode="reflect")
    frames = sliding_window_view(padded, size)[settings.first_centre :: settings.hop_size]
    frames = frames[: settings.frames(len(audio))]
    return np.abs(scipy.fft.rfft(frames * hann(settings.window_size, size)))


def log_linear(audio: np.ndarray, settings: MelSettings) -> np.ndarray:
    """[samples] -> [frames, bins]."""
    return np.log(np.maximum(magnitudes(audio, settings), settings.floor))


def log_mel(audio: np.ndarray, settings: MelSettings) -> np.ndarray:
    """[samples] -> [frames, bands]."""
    return np.log(np.maximum(magnitudes(audio, settings) @ mel_filters(settings), settings.floor))


def frame_energy(mel: np.ndarray) -> np.ndarray:
    """[frames, bands] -> [frames]: FastPitch's energy, the norm of a log-mel frame."""
    return np.linalg.norm(mel, axis=-1)
