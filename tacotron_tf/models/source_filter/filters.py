"""From a few bands' log gains to whole frequency responses. Shapes: K bands, F bins, M mel bands."""

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import band_edges, hann, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.layers.fourier import Spectrum

_SMOOTHING_HZ = 70.0


class FilterBank:
    def __init__(self, bands: int, mel: MelSettings) -> None:
        centres = band_edges(bands - 2, 0, mel.sample_rate / 2)  # [K]
        hz = np.fft.rfftfreq(4 * mel.hop_size, 1 / mel.sample_rate)
        self._to_bins = np.stack([np.interp(hz, centres, row) for row in np.eye(bands)])  # [K, F]

        # A minimum-phase filter's phase is linear in its log gain: fold the cepstrum over.
        cepstrum = np.fft.irfft(self._to_bins)
        cepstrum[:, len(hz) - 1 :] = 0
        self._to_phase = 2 * np.fft.rfft(cepstrum).imag  # [K, F]

        mel_centres = band_edges(mel.bands, mel.low_hz, mel.high_hz)[1:-1]
        distance = mel_centres[:, None] - np.clip(centres, mel_centres[0], mel_centres[-1])
        spread = np.maximum(_SMOOTHING_HZ, np.gradient(mel_centres)[:, None] / 2)
        weights = np.exp(-0.5 * (distance / spread) ** 2)  # [M, K]
        white_mel = mel_filters(mel).sum(axis=0).mean() * np.linalg.norm(hann(mel.window_size))
        self._from_mel = weights / weights.sum(axis=0) / white_mel

    def envelope(self, mel: tf.Tensor) -> tf.Tensor:
        """[B, T, M] -> [B, T, K]: the log gains that give white noise this mel, less its ripple."""
        return tf.math.log(_transform(tf.exp(mel), self._from_mel) + 1e-9)

    def zero_phase(self, log_gains: tf.Tensor) -> tf.Tensor:
        return tf.exp(_transform(log_gains, self._to_bins))

    def minimum_phase(self, log_gains: tf.Tensor) -> Spectrum:
        """Rings after a pulse and not before it, as a vocal tract does."""
        gain, phase = self.zero_phase(log_gains), _transform(log_gains, self._to_phase)
        return gain * tf.cos(phase), gain * tf.sin(phase)


def _transform(x: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    return x @ tf.constant(matrix, tf.float32)
