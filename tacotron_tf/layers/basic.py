"""The base of our layers, Keras's own built at once, and what Keras lacks.

Tensors between layers are float32. Under a mixed policy only the matrix products, where the time
goes, run in half precision. Shapes: B rows, T steps, C channels.
"""

import abc
import inspect
import typing
from collections.abc import Mapping
from typing import Any, Self

import keras
import tensorflow as tf

from tacotron_tf.config import from_dict, to_dict
from tacotron_tf.layers.convolution import convolve
from tacotron_tf.layers.random import dropout
from tacotron_tf.layers.weights import add_former_attributes, name_parts, named_weights, reserve

Tensors = Mapping[str, tf.Tensor]


class _BlockType(abc.ABCMeta):
    """Does for every block what must come before and after its own `__init__`."""

    def __call__(
        cls, *args: Any, name: str = "", dtype: Any = None, trainable: bool = True, **kwargs: Any
    ) -> Any:
        outer = keras.config.dtype_policy()
        keras.config.set_dtype_policy(dtype or outer)  # So that the sublayers get it too.
        try:
            block = super().__call__(*args, **kwargs)
        finally:
            keras.config.set_dtype_policy(outer)
        block._arguments = inspect.signature(block.__init__).bind(*args, **kwargs)
        block.name = name or block.name
        block._finish()
        if not trainable:
            block.trainable = False
        return block


