"""From the few values that the network predicts to whole responses.

Shapes: K filter bands, P phase bands, F bins, M mel bands.
"""

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import band_edges, hann, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.layers.fourier import Spectrum
from tacotron_tf.models.source_filter.settings import SourceFilterSettings


class FilterBank:
    """Turns a few predicted values for each frame into whole frequency responses."""

    def __init__(self, settings: SourceFilterSettings, mel: MelSettings) -> None:
        hop, top = mel.hop_size, mel.sample_rate / 2
        hz = np.linspace(0, top, 2 * hop + 1)
        centres = band_edges(settings.bands - 2, 0, top)  # [K]
        self._to_bins = _interpolation(centres, hz)  # [K, F]
        self._offsets_to_bins = _interpolation(band_edges(settings.phase_bands - 2, 0, top), hz)
        self._offsets_to_bins[:, 0] = 0  # A real signal has no phase at 0 Hz.

        # A minimum-phase filter's phase is linear in its log gain: fold the cepstrum over.
        cepstrum = np.fft.irfft(self._to_bins)
        cepstrum[:, 2 * hop :] = 0
        self._to_phase = 2 * np.fft.rfft(cepstrum).imag  # [K, F]

        mel_centres = band_edges(mel.bands, mel.low_hz, mel.high_hz)[1:-1]
        white_mel = mel_filters(mel).sum(axis=0).mean() * np.linalg.norm(hann(mel.window_size))
        self._from_mel = _interpolation(mel_centres, centres) / white_mel  # [M, K]

        moments = hop * (0.5 + (np.arange(settings.bursts) + 0.5) / settings.bursts)
        self._to_samples = _interpolation(moments, np.arange(2 * hop)) - 1 / settings.bursts

    def envelope(self, mel: tf.Tensor) -> tf.Tensor:
        """[B, T, M] -> [B, T, K]: the log gains that would give white noise this mel."""
        return tf.math.log(_transform(tf.exp(mel), self._from_mel) + 1e-9)

    def zero_phase(self, log_gains: tf.Tensor) -> tf.Tensor:
        """[B, T, K] -> [B, T, F]. A run of bins needs only the few bands that lie about it."""
        runs = []
        for matrix in np.array_split(self._to_bins, 4, axis=1):
            first, last = np.flatnonzero(matrix.any(axis=1))[[0, -1]]
            runs.append(_transform(log_gains[:, :, first : last + 1], matrix[first : last + 1]))
        return tf.exp(tf.concat(runs, axis=-1))

    def minimum_phase(self, log_gains: tf.Tensor, offsets: tf.Tensor | None = None) -> Spectrum:
        """A vocal tract's response, perhaps with the glottis's phase `offsets`, [B, T, P]."""
        gain, phase = self.zero_phase(log_gains), _transform(log_gains, self._to_phase)
        if offsets is not None:
            phase += _transform(offsets, self._offsets_to_bins)
        return gain * tf.cos(phase), gain * tf.sin(phase)

    def loudness_curve(self, log_gains: tf.Tensor) -> tf.Tensor:
        """Subframe gains -> [B, T, 2 * hop], which move sound about within a frame's window."""
        return tf.exp(_transform(log_gains, self._to_samples))


def _interpolation(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[known, wanted]: linear interpolation as a matrix."""
    return np.stack([np.interp(wanted, known, row) for row in np.eye(len(known))])


def _transform(x: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    return x @ tf.constant(matrix, tf.float32)
