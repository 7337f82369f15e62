"""F0 from a mel spectrogram, for acoustic models that predict none."""

import tensorflow as tf

from tacotron_tf.dsp.pitch import HIGHEST_HZ, LOWEST_HZ, pitch_position
from tacotron_tf.layers.basic import Block, conv1d, dense

_CLASSES = 121  # Half a semitone apart. One more stands for unvoiced.
_WIDTH = 96


class PitchEstimator(Block):
    """A classifier, because a regression would answer halfway between two octaves."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.output_shape = (None, None, _CLASSES + 1)
        self.conv = conv1d(bands, _WIDTH, 3)
        self.output_projection = dense(_WIDTH, _CLASSES + 1)

    def call(self, mel: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[B, T, M] -> logits [B, T, classes + 1]."""
        slopes = mel[..., 1:] - mel[..., :-1]  # Harmonics show here, whatever the loudness.
        features = tf.concat([slopes, (tf.reduce_max(mel, -1, keepdims=True) + 3) / 2], axis=-1)
        return self.output_projection(tf.nn.relu(self.conv(features * mask)))

    def estimate(self, mel: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[B, T] in Hz, 0 where unvoiced: the mean over the classes near the likeliest."""
        odds = tf.nn.softmax(self(mel, mask))[..., :_CLASSES]
        voiced = tf.cast(tf.reduce_sum(odds, -1) > 0.5, tf.float32) * mask[..., 0]
        classes = tf.range(_CLASSES, dtype=tf.float32)
        likeliest = tf.cast(tf.argmax(odds, -1, tf.int32), tf.float32)[..., None]
        odds *= tf.cast(tf.abs(classes - likeliest) < 3.5, tf.float32)
        position = tf.reduce_sum(odds * classes, -1) / (tf.reduce_sum(odds, -1) + 1e-20)
        return LOWEST_HZ * (HIGHEST_HZ / LOWEST_HZ) ** (position / (_CLASSES - 1)) * voiced

    def error(self, mel: tf.Tensor, f0: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[B, T] cross-entropy; a pitch between two classes counts towards both."""
        position = pitch_position(f0)[..., None] * (_CLASSES - 1)
        nearness = tf.nn.relu(1 - tf.abs(tf.range(_CLASSES, dtype=tf.float32) - position))
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        target = tf.concat([nearness * voiced, 1 - voiced], axis=-1)
        return -tf.reduce_sum(target * tf.nn.log_softmax(self(mel, mask)), axis=-1)
