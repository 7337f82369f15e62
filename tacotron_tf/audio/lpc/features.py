"""From audio to LPCNet's features."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tacotron_tf.audio.lpc import envelope
from tacotron_tf.audio.lpc.envelope import BANDS, ORDER, WINDOW
from tacotron_tf.audio.lpc.period import search_period
from tacotron_tf.audio.mel import emphasise
from tacotron_tf.audio.settings import LPC_HOP, MelSettings

_VORBIS_WINDOW = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(WINDOW) + 0.5) / WINDOW) ** 2)
# In powers of ten: how far a band may lie below the loudest before it, and below its neighbour.
_DEPTH, _STEEPEST_FALL = 8.0, 2.5


def lpc_features(audio: np.ndarray, settings: MelSettings) -> np.ndarray:
    """[samples] -> [frames, 20], on the mel's frames."""
    settings.require_lpc_grid()
    frames = settings.frames(len(audio))
    padded = np.pad(audio * envelope.FULL_SCALE, (LPC_HOP, frames * LPC_HOP - len(audio)))
    emphasised = emphasise(padded, envelope.PREEMPHASIS).astype(np.float64)
    windows = sliding_window_view(emphasised, WINDOW)[::LPC_HOP]  # [frames, WINDOW]
    cepstra = _cepstra(windows)
    period, correlation = search_period(_residual(windows, envelope.predictor(cepstra)))
    return np.column_stack([cepstra, (period - 100) / 50, correlation - 0.5]).astype(np.float32)


def _cepstra(windows: np.ndarray) -> np.ndarray:
    power = np.abs(np.fft.rfft(windows * _VORBIS_WINDOW)[:, :-1] / WINDOW) ** 2
    energies = power @ envelope.TRIANGLES  # [frames, BANDS]
    energies[:, [0, -1]] *= 2  # These two are half triangles.
    levels = np.log10(energies + 0.01)
    for band in range(1, BANDS):
        floor = np.maximum(
            levels[:, :band].max(axis=1) - _DEPTH, levels[:, band - 1] - _STEEPEST_FALL
        )
        levels[:, band] = np.maximum(levels[:, band], floor)
    return levels @ envelope.DCT - envelope.OFFSET


def _residual(windows: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """[frames * hop]: what the predictor misses in the middle of each window, less its treble."""
    middles = windows[:, LPC_HOP // 2 - ORDER : -LPC_HOP // 2]
    pasts = sliding_window_view(middles, ORDER + 1, axis=1)  # [frames, hop, ORDER + 1]
    missed = np.einsum("tsk,tk->ts", pasts, taps[:, ::-1]).ravel()
    return missed + 0.7 * np.pad(missed[:-1], (1, 0))
