"""A vocoder and a discriminator of your own, trained by the GAN task.

    tacotron-tf train --plugin custom_vocoder --model custom_vocoder.yaml --input wavs --run_dir run
    tacotron-tf synthesize --plugin custom_vocoder --vocoder run --text "Hello." --output hello.wav

Shapes: B rows, T frames, F bins, N samples.
"""

from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

import tacotron_tf
from tacotron_tf.audio.mel import hann
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.models import ModelContext, NetworkSettings, Vocoder
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.tasks.vocoders.gan import GANTask
from tacotron_tf.tasks.vocoders.settings import GANTaskSettings


@dataclass(frozen=True)
class MiniVocosSettings(NetworkSettings):
    family: str = "mini_vocos"
    width: int = 256


@tacotron_tf.register_model
class MiniVocos(Vocoder):
    """Predicts each frame's magnitudes and phases, as Vocos does, and inverts that spectrum."""

    settings_class = MiniVocosSettings
    context_frames = 5  # Three for the convolution and two for the overlap, so that it streams.

    def __init__(self, settings: MiniVocosSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        self.hop = context.mel.hop_size
        self.backbone = keras.Sequential(
            [
                keras.layers.Conv1D(settings.width, 7, padding="same", activation="gelu"),
                keras.layers.Dropout(0.05),
                keras.layers.Dense(2 * (2 * self.hop + 1)),
            ]
        )

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        mask = sequence_mask(inputs["frames"], inputs["mel"])  # [B, T, 1]
        hidden = tf.cast(self.backbone((inputs["mel"] + 5) / 2 * mask), tf.float32)
        log_magnitude, phase = tf.split(hidden, 2, axis=-1)  # Each [B, T, F]
        magnitude = tf.exp(tf.minimum(log_magnitude, 5.0)) * mask
        frames = fourier.irfft(magnitude * tf.cos(phase), magnitude * tf.sin(phase))
        audio = fourier.overlap_add(frames * hann(4 * self.hop), self.hop)
        audio = audio[:, 2 * self.hop : -self.hop]  # So that each window is centred on its frame.
        inside = sequence_mask(inputs["frames"] * self.hop, audio)[..., 0]
        return {"audio": audio * inside}


class WaveDiscriminator(keras.Layer):
    """[B, N] -> one discriminator's feature maps, with its scores last."""

    def __init__(self) -> None:
        super().__init__()
        self.convs = [keras.layers.Conv1D(n, 15, 4, activation="leaky_relu") for n in (16, 32, 64)]
        self.score = keras.layers.Conv1D(1, 3)

    def call(self, audio: tf.Tensor) -> list[list[tf.Tensor]]:
        features = [audio[..., None]]
        for conv in self.convs:
            features.append(conv(features[-1]))
        return [[*features[1:], self.score(features[-1])]]


class WaveGANTask(GANTask):
    def build_discriminators(self) -> keras.Layer:
        return WaveDiscriminator()


@tacotron_tf.register_task
@dataclass(frozen=True)
class WaveGANSettings(GANTaskSettings):
    name: str = "wave_gan"

    task = f"{__name__}:WaveGANTask"
