"""A speaker encoder. Shapes: B clips, T frames, M bands, E the embedding's size."""

from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.formats.voice_spec import ENCODER
from tacotron_tf.layers.images import standardised, unit_length
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.base import SpeechModel
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.speaker_encoder.bodies import Convolutions, ProjectedLSTM, ResNet
from tacotron_tf.models.speaker_encoder.settings import SpeakerEncoderSettings

_BODIES: dict[str, Any] = {
    "resnet": ResNet,
    "lstm": ProjectedLSTM,
    "convolution": Convolutions,
}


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
        self.body = _BODIES[settings.body.kind](bands, settings.size, settings.body)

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
        each = unit_length(self.embed_crops(crops, real, training))
        total = tf.reduce_sum(tf.reshape(each, [-1, windows, self.settings.size]), axis=1)
        return {"embedding": unit_length(total)}

    def embed(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """What a voice runs."""
        return self(dict(inputs), training=False)

    def embed_crops(self, crops: tf.Tensor, real: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Unpadded crops [B, T, M] -> [B, E], of any length. `real`, [B], is 0 for a filler."""
        if self.settings.floor:
            lowest, highest = self.settings.floor
            floor = np.linspace(lowest, highest, self.bands, dtype=np.float32)
            crops = tf.math.log(tf.exp(2 * crops) + np.exp(2 * floor)) / 2  # Powers add up.
        return self.body(standardised(crops), real, training=training)

    def for_one_clip(self) -> tf.types.experimental.PolymorphicFunction:
        """`embed` as a graph from [T, M] to [E]."""

        def embed(mel: tf.Tensor) -> tf.Tensor:
            return self.embed({"mel": mel[None], "frames": tf.shape(mel)[:1]})["embedding"][0]

        signature = [tf.TensorSpec([None, self.bands])]
        return tf.function(embed, input_signature=signature, autograph=False)
