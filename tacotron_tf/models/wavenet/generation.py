"""Draws WaveNet's samples one by one, in a graph loop (Paine et al., 2016).

Each layer needs its input of `dilation` samples ago, and keeps it in a ring. All rings lie in one
tensor. Shapes: B rows, N samples, L layers, W channels, C channels of the conditioning.
"""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.layers.weight_norm import gate

HALF_POWER = math.sqrt(0.5)


class Generation:
    """Holds a WaveNet's weights, folded once and arranged for single steps."""

    def __init__(self, network: keras.Model) -> None:
        self._head = network.head
        self._dilations = np.array(network.settings.dilations, np.int32)
        self._ring_starts = np.cumsum(self._dilations, dtype=np.int32) - self._dilations
        dilated = [block.dilated for block in network.blocks]
        conditioning = [block.conditioning for block in network.blocks]
        past, self._present = zip(*(tf.unstack(conv.folded()) for conv in dilated), strict=True)
        self._past = tf.stack(past)  # [L, W, 2 * W]
        self._conditioning = tf.concat([conv.folded() for conv in conditioning], 0)  # [L, C, 2 * W]
        biases = [a.bias + b.bias for a, b in zip(dilated, conditioning, strict=True)]
        self._biases = tf.stack(biases)[:, None]
        self._outputs = [
            (conv.folded()[0], tf.convert_to_tensor(conv.bias))
            for conv in (*network.hidden, network.output_conv)
        ]

    def run(self, condition: tf.Tensor, uniform: tf.Tensor, normal: tf.Tensor) -> tf.Tensor:
        """[B, N, C], and the head's noise, each [B, N] -> [B, N]."""
        rows, count = tf.shape(condition)[0], tf.shape(condition)[1]

        def advance(
            time: tf.Tensor, sample: tf.Tensor, rings: tf.Tensor, samples: tf.TensorArray
        ) -> tuple[Any, ...]:
            given = (tf.gather(x, time, axis=1) for x in (condition, uniform, normal))
            sample, rings = self._step(time, sample, rings, *given)
            return time + 1, sample, rings, samples.write(time, sample)

        silence = tf.zeros([rows])
        rings = self._settled(silence, condition[:, 0])
        start = 0, silence, rings, tf.TensorArray(tf.float32, count)
        *_, samples = tf.while_loop(lambda time, *_: time < count, advance, start)
        return tf.transpose(samples.stack())

    def _settled(self, sample: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
        """The rings, had this sample, [B], and this conditioning, [B, C], always been the input."""
        x, inputs = self._head.embed(sample), []
        kernels = tf.unstack(self._past + tf.stack(self._present))
        known = tf.unstack(condition @ self._conditioning + self._biases)
        for kernel, rest in zip(kernels, known, strict=True):
            inputs.append(x)
            x = (x + gate(x @ kernel + rest)) * HALF_POWER
        return tf.gather(tf.stack(inputs), np.repeat(np.arange(len(inputs)), self._dilations))

    def _step(
        self, time: tf.Tensor, sample: tf.Tensor, rings: tf.Tensor, *given: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """From the last sample, [B], gives the next, and the rings with this step's inputs."""
        condition, uniform, normal = given
        places = time % self._dilations + self._ring_starts
        # All that does not wait for the layer below, [L, B, 2 * W].
        past = tf.gather(rings, places) @ self._past
        known = past + condition @ self._conditioning + self._biases
        x, inputs, skip = self._head.embed(sample), [], None
        for present, rest in zip(self._present, tf.unstack(known), strict=True):
            inputs.append(x)
            gated = gate(x @ present + rest)
            x = (x + gated) * HALF_POWER
            skip = gated if skip is None else (skip + gated) * HALF_POWER
        for index, (kernel, bias) in enumerate(self._outputs):
            skip = (tf.nn.relu(skip) if index else skip) @ kernel + bias
        rings = tf.tensor_scatter_nd_update(rings, places[:, None], tf.stack(inputs))
        return self._head.draw(skip, uniform, normal), rings
