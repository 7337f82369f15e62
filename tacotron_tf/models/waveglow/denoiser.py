"""Takes out the steady hum that WaveGlow adds. Shapes: B rows, T frames, F bins."""

import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.layers import fourier

WINDOW_HOPS = 4


def first_magnitudes(audio: tf.Tensor, hop: int) -> tf.Tensor:
    """[1, samples] -> [1, 1, F]: the spectrum about the first sample."""
    size = WINDOW_HOPS * hop
    frame = tf.pad(audio, [[0, 0], [size // 2, 0]], "REFLECT")[:, :size]
    return tf.sqrt(fourier.power_spectrogram(frame, size, hop))


def subtract(audio: tf.Tensor, hum: tf.Tensor, hop: int) -> tf.Tensor:
    """Lowers each magnitude of [B, T * hop] by `hum`, but not below 0, and keeps the phases."""
    size = WINDOW_HOPS * hop
    window, margin = hann(size), size - hop  # With this margin, every sample is in four windows.
    padded = tf.pad(audio, [[0, 0], [margin, margin]])
    real, imaginary = fourier.rfft(fourier.split_frames(padded, size, hop) * window)
    kept = tf.nn.relu(1 - hum * tf.math.rsqrt(tf.square(real) + tf.square(imaginary) + 1e-20))
    frames = fourier.irfft(real * kept, imaginary * kept) * (window * hop / (window**2).sum())
    return fourier.overlap_add(frames, hop)[:, margin:-margin]
