"""What the vocoders have in common. Shapes: B rows, T frames."""

import tensorflow as tf

from tacotron_tf.layers.basic import Block, sequence_mask
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.models.interfaces import Tensors


class PlainVocoder(Block):
    """One that estimates no stream for itself."""

    def complete(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        return dict(inputs)


class MelVocoder(PlainVocoder):
    """One that needs only a mel, and has no phase to carry from chunk to chunk."""

    streams = ("mel",)
    context_frames: int | None
    settings: NetworkSettings

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        # One more frame, which counts for nothing, spares every layer the case of no frames.
        mel = inputs["mel"]
        rows, frames = tf.shape(mel)[0], tf.shape(mel)[1]
        audio = self.waveform(
            {**inputs, "mel": tf.pad(mel, [[0, 0], [0, 1 - tf.sign(frames)], [0, 0]])}
        )
        return {
            "audio": audio[:, : tf.shape(audio)[1] * tf.sign(frames)],
            "phases": tf.zeros([rows, frames], tf.int32),
        }

    def waveform(self, inputs: Tensors) -> tf.Tensor:
        """[B, T * hop], zero past each row's end. T is at least 1."""
        raise NotImplementedError


def masked(x: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """[B, steps, channels], with zeros past each row's length."""
    return x * sequence_mask(lengths, x)


def frame_numbers(inputs: Tensors) -> tf.Tensor:
    """[B, T]: each frame's place in its sentence, on which its noise depends."""
    offset = inputs.get("offset", 0 * inputs["frames"])
    return offset[:, None] + tf.range(tf.shape(inputs["mel"])[1])[None]
