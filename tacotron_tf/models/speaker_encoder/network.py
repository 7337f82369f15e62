"""A speaker encoder. Shapes: B clips, T frames, M bands, E the embedding's size."""

import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, Seed
from tacotron_tf.layers.images import standardised, unit_length
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.models.speaker_encoder.bodies import Convolutions, ProjectedLSTM, ResNet
from tacotron_tf.models.speaker_encoder.settings import SpeakerEncoderSettings

_BODIES: dict[str, type[Block]] = {
    "resnet": ResNet,
    "lstm": ProjectedLSTM,
    "convolution": Convolutions,
}


class SpeakerEncoder(Block):
    def __init__(self, settings: SpeakerEncoderSettings, bands: int) -> None:
        super().__init__()
        self.settings, self.bands = settings, bands
        self.body = _BODIES[settings.body.kind](bands, settings.size, settings.body)  # type: ignore[call-arg]

    def call(self, crops: tf.Tensor, real: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        """Unpadded crops [B, T, M] -> [B, E], of any length. `real`, [B], is 0 for a filler."""
        if self.settings.floor:
            floor = np.linspace(*self.settings.floor, self.bands, dtype=np.float32)
            crops = tf.math.log(tf.exp(2 * crops) + np.exp(2 * floor)) / 2  # Powers add up.
        return self.body(standardised(crops), real, seed=seed)

    def embed(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """Takes whole clips, `mel` [B, T, M] and `frames` [B]; gives a unit `embedding` [B, E].

        A clip that is shorter than a window repeats.
        """
        windows, length = self.settings.windows, self.settings.window_frames
        frames = tf.maximum(inputs["frames"], 1)[:, None, None]
        starts = tf.maximum(frames - length, 0) * np.arange(windows, dtype=np.int32)[:, None]
        steps = (starts // max(windows - 1, 1) + tf.range(length)) % frames  # [B, windows, length]
        steps += tf.range(tf.shape(frames)[0])[:, None, None] * tf.shape(inputs["mel"])[1]
        all_frames = tf.reshape(inputs["mel"], [-1, self.bands])
        crops = tf.gather(all_frames, tf.reshape(steps, [-1, length]))
        each = unit_length(self(crops, tf.ones_like(crops[:, 0, 0])))
        total = tf.reduce_sum(tf.reshape(each, [-1, windows, self.settings.size]), axis=1)
        return {"embedding": unit_length(total)}

    def for_one_clip(self) -> tf.types.experimental.PolymorphicFunction:
        """`embed` as a graph from [T, M] to [E]."""

        def embed(mel: tf.Tensor) -> tf.Tensor:
            return self.embed({"mel": mel[None], "frames": tf.shape(mel)[:1]})["embedding"][0]

        signature = [tf.TensorSpec([None, self.bands])]
        return tf.function(embed, input_signature=signature, autograph=False)
