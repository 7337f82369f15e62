"""Stand-ins for layers, which compute the same in the operations that ONNX Runtime runs soonest.

A stack's narrow convolutions of three taps take half the multiplications by Winograd's F(4, 3)
(Lavin, 2015): each tile of 6 steps is mixed into 6 points, each point has a product with its own
mix of the taps, and the results are mixed into 4 steps. Wider kernels would round too much that
way. Shapes: B rows, T steps, N tiles, C and H channels.
"""

import functools
from collections.abc import Callable, Mapping

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.formats.voice_spec import ACOUSTIC
from tacotron_tf.layers.stacks import ConvolutionStack

LAYER_NORM = "OnnxLayerNormalization"  # Names what only holds that operation's place.
_TAPS, _STEPS = 3, 4
_POINTS = (1, 0, -1, 0.5, -2)  # At which polynomials are evaluated, besides infinity.
# Weights. To mix a larger kernel's taps slows each start by more than its sentences gain.
_LARGEST_KERNEL = _TAPS * 128 * 128


def use_stand_ins(networks: Mapping[str, keras.Layer]) -> None:
    """Changes these networks, which from then on serve only to convert a batch of one."""
    for role, network in networks.items():
        for layer in network._flatten_layers():
            if stand_in := _stand_in(layer, role):
                layer.call = functools.partial(stand_in, layer)


def _stand_in(layer: keras.Layer, role: str) -> Callable[..., tf.Tensor] | None:
    """By exact type, since a subclass may compute something else."""
    if type(layer) is keras.layers.Conv1D and role == ACOUSTIC:  # A vocoder's has too many steps.
        form = (layer.padding, layer.data_format, layer.strides, layer.groups, layer.use_bias)
        return _convolution if form == ("same", "channels_last", (1,), 1, True) else None
    if type(layer) is keras.layers.LayerNormalization and len(layer.weights) == 2:
        return _layer_norm
    if type(layer) is keras.layers.Dense:
        return _dense
    return _stack if type(layer) is ConvolutionStack else None


def _layer_norm(layer: keras.layers.LayerNormalization, x: tf.Tensor) -> tf.Tensor:
    """TensorFlow has no such operation, so the converter puts ONNX's in place of this one."""
    if layer.axis not in (-1, [-1], [x.shape.rank - 1]):
        return type(layer).call(layer, x)
    inputs = [x, layer.gamma, layer.beta, layer.epsilon]
    y = tf.numpy_function(lambda *_: None, inputs, tf.float32, stateful=False, name=LAYER_NORM)
    return tf.ensure_shape(y, x.shape)


def _dense(layer: keras.layers.Dense, x: tf.Tensor, training: bool = False) -> tf.Tensor:
    """Keras's own reshapes its input and its output."""
    y = tf.matmul(x, layer.kernel)
    return layer.activation(y + layer.bias if layer.use_bias else y)


def _convolution(layer: keras.layers.Conv1D, x: tf.Tensor) -> tf.Tensor:
    y = _by_windows(tf.pad(x, [[0, 0], [0, 1], [0, 0]]), layer, tf.shape(x)[1])
    y = tf.reshape(y, [x.shape[0] or tf.shape(x)[0], -1, layer.filters])
    return layer.activation(y[:, :-1])


def _stack(
    stack: ConvolutionStack, x: tf.Tensor, mask: tf.Tensor, training: bool = False
) -> tf.Tensor:
    # One more step, which the mask keeps at zero, stands for all that lies beyond either end.
    steps, width = tf.shape(x)[1], x.shape[-1]
    x, padded_mask = (tf.pad(each, [[0, 0], [0, 1], [0, 0]]) for each in (x, mask))
    for block in stack.blocks:
        conv, projection = block.conv, block.output_projection
        suits = conv.kernel_size[0] == _TAPS and np.prod(conv.kernel.shape) < _LARGEST_KERNEL
        convolve = _by_winograd if suits else _by_windows
        hidden = tf.nn.relu(convolve(block.norm(x) * padded_mask, conv, steps))
        x += tf.reshape(hidden @ projection.kernel + projection.bias, [1, -1, width])
    return stack.norm(x[:, :-1]) * mask


def _by_windows(x: tf.Tensor, conv: keras.layers.Conv1D, steps: tf.Tensor) -> tf.Tensor:
    """[B, T + 1, C] -> [B * (T + 1), H]: one product, with each window's steps side by side."""
    (taps, inputs, outputs), (gap,) = conv.kernel.shape, conv.dilation_rate
    places = tf.expand_dims(tf.range(steps + 1), 1) + gap * np.arange(taps) - gap * (taps - 1) // 2
    windows = tf.reshape(_steps_at(x, places, steps), [-1, taps * inputs])
    return windows @ tf.reshape(conv.kernel, [-1, outputs]) + conv.bias


def _by_winograd(x: tf.Tensor, conv: keras.layers.Conv1D, steps: tf.Tensor) -> tf.Tensor:
    """[1, T + 1, C] -> [T + 1, H]. Under a dilation, as many tiles interleave."""
    (_, inputs, outputs), (gap,) = conv.kernel.shape, conv.dilation_rate
    count = _TAPS + _STEPS - 1
    to_points, to_steps = np.linalg.inv(_evaluation(count)).T, _evaluation(_STEPS).T
    starts = tf.expand_dims(tf.range(0, steps + 1, _STEPS * gap), 1) + np.arange(gap)
    places = tf.reshape(starts, [1, -1]) + gap * np.arange(-1, count - 1)[:, None]  # [6, N]
    points = to_points @ tf.reshape(_steps_at(x, places, steps), [count, -1])  # [6, N * C]

    taps = tf.reshape(conv.kernel, [_TAPS, -1])  # The runtime mixes them once, as it loads.
    kernels = tf.reshape(_evaluation(_TAPS) @ taps, [count, inputs, outputs])
    products = tf.reshape(points, [count, -1, inputs]) @ kernels
    y = tf.reshape(to_steps @ tf.reshape(products, [count, -1]), [-1, outputs])  # [4 * N, H]
    rows = tf.reshape(tf.range(_STEPS * tf.size(starts)), [_STEPS, -1, gap])
    return tf.gather(y, tf.reshape(tf.transpose(rows, [1, 0, 2]), [-1])[: steps + 1]) + conv.bias


def _steps_at(x: tf.Tensor, places: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    """In ONNX, both -1 and `steps` name the last step, which holds zeros."""
    return tf.gather(x, tf.maximum(tf.minimum(places, steps), -1), axis=1)


def _evaluation(terms: int) -> np.ndarray:
    """[6, terms]: from a polynomial's coefficients to its values at the points."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])
