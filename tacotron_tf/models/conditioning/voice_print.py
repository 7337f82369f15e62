"""The ResCNN that tells whose voice a reference is. Shapes: B rows, R frames, M bands."""

import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.images import (
    SymmetricConv2D,
    as_image,
    as_sequence,
    column_mask,
    halved,
    unit_length,
)
from tacotron_tf.models.conditioning.settings import VoicePrintSettings


class VoicePrint(Block):
    """Encodes a reference's speaker: [B, R, M] -> [B, size], of unit length."""

    def __init__(self, bands: int, settings: VoicePrintSettings) -> None:
        super().__init__()
        widths = settings.widths
        self.convs = [
            SymmetricConv2D(inputs, outputs, 5, stride=2, weight_norm=True)
            for inputs, outputs in zip((1, *widths), widths, strict=False)
        ]
        self.stages = [[Bottleneck(width) for _ in range(settings.blocks)] for width in widths]
        self.activation = PReLU(widths[-1])
        self.projection = dense(halved(bands, len(widths)) * widths[-1], settings.size)

    def call(self, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        x = as_image(mel)
        mask = column_mask(frames, x)
        for conv, blocks in zip(self.convs, self.stages, strict=True):
            x, frames = conv(x * mask), halved(frames)
            mask = column_mask(frames, x)
            for block in blocks:
                x = block(x, mask)
        total = tf.reduce_sum(self.activation(x) * mask, axis=1, keepdims=True)
        mean = total / tf.maximum(tf.reduce_sum(mask, axis=1, keepdims=True), 1)
        return unit_length(self.projection(as_sequence(mean))[:, 0])


class Bottleneck(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = width // 4
        shapes = [(width, narrow, 1), (narrow, narrow, 3), (narrow, width, 1)]
        self.activations = [PReLU(inputs) for inputs, _, _ in shapes]
        self.convs = [SymmetricConv2D(*shape, weight_norm=True) for shape in shapes]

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
