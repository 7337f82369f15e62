"""Deepens a predicted mel, which is an average and so flatter than speech. Shapes: M bands."""

import numpy as np
import tensorflow as tf


def sharpen(mel: tf.Tensor, amount: float, harmonics: bool) -> tf.Tensor:
    """[B, T, M]: deepens the formants, and with `harmonics` all that is narrower too.

    With the formants alone, each frame keeps its energy. Otherwise vowels, which have the deepest,
    would grow louder than the consonants between them.
    """
    if not amount:
        return mel
    bands = mel.shape[-1]
    if harmonics:  # Five bands are about half a formant's width.
        return mel + mel @ tf.constant(amount * (np.eye(bands) - _blur(bands, 5.0)), tf.float32)
    formants = _blur(bands, 1.5) - _blur(bands, 6.0)  # The first blur smooths harmonics away.
    deepened = mel + mel @ tf.constant(amount * formants, tf.float32)
    return deepened + _level(mel) - _level(deepened)


def _blur(bands: int, width: float) -> np.ndarray:
    """[M, M]: a Gaussian blur across the bands."""
    index = np.arange(bands)
    weights = np.exp(-0.5 * ((index - index[:, None]) / width) ** 2)
    return weights / weights.sum(axis=0)


def _level(mel: tf.Tensor) -> tf.Tensor:
    """[B, T, 1]: the logarithm of each frame's amplitude."""
    peak = tf.reduce_max(mel, axis=-1, keepdims=True)
    return peak + 0.5 * tf.math.log(tf.reduce_sum(tf.exp(2 * (mel - peak)), -1, keepdims=True))
