"""A speaker encoder and its bodies, which turn crops [B, T, M] into vectors [B, E].

Shapes: B clips, T frames, M bands, E the embedding's size. `real`, [B], is 0 for the rows that
only fill a batch, which batch norm then ignores.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.formats.voice_spec import ENCODER
from tacotron_tf.layers import images
from tacotron_tf.layers.basic import Block, MaskedBatchNorm, Tensors, conv1d, dense
from tacotron_tf.layers.recurrent import LSTM
from tacotron_tf.models.base import SpeechModel
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.speaker_encoder.settings import (
    ConvolutionSettings,
    LSTMSettings,
    ResNetSettings,
    SpeakerEncoderSettings,
)

_SMALLEST_VARIANCE = 1e-5


@register_model
class SpeakerEncoder(SpeechModel):
    """Takes whole clips, `mel` [B, T, M] and `frames` [B], and gives a unit `embedding` [B, E].

    That is the mean over evenly spaced windows. A clip that is shorter than a window repeats.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        embedding = SpeakerEncoder.from_voice("runs/encoder")({"mel": mel})["embedding"]
    """

    role = ENCODER
    settings_class = SpeakerEncoderSettings

    def __init__(
        self, settings: SpeakerEncoderSettings, context: ModelContext, **kwargs: Any
    ) -> None:
        super().__init__(settings, context, **kwargs)
        bands = self.bands = context.mel.bands
        bodies: Any = {"resnet": ResNet, "lstm": ProjectedLSTM, "convolution": Convolutions}
        self.body = bodies[settings.body.kind](bands, settings.size, settings.body)

    def call(self, inputs: Tensors, training: bool = False) -> dict[str, tf.Tensor]:
        rows, longest, _ = tf.unstack(tf.shape(inputs["mel"]))
        windows, length = self.settings.windows, self.settings.window_frames
        frames = tf.maximum(inputs.get("frames", tf.fill([rows], longest)), 1)[:, None, None]
        starts = tf.maximum(frames - length, 0) * np.arange(windows, dtype=np.int32)[:, None]
        steps = (starts // max(windows - 1, 1) + tf.range(length)) % frames  # [B, windows, length]
        steps += tf.range(rows)[:, None, None] * longest
        all_frames = tf.reshape(inputs["mel"], [-1, self.bands])
        crops = tf.gather(all_frames, tf.reshape(steps, [-1, length]))
        real = tf.ones_like(crops[:, 0, 0])
        each = images.unit_length(self.embed_crops(crops, real, training))
        total = tf.reduce_sum(tf.reshape(each, [-1, windows, self.settings.size]), axis=1)
        return {"embedding": images.unit_length(total)}

    def embed(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """What a voice runs."""
        return self(dict(inputs), training=False)

    def embed_crops(self, crops: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Unpadded crops [B, T, M] -> [B, E], of any length."""
        if self.settings.floor:
            lowest, highest = self.settings.floor
            floor = np.linspace(lowest, highest, self.bands, dtype=np.float32)
            crops = tf.math.log(tf.exp(2 * crops) + np.exp(2 * floor)) / 2  # Powers add up.
        return self.body(images.standardised(crops), real, training=training)

    def for_one_clip(self) -> tf.types.experimental.PolymorphicFunction:
        """`embed` as a graph from [T, M] to [E]."""

        def embed(mel: tf.Tensor) -> tf.Tensor:
            return self.embed({"mel": mel[None], "frames": tf.shape(mel)[:1]})["embedding"][0]

        signature = [tf.TensorSpec([None, self.bands])]
        return tf.function(embed, input_signature=signature, autograph=False)


