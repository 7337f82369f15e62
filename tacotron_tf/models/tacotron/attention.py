"""Additive attention, which may also see where it has been (Chorowski et al., 2015).

Shapes: B sentences, L symbols, C channels of the encoded text, A of the attention's own space.
"""

from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv
from tacotron_tf.layers.scan import Multiply
from tacotron_tf.models.tacotron.settings import AttentionSettings


class Gaze(NamedTuple):
    weights: tf.Tensor  # [B, L]
    cumulative: tf.Tensor  # [B, L]: the sum of all weights so far.
    context: tf.Tensor  # [B, C]


class Attention(Block):
    def __init__(self, query: int, memory: int, settings: AttentionSettings) -> None:
        super().__init__()
        self.settings = settings
        self.query_projection = Conv(query, settings.width, bias=None)
        self.memory_projection = Conv(memory, settings.width, bias=None, gain=2.0)
        self.score_projection = Conv(settings.width, 1, bias=None, gain=2.0)
        if filters := settings.location_filters:
            self.location_conv = Conv(2, filters, settings.location_kernel, bias=None, gain=2.0)
            self.location_projection = Conv(filters, settings.width, bias=None, gain=2.0)


class Reader:
    """The attention over one batch of encoded text, with all that its steps share made once."""

    def __init__(
        self, attention: Attention, memory: tf.Tensor, valid: tf.Tensor, sharpness: float = 1.0
    ) -> None:
        """`memory` is [B, L, C] and `valid` [B, L, 1]."""
        self._memory = memory
        self._keys = attention.memory_projection(memory)  # [B, L, A]
        self._scorer = sharpness * attention.score_projection.kernel[0]  # [A, 1]
        self._padding = -1e9 * (1 - valid[..., 0])
        self._location = None
        if attention.settings.location_filters:  # Two linear maps in a row are one.
            self._location = attention.location_conv.kernel @ attention.location_projection.kernel
        query = tf.cast(attention.query_projection.kernel[0], attention.compute_dtype)
        self.matrices = {"query": query, "memory": memory}

    def start(self) -> Gaze:
        nowhere = tf.zeros_like(self._memory[..., 0])
        return Gaze(nowhere, nowhere, tf.zeros_like(self._memory[:, 0]))

    def weigh(
        self, query: tf.Tensor, last: Gaze, multiply: Multiply, allowed: tf.Tensor | None = None
    ) -> tf.Tensor:
        """`query` [B, H] -> weights [B, L]. `allowed`, a boolean [B, L], narrows the choice."""
        hidden = self._keys
        if self._location is not None:
            history = tf.stack([last.weights, last.cumulative], axis=-1)  # [B, L, 2]
            hidden = tf.add_n([hidden, tf.nn.conv1d(history, self._location, 1, "SAME")])
        hidden = tf.tanh(hidden + tf.expand_dims(multiply("query", query), 1))  # [B, L, A]
        scores = tf.reshape(hidden, [-1, hidden.shape[-1]]) @ self._scorer
        scores = tf.add_n([tf.reshape(scores, tf.shape(self._padding)), self._padding])
        return tf.nn.softmax(scores if allowed is None else tf.where(allowed, scores, -1e9))

    def look(
        self, weights: tf.Tensor, last: Gaze, multiply: Multiply, forced: tf.Tensor | None
    ) -> Gaze:
        """`forced` weights take the place of `weights` in the rows where they sum to 1."""
        if forced is not None:
            free = 1 - tf.reduce_sum(tf.stop_gradient(forced), axis=-1, keepdims=True)
            weights = tf.add_n([forced, free * weights])
        context = tf.squeeze(multiply("memory", tf.expand_dims(weights, 1)), 1)
        return Gaze(weights, tf.add_n([last.cumulative, weights]), context)
