"""Deepens the formants of a predicted mel, which is an average and so flatter than speech."""

import numpy as np
import tensorflow as tf

_FORMANT_BANDS = 5.0  # About half a formant's width.


def sharpen(mel: tf.Tensor, amount: float) -> tf.Tensor:
    """[B, T, M]: adds back a share of what blurring across the bands would remove."""
    bands = np.arange(mel.shape[-1])
    blur = np.exp(-0.5 * ((bands - bands[:, None]) / _FORMANT_BANDS) ** 2)
    matrix = (1 + amount) * np.eye(len(bands)) - amount * blur / blur.sum(axis=0)
    return mel @ tf.constant(matrix, tf.float32)