class Block(keras.Layer, metaclass=_BlockType):
    """A layer that makes its weights in `__init__`, so that none is restored before it exists.

    Besides its own arguments, every block takes Keras's `name`, `dtype` and `trainable`. Its
    sublayers and weights are named after the attributes that hold them, `get_config` gives its
    arguments, and a `tf.train.Checkpoint` holds all its weights.
    """

    def __init__(self, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(name=name, autocast=False, **kwargs)
        self.built = True

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("tacotron_tf."):
            keras.saving.register_keras_serializable("tacotron_tf")(cls)

    def weight(
        self, shape: tuple[int, ...], initializer: Any, trainable: bool = True
    ) -> keras.Variable:
        """Adds a float32 weight."""
        reserve(*shape)
        return self.add_weight(
            shape=shape, initializer=initializer, trainable=trainable, autocast=False
        )

    def get_config(self) -> dict[str, Any]:
        arguments = dict(self._arguments.arguments)
        arguments |= arguments.pop("kwargs", {})
        own = {"name": self.name, "dtype": self.dtype_policy.name, "trainable": self.trainable}
        return to_dict(arguments) | own

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        hints = typing.get_type_hints(cls.__init__)
        settings = {
            name: from_dict(hints[name], value, name)
            for name, value in config.items()
            if isinstance(value, Mapping) and name in hints
        }
        return cls(**{**config, **settings})

    def _finish(self) -> None:
        name_parts(self)
        add_former_attributes(self)

    def _trackable_children(self, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """TensorFlow's hook. By itself, a checkpoint passes over layers in lists and dicts."""
        children = super()._trackable_children(save_type, **kwargs)
        weights = named_weights({"weights": self}) if save_type == "checkpoint" else {}
        return children | weights


def dense(
    inputs: int, outputs: int, bias: float | None = 0.0, gain: float = 1.0, **kwargs: Any
) -> keras.layers.Dense:
    """[..., inputs] -> [..., outputs]. `bias` is its starting value, or None for no bias."""
    reserve(inputs, outputs)
    layer = keras.layers.Dense(outputs, **_linear_options(inputs, bias, gain), **kwargs)
    return _built(layer, inputs)


def conv1d(
    inputs: int,
    outputs: int,
    kernel: int,
    bias: float | None = 0.0,
    gain: float = 1.0,
    dilation: int = 1,
) -> keras.layers.Conv1D:
    """[B, T, inputs] -> [B, T, outputs]."""
    reserve(kernel, inputs, outputs)
    options = _linear_options(kernel * inputs, bias, gain)
    kind = keras.layers.Conv1D if dilation == 1 else DilatedConv1D
    return _built(kind(outputs, kernel, padding="same", dilation_rate=dilation, **options), inputs)


@keras.saving.register_keras_serializable("tacotron_tf")
class DilatedConv1D(keras.layers.Conv1D):
    """Keras's own rearranges the steps on a CPU, which exports as sixty operations."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        kernel = tf.convert_to_tensor(self.kernel)
        bias = self.bias if self.use_bias else tf.zeros([self.filters], kernel.dtype)
        return self.activation(convolve(inputs, kernel, bias, self.dilation_rate[0]))


def layer_norm(width: int) -> keras.layers.LayerNormalization:
    reserve(width)
    return _built(keras.layers.LayerNormalization(epsilon=1e-5, dtype="float32"), width)


def embedding(rows: int, width: int, stddev: float = 1.0) -> keras.layers.Embedding:
    reserve(rows, width)
    initializer = keras.initializers.RandomNormal(stddev=stddev)
    layer = keras.layers.Embedding(rows, width, initializer, dtype="float32")
    layer.build((None, None))
    return layer


def all_steps(layer: keras.layers.Dense, x: tf.Tensor) -> tf.Tensor:
    """`layer(x)` for a time-major [T, B, C], as one product where Keras would form T thin ones."""
    y = layer(tf.reshape(x, [-1, x.shape[-1]]))
    return tf.reshape(y, [tf.shape(x)[0], tf.shape(x)[1], layer.units])


class MaskedBatchNorm(Block):
    """Normalises the last axis. In training it measures this replica's unmasked steps alone.

    Keras's own moves its statistics even when a replica gets nothing but padding.
    """

    MOMENTUM = 0.9

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale = self.weight((width,), "ones")
        self.bias = self.weight((width,), "zeros")
        self.mean = self.weight((width,), "zeros", trainable=False)
        self.variance = self.weight((width,), "ones", trainable=False)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        """`mask` has the shape of `x`, but for a last axis of 1."""
        if not (training and self.trainable):
            centred, variance = tf.nn.bias_add(x, -self.mean), self.variance
        else:
            count = tf.reduce_sum(mask)
            shares = tf.reshape(mask, [1, -1]) / tf.maximum(count, 1)
            mean = tf.squeeze(shares @ tf.reshape(x, [-1, x.shape[-1]]), 0)
            centred = tf.nn.bias_add(x, -mean)
            variance = tf.squeeze(shares @ tf.reshape(tf.square(centred), [-1, x.shape[-1]]), 0)
            rate = (1 - self.MOMENTUM) * tf.minimum(count, 1)
            self.mean.assign_add(rate * (mean - self.mean))
            self.variance.assign_add(rate * (variance - self.variance))
        return tf.nn.bias_add(centred * (self.scale * tf.math.rsqrt(variance + 1e-5)), self.bias)


class Dropout(Block):
    """Dropout that follows the `random_scope`. Keras's own draws alike on every replica."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        return dropout(x, self.rate) if training else x


def sequence_mask(lengths: tf.Tensor, padded: tf.Tensor) -> tf.Tensor:
    """[B, T, 1]: 1 within each row's length and 0 after, where T is that of `padded`."""
    steps = tf.range(tf.shape(padded)[1])
    return tf.cast(steps[None, :, None] < lengths[:, None, None], tf.float32)


def round_up(size: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    """The least of `sizes` that holds `size`; or `size` itself, if none does."""
    return tf.maximum(size, tf.reduce_min(tf.where(sizes >= size, sizes, tf.reduce_max(sizes))))


def _linear_options(fan_in: int, bias: float | None, gain: float) -> dict[str, Any]:
    """PyTorch's starting values, on which the published recipes were tuned."""
    limit = gain * fan_in**-0.5
    return {
        "kernel_initializer": keras.initializers.RandomUniform(-limit, limit),
        "use_bias": bias is not None,
        "bias_initializer": keras.initializers.Constant(bias or 0.0),
        "activation": _to_float32,
    }


@keras.saving.register_keras_serializable("tacotron_tf")
def _to_float32(x: tf.Tensor) -> tf.Tensor:
    return tf.cast(x, tf.float32)


def _built(layer: keras.Layer, channels: int) -> keras.Layer:
    layer.build((None, None, channels))
    return layer
