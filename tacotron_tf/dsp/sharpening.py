"""Deepens a predicted mel, which is an average and so flatter than speech. Shapes: M bands."""

import numpy as np
import tensorflow as tf


def sharpen(mel: tf.Tensor, amount: float) -> tf.Tensor:
    """[B, T, M]: deepens all that is narrower than a formant, the harmonics too."""
    if not amount:
        return mel
    bands = mel.shape[-1]
    detail = np.eye(bands) - _blur(bands, 5.0)  # Five bands are about half a formant's width.
    return mel + mel @ tf.constant(amount * detail, tf.float32)


def sharpen_formants(mel: tf.Tensor, amount: float) -> tf.Tensor:
    """[B, T, M]: for a mel whose harmonics are already as deep as they should be.

    Each frame keeps its energy. Otherwise vowels, which have the deepest formants, would grow
    louder than the consonants between them.
    """
    if not amount:
        return mel
    bands = mel.shape[-1]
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
