"""Encoders of a reference clip: global style tokens (Wang et al., 2018), and a ResCNN voice print.

Shapes: B rows, R frames, M bands, K tokens, H heads.
"""

from typing import Any

import keras
import tensorflow as tf

from tacotron_tf.layers import images
from tacotron_tf.layers.basic import Block, MaskedBatchNorm, dense
from tacotron_tf.layers.recurrent import GRU
from tacotron_tf.models.conditioning.settings import (
    ReferenceEncoderSettings,
    StyleSettings,
    VoicePrintSettings,
)


class Style(Block):
    """Encodes a reference's speaking style: [B, R, M] -> [B, settings.width]."""

    def __init__(self, bands: int, settings: StyleSettings) -> None:
        super().__init__()
        sizes = ReferenceEncoderSettings(settings.widths, settings.size)
        self.reference_encoder = ReferenceEncoder(bands, sizes)
        self.tokens: Any = StyleTokens(settings) if settings.tokens else None

    def call(self, mel: tf.Tensor, frames: tf.Tensor, training: bool = False) -> tf.Tensor:
        encoded = self.reference_encoder(mel, frames, training=training)
        return encoded if self.tokens is None else self.tokens(encoded)


class ReferenceEncoder(Block):
    """Sums up a mel by strided convolutions and a GRU: [B, R, M] -> [B, size]."""

    def __init__(self, bands: int, settings: ReferenceEncoderSettings) -> None:
        super().__init__()
        widths = settings.widths
        self.convs = images.halving_convs(widths, bias=False)
        self.norms = [MaskedBatchNorm(width) for width in widths]
        self.gru = GRU(images.halved(bands, len(widths)) * widths[-1], settings.size)
        self.projection = dense(settings.size, settings.size)

    def call(self, mel: tf.Tensor, frames: tf.Tensor, training: bool = False) -> tf.Tensor:
        x = images.as_image(mel, frames)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x, frames = conv(x), images.halved(frames)
            mask = images.column_mask(frames, x)
            x = tf.nn.relu(norm(x, tf.tile(mask, [1, 1, x.shape[2], 1]), training=training)) * mask
        states = self.gru(images.as_sequence(x), training=training)
        last = tf.one_hot(frames - 1, tf.shape(states)[1])[:, None] @ states  # [B, 1, size]
        return tf.tanh(self.projection(last))[:, 0]


class StyleTokens(Block):
    """[B, size] -> [B, H * token_width]: each head attends to the same tokens."""

    def __init__(self, settings: StyleSettings) -> None:
        super().__init__()
        self.settings = settings
        depth = settings.attention_width // settings.heads
        spread = keras.initializers.TruncatedNormal(stddev=0.5)
        self.values = self.weight((settings.tokens, settings.token_width), spread)
        self.query_projection = dense(settings.size, settings.attention_width)
        self.key_projection = dense(settings.token_width, settings.attention_width)
        if settings.attention == "additive":
            self.direction = self.weight((depth,), spread)
            self.gain = self.weight((1,), "ones")

    def call(self, reference: tf.Tensor) -> tf.Tensor:
        heads, values = self.settings.heads, tf.tanh(self.values)
        depth = self.settings.attention_width // heads
        query = tf.reshape(self.query_projection(reference), [-1, heads, 1, depth])
        keys = tf.reshape(self.key_projection(values), [1, -1, heads, depth])
        keys = tf.transpose(keys, [0, 2, 1, 3])  # [1, H, K, depth]
        if self.settings.attention == "additive":
            terms = tf.tanh(query + keys) * (self.gain * images.unit_length(1.0 * self.direction))
        else:
            terms = query * keys * depth**-0.5
        weights = tf.nn.softmax(tf.reduce_sum(terms, axis=-1))  # [B, H, K]
        mixed = tf.reshape(weights, [-1, self.settings.tokens]) @ values
        return tf.reshape(mixed, [-1, self.settings.width])

    def mix(self, weights: tf.Tensor) -> tf.Tensor:
        """The style in which every head gives the tokens these weights, [B, K]."""
        return tf.tile(weights @ tf.tanh(self.values), [1, self.settings.heads])


class VoicePrint(Block):
    """Encodes a reference's speaker: [B, R, M] -> [B, size], of unit length."""

    def __init__(self, bands: int, settings: VoicePrintSettings) -> None:
        super().__init__()
        widths = settings.widths
        self.convs = images.halving_convs(widths, kernel=5, weight_norm=True)
        self.stages = [[Bottleneck(width) for _ in range(settings.blocks)] for width in widths]
        self.activation = PReLU(widths[-1])
        self.projection = dense(images.halved(bands, len(widths)) * widths[-1], settings.size)

    def call(self, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        x = images.as_image(mel, frames)
        for conv, blocks in zip(self.convs, self.stages, strict=True):
            x, frames = conv(x), images.halved(frames)
            mask = images.column_mask(frames, x)
            for block in blocks:
                x = block(x, mask)
            x *= mask
        total = tf.reduce_sum(self.activation(x), axis=1, keepdims=True)
        mean = total / tf.maximum(tf.reduce_sum(mask, axis=1, keepdims=True), 1)
        return images.unit_length(self.projection(images.as_sequence(mean))[:, 0])


class Bottleneck(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = width // 4
        shapes = [(width, narrow, 1), (narrow, narrow, 3), (narrow, width, 1)]
        self.activations = [PReLU(inputs) for inputs, _, _ in shapes]
        self.convs = [images.SymmetricConv2D(*shape, weight_norm=True) for shape in shapes]

    def call(self, x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        narrowed = self.convs[0](self.activations[0](x))
        mixed = self.convs[1](self.activations[1](narrowed) * mask)
        return x + self.convs[2](self.activations[2](mixed))


class PReLU(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.slopes = self.weight((width,), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        positive = tf.nn.relu(x)
        return positive + (x - positive) * self.slopes
