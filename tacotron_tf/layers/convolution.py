"""Convolutions over long signals, in forms that a CPU runs fast and can differentiate.

Shapes: B rows, T steps, K taps. Each function gives the type that it was given.
"""

import tensorflow as tf

from tacotron_tf.layers.fourier import overlap_add


def convolve(x: tf.Tensor, kernel: tf.Tensor, dilation: int = 1, causal: bool = False) -> tf.Tensor:
    """[B, T, inputs] and [K, inputs, outputs] -> [B, T, outputs], with zeros beyond both ends."""
    taps, inputs, outputs = kernel.shape
    before = taps - 1 if causal else taps // 2
    padding = [[0, 0], [before, taps - 1 - before], [0, 0], [0, 0]]
    if dilation == 1:
        return tf.squeeze(tf.nn.conv2d(tf.expand_dims(x, 2), kernel[:, None], 1, padding), 2)
    # Laid out in lines of `dilation` steps, the taps lie one under another.
    rows, steps = tf.shape(x)[0], tf.shape(x)[1]
    x = tf.pad(x, [[0, 0], [0, -steps % dilation], [0, 0]])
    y = tf.nn.conv2d(tf.reshape(x, [rows, -1, dilation, inputs]), kernel[:, None], 1, padding)
    return tf.reshape(y, [rows, -1, outputs])[:, :steps]


def convolve_strided(x: tf.Tensor, kernel: tf.Tensor, stride: int) -> tf.Tensor:
    """[B, T, inputs] and [K, inputs / groups, outputs] -> [B, ceil(T / stride), outputs]."""
    groups = x.shape[-1] // kernel.shape[1]
    padding = [[0, 0], [kernel.shape[0] // 2] * 2, [0, 0], [0, 0]]
    # TensorFlow's own grouped convolution has no gradient on a CPU.
    pairs = zip(
        tf.split(x[:, :, None], groups, 3), tf.split(kernel[:, None], groups, 3), strict=True
    )
    return tf.squeeze(
        tf.concat([tf.nn.conv2d(*pair, [stride, 1], padding) for pair in pairs], 3), 2
    )


def upsample(x: tf.Tensor, kernel: tf.Tensor, rate: int, skip: int) -> tf.Tensor:
    """A transposed convolution: [B, T, inputs] and [K, outputs, inputs] -> [B, T * rate, outputs].

    The first `skip` steps of the full result are dropped.
    """
    taps, outputs, inputs = kernel.shape
    pieces = tf.matmul(x, tf.reshape(kernel, [taps * outputs, inputs]), transpose_b=True)
    return join_pieces(pieces, outputs, rate, skip)


def join_pieces(pieces: tf.Tensor, channels: int, rate: int, skip: int) -> tf.Tensor:
    """[B, T, K * channels] -> [B, T * rate, channels]. Each piece starts `rate` steps later."""
    rows, steps = tf.shape(pieces)[0], tf.shape(pieces)[1]
    joined = tf.reshape(overlap_add(pieces, rate * channels), [rows, -1, channels])
    return joined[:, skip : skip + steps * rate]
