"""Global style tokens (Wang et al., 2018). Shapes: B rows, R frames, M bands, K tokens, H heads."""

import keras
import tensorflow as tf

from tacotron_tf.layers.basic import Block, MaskedBatchNorm, dense
from tacotron_tf.layers.images import (
    SymmetricConv2D,
    as_image,
    as_sequence,
    column_mask,
    halved,
    unit_length,
)
from tacotron_tf.layers.recurrent import GRU
from tacotron_tf.models.conditioning.settings import ReferenceEncoderSettings, StyleSettings


class Style(Block):
    """Encodes a reference's speaking style: [B, R, M] -> [B, settings.width]."""

    def __init__(self, bands: int, settings: StyleSettings) -> None:
        super().__init__()
        self.has_tokens = bool(settings.tokens)
        self.reference_encoder = ReferenceEncoder(
            bands, ReferenceEncoderSettings(settings.widths, settings.size)
        )
        if self.has_tokens:
            self.tokens = StyleTokens(settings)

    def call(self, mel: tf.Tensor, frames: tf.Tensor, training: bool = False) -> tf.Tensor:
        encoded = self.reference_encoder(mel, frames, training=training)
        return self.tokens(encoded) if self.has_tokens else encoded


class ReferenceEncoder(Block):
    """Sums up a mel by strided convolutions and a GRU: [B, R, M] -> [B, size]."""

    def __init__(self, bands: int, settings: ReferenceEncoderSettings) -> None:
        super().__init__()
        widths = settings.widths
        pairs = zip((1, *widths), widths, strict=False)
        self.convs = [
            SymmetricConv2D(inputs, outputs, stride=2, bias=False) for inputs, outputs in pairs
        ]
        self.norms = [MaskedBatchNorm(width) for width in widths]
        self.gru = GRU(halved(bands, len(widths)) * widths[-1], settings.size)
        self.projection = dense(settings.size, settings.size)

    def call(self, mel: tf.Tensor, frames: tf.Tensor, training: bool = False) -> tf.Tensor:
        x = as_image(mel)
        x *= column_mask(frames, x)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x, frames = conv(x), halved(frames)
            mask = column_mask(frames, x)
            x = tf.nn.relu(norm(x, tf.tile(mask, [1, 1, x.shape[2], 1]), training=training)) * mask
        states = self.gru(as_sequence(x), training=training)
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
            terms = tf.tanh(query + keys) * (self.gain * unit_length(1.0 * self.direction))
        else:
            terms = query * keys * depth**-0.5
        weights = tf.nn.softmax(tf.reduce_sum(terms, axis=-1))  # [B, H, K]
        mixed = tf.reshape(weights, [-1, self.settings.tokens]) @ values
        return tf.reshape(mixed, [-1, self.settings.width])

    def mix(self, weights: tf.Tensor) -> tf.Tensor:
        """The style in which every head gives the tokens these weights, [B, K]."""
        return tf.tile(weights @ tf.tanh(self.values), [1, self.settings.heads])