class ProjectedLSTM(Block):
    """LSTMs, each with a projection, whose last output is the embedding (Wan et al., 2018)."""

    def __init__(self, bands: int, size: int, settings: LSTMSettings) -> None:
        super().__init__()
        widths = [bands, *[size] * (settings.layers - 1)]
        self.cells = [LSTM(inputs, settings.width) for inputs in widths]
        self.projections = [dense(settings.width, size, bias=None) for _ in widths]

    def call(self, x: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        for cell, projection in zip(self.cells, self.projections, strict=True):
            x = projection(cell(x, training=training))
        return x[:, -1]


class ResNet(Block):
    """A ResNet with attentive pooling, over instance-normalised bands (Heo et al., 2020)."""

    def __init__(self, bands: int, size: int, settings: ResNetSettings) -> None:
        super().__init__()
        inputs = settings.widths[0]
        self.conv, self.norm = images.SymmetricConv2D(1, inputs), CropNorm(inputs)
        blocks = []
        for stage, (width, count) in enumerate(zip(settings.widths, settings.blocks, strict=True)):
            for index in range(count):
                blocks.append(ResidualBlock(inputs, width, 2 if stage and not index else 1))
                inputs = width
        self.blocks = blocks
        channels = inputs * images.halved(bands, len(settings.widths) - 1)
        self.pooling = AttentivePooling(channels, settings.attention_width)
        self.projection = dense(2 * channels, size)

    def call(self, x: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        mean, deviation = _statistics(x)
        x = self.conv(((x - mean) / deviation)[..., None])
        x = self.norm(tf.nn.relu(x), real, training=training)
        for block in self.blocks:
            x = block(x, real, training=training)
        return self.projection(self.pooling(images.as_sequence(x), real, training=training))[:, 0]


class ResidualBlock(Block):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.convs = [
            images.SymmetricConv2D(inputs, width, 3, stride, False),
            images.SymmetricConv2D(width, width, bias=False),
        ]
        self.norms = [CropNorm(width), CropNorm(width)]
        self.squeeze, self.excite = dense(width, width // 8), dense(width // 8, width)
        self.shortcut: Any = None
        if stride > 1:
            self.shortcut = images.SymmetricConv2D(inputs, width, 1, stride, bias=False)
            self.shortcut_norm = CropNorm(width)

    def call(self, x: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        y = self.norms[0](tf.nn.relu(self.convs[0](x)), real, training=training)
        y = self.norms[1](self.convs[1](y), real, training=training)
        squeezed = tf.nn.relu(self.squeeze(tf.reduce_mean(y, axis=[1, 2])[:, None]))
        y *= tf.sigmoid(self.excite(squeezed))[:, None]
        if self.shortcut is not None:
            x = self.shortcut_norm(self.shortcut(x), real, training=training)
        return tf.nn.relu(x + y)


class Convolutions(Block):
    """A time-delay network, which also sees the crop's average spectrum."""

    def __init__(self, bands: int, size: int, settings: ConvolutionSettings) -> None:
        super().__init__()
        width = settings.width
        widths = [bands, *[width] * (settings.blocks - 1)]
        self.convs = [conv1d(inputs, width, settings.kernel) for inputs in widths]
        self.norms = [CropNorm(width) for _ in widths]
        self.pooling = AttentivePooling(width, settings.attention_width)
        self.pooled_norm = CropNorm(2 * (width + bands))
        self.projection = dense(2 * (width + bands), size)

    def call(self, x: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        spectrum = _statistics(x)
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            y = norm(tf.nn.relu(conv(x)), real, training=training)
            x = x + y if index else y
        pooled = tf.concat([self.pooling(x, real, training=training), *spectrum], axis=-1)
        return self.projection(self.pooled_norm(pooled, real, training=training))[:, 0]


class AttentivePooling(Block):
    """[B, T, C] -> [B, 1, 2C]: each channel's mean and deviation over the attended frames."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.hidden_projection = dense(channels, width)
        self.score_projection = dense(width, channels)
        self.norm = CropNorm(width)

    def call(self, x: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        hidden = self.norm(tf.nn.relu(self.hidden_projection(x)), real, training=training)
        scores = self.score_projection(hidden)
        return tf.concat(_statistics(x, tf.nn.softmax(scores, axis=1)), axis=-1)


class CropNorm(MaskedBatchNorm):
    """Batch norm for rows that have no padding."""

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        rows = tf.reshape(mask, [-1, *[1] * (x.shape.rank - 1)])
        return super().call(x, rows * tf.ones_like(x[..., :1]), training=training)


def _statistics(x: tf.Tensor, weights: tf.Tensor | None = None) -> tuple[tf.Tensor, tf.Tensor]:
    """[B, T, C] -> the mean and the deviation over time, each [B, 1, C]."""

    def average(values: tf.Tensor) -> tf.Tensor:
        if weights is None:
            return tf.reduce_mean(values, axis=1, keepdims=True)
        return tf.reduce_sum(values * weights, axis=1, keepdims=True)

    mean = average(x)
    return mean, tf.sqrt(tf.maximum(average(x * x) - mean * mean, _SMALLEST_VARIANCE))
