"""Additive attention, which may also be location-sensitive (Chorowski et al., 2015).

Shapes: B sentences, L symbols, C channels of the encoded text, H of the query, A of the attention.
"""

from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Block, conv1d, dense
from tacotron_tf.layers.scan import Multiply, Tensors, multiplier
from tacotron_tf.models.tacotron.settings import AttentionSettings


class AttentionState(NamedTuple):
    alignments: tf.Tensor  # [B, L]
    cumulative: tf.Tensor  # [B, L]: the sum of all alignments so far.
    context: tf.Tensor  # [B, C]


@dataclass(frozen=True)
class Memory:
    """One batch of encoded text, with all that the attention's steps share."""

    keys: tf.Tensor  # [B, L, A]
    padding: tf.Tensor  # [B, L], to add to the scores.
    score_kernel: tf.Tensor  # [A, 1]
    location_kernel: tf.Tensor | None  # [taps, 2, A]
    matrices: Tensors  # What a step multiplies by: "query" [H, A], and "values" [B, L, C].

    def initial_state(self) -> AttentionState:
        values = self.matrices["values"]
        nowhere = tf.zeros_like(values[..., 0])
        return AttentionState(nowhere, nowhere, tf.zeros_like(values[:, 0]))


class Attention(Block):
    """One step of attention over a `Memory` that `prepare` has made.

    Args:
        query: H.
        memory: C.
        settings: A, and the location filters.
    """

    def __init__(self, query: int, memory: int, settings: AttentionSettings) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.query_projection = dense(query, width, bias=None)
        self.memory_projection = dense(memory, width, bias=None, gain=2.0)
        self.score_projection = dense(width, 1, bias=None, gain=2.0)
        if filters := settings.location_filters:
            self.location_conv = conv1d(2, filters, settings.location_kernel, bias=None, gain=2.0)
            self.location_projection = dense(filters, width, bias=None, gain=2.0)

    def prepare(self, values: tf.Tensor, mask: tf.Tensor, sharpness: float = 1.0) -> Memory:
        """`values` is [B, L, C], and `mask` [B, L, 1]."""
        location_kernel = None
        if self.settings.location_filters:  # Two linear maps in a row are one.
            kernels = self.location_conv.kernel, self.location_projection.kernel
            location_kernel = tf.matmul(*(tf.cast(each, tf.float32) for each in kernels))
        query_kernel = tf.cast(self.query_projection.kernel, self.compute_dtype)
        return Memory(
            keys=self.memory_projection(values),
            padding=-1e9 * (1 - mask[..., 0]),
            score_kernel=sharpness * tf.cast(self.score_projection.kernel, tf.float32),
            location_kernel=location_kernel,
            matrices={"query": query_kernel, "values": values},
        )

    def call(
        self,
        query: tf.Tensor,
        state: AttentionState,
        *,
        memory: Memory,
        multiply: Multiply | None = None,
        window: tf.Tensor | None = None,
        forced: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, AttentionState]:
        """`query` [B, H] -> the attention's own alignments [B, L], and the next state.

        `window`, a boolean [B, L], narrows the choice. `forced` alignments go into the state in
        the rows where they sum to 1. `multiply` is that of `scan`, within its loop.
        """
        multiply = multiply or multiplier(memory.matrices)
        hidden = memory.keys
        if memory.location_kernel is not None:
            history = tf.stack([state.alignments, state.cumulative], axis=-1)  # [B, L, 2]
            hidden = tf.add_n([hidden, tf.nn.conv1d(history, memory.location_kernel, 1, "SAME")])
        hidden = tf.tanh(hidden + tf.expand_dims(multiply("query", query), 1))  # [B, L, A]
        scores = tf.reshape(hidden, [-1, hidden.shape[-1]]) @ memory.score_kernel
        scores = tf.add_n([tf.reshape(scores, tf.shape(memory.padding)), memory.padding])
        own = tf.nn.softmax(scores if window is None else tf.where(window, scores, -1e9))

        alignments = own
        if forced is not None:
            free = 1 - tf.reduce_sum(tf.stop_gradient(forced), axis=-1, keepdims=True)
            alignments = tf.add_n([forced, free * own])
        context = tf.squeeze(multiply("values", tf.expand_dims(alignments, 1)), 1)  # [B, C]
        return own, AttentionState(alignments, tf.add_n([state.cumulative, alignments]), context)
