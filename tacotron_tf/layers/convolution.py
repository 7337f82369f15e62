"""Convolutions over long signals, in forms that a CPU runs fast and can differentiate.

Shapes: B rows, T steps, K taps. The products are formed in the type of `x` and `kernel`, and the
result has that of `bias`.
"""

import tensorflow as tf

from tacotron_tf.layers.fourier import overlap_add

# A matrix product with fewer columns than this spends its time on copying its input.
_LEAST_OUTPUTS = 32


def convolve(
    x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, dilation: int = 1, causal: bool = False
) -> tf.Tensor:
    """[B, T, inputs] and [K, inputs, outputs] -> [B, T, outputs], with zeros beyond both ends."""
    taps, inputs, outputs = kernel.shape
    rows, steps, _ = tf.unstack(tf.shape(x))
    # A narrow layer makes several steps at once, each from its own shifted copy of the kernel.
    span = max(_LEAST_OUTPUTS // max(outputs, 8), 1) if taps > 1 else 1
    if span > 1:
        copies = [tf.pad(kernel, [[i, span - 1 - i], [0, 0], [0, 0]]) for i in range(span)]
        kernel, bias = tf.concat(copies, axis=-1), tf.tile(bias, [span])
    before = taps - 1 if causal else taps // 2
    margins, none = [before, taps + span - 2 - before], [0, 0]
    if dilation == 1:
        line = tf.reshape(x, [rows, 1, steps, inputs])  # LiteRT must be told the channels.
        y = tf.nn.conv2d(line, kernel[None], [1, span], [none, none, margins, none])
    else:  # Laid out in lines of `dilation` steps, the taps lie one under another.
        x = tf.pad(tf.reshape(x, [rows, -1]), [none, [0, -steps % dilation * inputs]])
        lines = tf.reshape(x, [rows, -1, dilation, inputs])
        y = tf.nn.conv2d(lines, kernel[:, None], [span, 1], [none, margins, none, none])
    y = _biased(y, bias)  # Right after the convolution, TensorFlow fuses the two.
    if dilation > 1 and span > 1:
        y = tf.transpose(tf.reshape(y, [-1, dilation, span, outputs]), [0, 2, 1, 3])
    y = tf.reshape(y, [rows, -1, outputs])
    return y if dilation == span == 1 else _crop(y, 0, steps)


def convolve_strided(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, stride: int) -> tf.Tensor:
    """[B, T, inputs] and [K, inputs / groups, outputs] -> [B, ceil(T / stride), outputs]."""
    groups = x.shape[-1] // kernel.shape[1]
    padding = [[0, 0], [0, 0], [kernel.shape[0] // 2] * 2, [0, 0]]
    # TensorFlow's own grouped convolution has no gradient on a CPU.
    lines = tf.split(tf.expand_dims(x, 1), groups, 3)
    pairs = zip(lines, tf.split(tf.expand_dims(kernel, 0), groups, 3), strict=True)
    y = tf.concat([tf.nn.conv2d(*pair, [1, stride], padding) for pair in pairs], 3)
    return tf.squeeze(_biased(y, bias), 1)


def upsample(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, rate: int, skip: int) -> tf.Tensor:
    """A transposed convolution: [B, T, inputs] and [K, outputs, inputs] -> [B, T * rate, outputs].

    The first `skip` steps of the full result are dropped.
    """
    taps, outputs, inputs = kernel.shape
    pieces = tf.matmul(x, tf.reshape(kernel, [taps * outputs, inputs]), transpose_b=True)
    return _biased(join_pieces(pieces, outputs, rate, skip), bias)


def join_pieces(pieces: tf.Tensor, channels: int, rate: int, skip: int) -> tf.Tensor:
    """[B, T, K * channels] -> [B, T * rate, channels]. Each piece starts `rate` steps later."""
    rows, steps, _ = tf.unstack(tf.shape(pieces))
    joined = tf.reshape(overlap_add(pieces, rate * channels), [rows, -1, channels])
    return _crop(joined, skip, steps * rate)


def after(earlier: tf.Tensor, value: tf.Tensor) -> tf.Tensor:
    """`value`, once `earlier` exists. Else every layer's work on it is done first, and held."""
    with tf.control_dependencies([earlier]):
        return tf.identity(value)


def _biased(x: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.cast(x, bias.dtype), bias)


def _crop(x: tf.Tensor, start: int, steps: tf.Tensor) -> tf.Tensor:
    """`x[:, start : start + steps]`. With the channels flattened, it copies in long runs."""
    rows, channels = tf.shape(x)[0], x.shape[-1]
    flat = tf.slice(tf.reshape(x, [rows, -1]), [0, start * channels], [-1, steps * channels])
    return tf.reshape(flat, [rows, steps, channels])
