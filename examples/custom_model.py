"""An acoustic model of your own, which the commands train, speak and export.

    tacotron-tf train --plugin custom_model --model custom_model.yaml --input clips --run_dir run
    tacotron-tf synthesize --plugin custom_model --voice run --text "Hello." --output hello.wav
    tacotron-tf export --plugin custom_model --voice run --format litert --output voice.tflite

Shapes: B sentences, L symbols, T frames, M mel bands.
"""

from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

import tacotron_tf
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import Loss, masked_mean
from tacotron_tf.models import AcousticModel, ModelContext, NetworkSettings
from tacotron_tf.models.acoustic import Objective, Tensors


@dataclass(frozen=True)
class MiniSpeechSettings(NetworkSettings):
    family: str = "mini_speech"
    width: int = 128
    dropout: float = 0.1


@tacotron_tf.register_model
class MiniSpeech(AcousticModel):
    """A convolution over the symbols, a duration for each, and a small network for each frame."""

    settings_class = MiniSpeechSettings

    def __init__(self, settings: MiniSpeechSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        self.embedding = keras.layers.Embedding(len(context.symbols), settings.width)
        self.encoder = keras.layers.Conv1D(settings.width, 5, padding="same", activation="relu")
        self.duration_predictor = keras.layers.Dense(1)
        self.decoder = keras.Sequential(
            [
                keras.layers.Dense(settings.width, activation="relu"),
                keras.layers.Dropout(settings.dropout),
                keras.layers.Dense(context.mel.bands),
            ]
        )

    def call(self, inputs: Tensors, training: bool = False) -> dict[str, tf.Tensor]:
        mask = sequence_mask(inputs["lengths"], inputs["symbols"])  # [B, L, 1]
        x = self.encoder(self.embedding(inputs["symbols"]) * mask)  # [B, L, width]
        log_durations = self.duration_predictor(x)  # [B, L, 1]

        if "durations" in inputs:  # Teacher forcing
            durations, steps = inputs["durations"], tf.shape(inputs["mel"])[1]
        else:
            frames = tf.clip_by_value(tf.exp(log_durations) - 0.5, 1, 50) * mask
            durations, steps = tf.cast(frames[..., 0], tf.int32), None
        alignment = HardAlignment(durations, steps)
        y = tf.concat([alignment.expand(x), alignment.positions()], axis=-1)  # [B, T, width + 4]

        mel = self.decoder(y, training=training) - 5.5  # [B, T, M], about a typical log-mel.
        return {
            "mel": mel * alignment.mask,
            "frames": alignment.frames,
            "durations": durations,
            "log_durations": log_durations,
        }

    def compute_losses(
        self, batch: Tensors, outputs: Tensors, objective: Objective
    ) -> dict[str, Loss]:
        frame_mask = sequence_mask(batch["frames"], batch["mel"])
        symbol_mask = sequence_mask(batch["lengths"], batch["symbols"])
        log_durations = tf.math.log1p(tf.cast(batch["durations"], tf.float32))[..., None]
        duration_error = tf.square(outputs["log_durations"] - log_durations)
        return {
            "mel": masked_mean(tf.abs(outputs["mel"] - batch["mel"]), frame_mask),
            "duration": masked_mean(duration_error, symbol_mask, weight=0.2),
        }
