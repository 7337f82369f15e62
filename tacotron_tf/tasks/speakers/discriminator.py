"""What scores speech that has no recording to compare with. Shapes: B rows, T frames."""

from collections.abc import Sequence

import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.images import SymmetricConv2D, as_image, column_mask, halved
from tacotron_tf.models.conditioning.settings import ReferenceEncoderSettings
from tacotron_tf.models.conditioning.style import ReferenceEncoder

CLASSES = REAL, PAIRED, UNPAIRED = range(3)


class Discriminator(Block):
    """A mel [B, T, M] and the mean of its encoded text [B, C] -> logits of the classes."""

    def __init__(self, bands: int, text_width: int, settings: ReferenceEncoderSettings) -> None:
        super().__init__()
        self.encoder = ReferenceEncoder(bands, settings)
        self.joint = dense(settings.size + text_width, settings.size)
        self.output_projection = dense(settings.size, len(CLASSES))

    def call(
        self, mel: tf.Tensor, frames: tf.Tensor, text: tf.Tensor, training: bool = False
    ) -> tf.Tensor:
        both = tf.concat([self.encoder(mel, frames, training=training), text], axis=-1)
        return self.output_projection(tf.nn.relu(self.joint(both)))


class Texture(Block):
    """[B]: how far two mels' Gram matrices lie apart, in one random network that never learns."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        pairs = zip((1, *widths), widths, strict=False)
        self.convs = [
            SymmetricConv2D(inputs, outputs, stride=2, bias=False) for inputs, outputs in pairs
        ]

    def call(
        self, mel: tf.Tensor, frames: tf.Tensor, other: tf.Tensor, other_frames: tf.Tensor
    ) -> tf.Tensor:
        pairs = zip(self._grams(mel, frames), self._grams(other, other_frames), strict=True)
        return tf.add_n([tf.reduce_mean(tf.square(a - b), axis=[1, 2]) for a, b in pairs])

    def _grams(self, mel: tf.Tensor, frames: tf.Tensor) -> list[tf.Tensor]:
        """For each layer, [B, C, C]: the mean product of each two channels."""
        x, grams = as_image(mel), []
        x *= column_mask(frames, x)
        for conv in self.convs:
            x, frames = tf.nn.relu(conv(x)), halved(frames)
            x *= column_mask(frames, x)
            places = tf.cast(tf.maximum(frames, 1) * x.shape[2], tf.float32)[:, None, None]
            flat = tf.reshape(x, [tf.shape(x)[0], -1, x.shape[3]])
            grams.append(tf.matmul(flat, flat, transpose_a=True) / places)
        return grams
