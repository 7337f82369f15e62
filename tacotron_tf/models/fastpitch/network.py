"""FastPitch (Łańcucki, 2021). Shapes: B sentences, L symbols, T frames, C channels, M bands."""

import math
from typing import Any

import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.dsp.pitch import harmonic_template
from tacotron_tf.dsp.sharpening import sharpen
from tacotron_tf.layers.basic import Block, Tensors, dense, embedding, sequence_mask
from tacotron_tf.layers.images import TYPICAL_LOG_MEL
from tacotron_tf.layers.length_regulator import HardAlignment, LengthRegulator
from tacotron_tf.layers.losses import DISTANCES, Loss, contour_losses, masked_mean
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.models.acoustic import AcousticModel, Objective
from tacotron_tf.models.conditioning.network import SpeakerConditioning
from tacotron_tf.models.context import NEUTRAL_CONTROLS, ModelContext
from tacotron_tf.models.fastpitch.aligner import Aligner, aligner_losses
from tacotron_tf.models.fastpitch.settings import FastPitchLossSettings, FastPitchSettings
from tacotron_tf.models.fastpitch.variance import (
    DurationPredictor,
    EnergyAdaptor,
    FramePitchAdaptor,
    Prosody,
    SymbolPitchAdaptor,
)
from tacotron_tf.models.registry import register_model


@register_model
class FastPitch(AcousticModel):
    """Turns symbols into a mel in one pass, by predicting their durations and pitch.

    Where the inputs hold a recording's `durations`, `f0` or `energy`, the decoder gets those in
    place of the predictions, as in training. Each such output `x` then comes with its `true_x`.

    Args:
        settings: Its sizes and options.
        context: The corpus's features, symbols and speakers.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        model = FastPitch.from_preset("fastpitch_small", features)
        model.compile(optimizer="adam")
        model.fit(features.dataset("train", batch_size=8))
    """

    settings_class, loss_settings_class = FastPitchSettings, FastPitchLossSettings
    controls = tuple(NEUTRAL_CONTROLS)

    def __init__(self, settings: FastPitchSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        width, contour = settings.width, settings.contour
        self.has_horizon = settings.decoder.kind == "convolution"
        self.embedding = embedding(len(context.symbols), width)
        self.conditioning = SpeakerConditioning(settings.identity, context, width)
        self.encoder = TextEncoder(width, settings.encoder)
        self.aligner = None
        if settings.learn_alignment:
            self.aligner = Aligner(width, context.mel.bands, settings.aligner)
        self.duration_predictor = DurationPredictor(settings, context.symbols)
        self.pitch_adaptor = None if contour else SymbolPitchAdaptor(width, settings.predictors)
        self.energy_adaptor = EnergyAdaptor(width, settings.predictors) if settings.energy else None
        self.length_regulator = LengthRegulator(width, settings.decoder.kind == "convolution")
        self.frame_pitch_adaptor: Any = FramePitchAdaptor(width, contour) if contour else None
        self.decoder = MelDecoder(settings, context.mel)
        self.tables = {"symbol_table/rows": "symbols", **self.conditioning.tables}

    def call(self, inputs: Tensors, training: bool = False) -> dict[str, tf.Tensor]:
        mask = sequence_mask(inputs["lengths"], inputs["symbols"])  # [B, L, 1]
        controls = _controls(inputs, mask)
        speaker = self.conditioning(inputs, training=training)

        # Encoder
        embedded = self.embedding(inputs["symbols"])  # [B, L, C]
        x = self.encoder(speaker.add_to(embedded), mask, training=training)

        # Duration predictor
        log_durations = self.duration_predictor(x, mask, training=training)
        out = {"log_durations": log_durations}
        if self.aligner is not None and "mel" in inputs:
            out["durations"], out["alignment_logits"] = self.aligner(embedded, inputs)
        elif "durations" in inputs:
            out["durations"] = inputs["durations"]
        else:
            symbols, pace = inputs["symbols"], controls["pace"]
            out["durations"] = self.duration_predictor.frames(log_durations, symbols, mask, pace)
        alignment = self._alignment(inputs, out["durations"])

        # Pitch and energy predictors
        prosody = Prosody(inputs, alignment, speaker.pitch_range, controls)
        for adaptor in filter(None, (self.pitch_adaptor, self.energy_adaptor)):
            x, predictions = adaptor(x, mask, prosody=prosody, training=training)
            out |= predictions

        # Length regulator
        y = self.length_regulator(x, alignment=alignment)  # [B, T, C]
        if self.frame_pitch_adaptor is not None:
            out |= self._contour(x, y, log_durations, prosody, training)
            y = self.frame_pitch_adaptor(y, out["f0"], pitch_range=speaker.pitch_range)

        # Decoder
        mel = self.decoder(y, alignment.mask, out.get("f0"), training=training)  # [B, T, M]
        mel += alignment.expand(controls["volume"]) * (math.log(10) / 20)
        return out | {"mel": mel * alignment.mask, "frames": alignment.frames}

    def compute_losses(
        self, batch: Tensors, outputs: Tensors, objective: Objective
    ) -> dict[str, Loss]:
        settings = objective.settings
        distance = DISTANCES[settings.distance]
        symbol_mask = sequence_mask(batch["lengths"], batch["symbols"])  # [B, L, 1]
        frame_mask = sequence_mask(batch["frames"], batch["mel"])  # [B, T, 1]
        losses = aligner_losses(batch, outputs, objective) if "alignment_logits" in outputs else {}
        losses["mel"] = masked_mean(distance(outputs["mel"] - batch["mel"]), frame_mask)

        log_durations = tf.math.log1p(tf.cast(outputs["durations"], tf.float32))[..., None]
        error = tf.square(outputs["log_durations"] - log_durations)
        losses["duration"] = masked_mean(error, symbol_mask, settings.duration_weight)
        if "voicing" in outputs:
            f0, weight = batch["f0"], settings.pitch_weight
            losses |= contour_losses(outputs, f0, frame_mask, distance, weight)
        else:
            error = distance(outputs["pitch"] - outputs["true_pitch"])
            losses["pitch"] = masked_mean(error, symbol_mask, settings.pitch_weight)
        if "energy" in outputs:
            error = tf.square(outputs["energy"] - outputs["true_energy"])
            losses["energy"] = masked_mean(error, symbol_mask, settings.energy_weight)
        return losses

    def infer(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        outputs = super().infer(inputs)
        if "horizon" in inputs:
            outputs |= {name: outputs[name][:, : inputs["horizon"][0]] for name in self.streams}
        return outputs

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        return sharpen(mel, self.settings.sharpening, harmonics=not self.settings.contour)

    def _alignment(self, inputs: Tensors, durations: tf.Tensor) -> HardAlignment:
        """Over the frames to decode: the recording's, up to the horizon, or all there are."""
        frames = tf.shape(inputs["f0"])[1] if "f0" in inputs else None
        if "mel" in inputs and (self.aligner is not None or "durations" in inputs):
            frames = tf.shape(inputs["mel"])[1]
        if "horizon" in inputs:
            reach = self.settings.decoder.reach + 1  # The last is the pitch embedding's.
            longest = tf.reduce_max(tf.reduce_sum(durations, axis=1))
            frames = tf.maximum(tf.minimum(inputs["horizon"][0] + reach, longest), 1)
        return HardAlignment(durations, frames, inputs.get("padded_sizes"))

    def _contour(
        self, x: tf.Tensor, y: tf.Tensor, log_durations: tf.Tensor, prosody: Prosody, training: bool
    ) -> Tensors:
        """Each frame's `f0`, from the encoded symbols `x`, or their frames `y`."""
        adaptor, inputs = self.frame_pitch_adaptor, prosody.inputs
        if "f0" in inputs:
            return adaptor.teacher_forced(y, prosody, training)
        # It is predicted at the usual pace and then stretched, so that pace keeps the melody.
        mask = sequence_mask(inputs["lengths"], x)
        durations = self.duration_predictor.frames(log_durations, inputs["symbols"], mask)
        usual = HardAlignment(durations, sizes=inputs.get("padded_sizes"))
        return {"f0": adaptor.predict(self.length_regulator(x, alignment=usual), usual, prosody)}


class TextEncoder(Block):
    """Encodes the symbols, [B, L, C]. Convolutions are also told each one's place."""

    def __init__(self, width: int, settings: StackSettings) -> None:
        super().__init__()
        self.symbol_positions = dense(3, width) if settings.kind == "convolution" else None
        self.stack = make_stack(width, settings)
        self.output_shape = (None, None, width)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        if self.symbol_positions is not None:
            x += self.symbol_positions(_sentence_positions(mask))
        return self.stack(x, mask, training=training)


class MelDecoder(Block):
    """Decodes the frames, [B, T, C], into a log-mel, [B, T, M]."""

    def __init__(self, settings: FastPitchSettings, mel: MelSettings) -> None:
        super().__init__()
        self.mel, width = mel, settings.width
        self.stack = make_stack(width, settings.decoder)
        self.mel_projection = dense(width, mel.bands, bias=TYPICAL_LOG_MEL, dtype="float32")
        self.harmonic_projection = dense(width, mel.bands) if settings.contour else None
        self.output_shape = (None, None, mel.bands)

    def call(
        self, y: tf.Tensor, mask: tf.Tensor, f0: tf.Tensor | None, training: bool = False
    ) -> tf.Tensor:
        y = self.stack(y, mask, training=training)
        mel = self.mel_projection(y)
        if self.harmonic_projection is not None:
            # Where harmonics fall is arithmetic, so the decoder learns only how deep they are.
            mel += (1 + self.harmonic_projection(y)) * harmonic_template(f0, self.mel)
        return mel


def _sentence_positions(mask: tf.Tensor) -> tf.Tensor:
    """[B, L, 3]: how far through the sentence a symbol is, and how near each end."""
    length = tf.reduce_sum(mask, axis=1, keepdims=True)
    index = tf.cast(tf.range(tf.shape(mask)[1]), tf.float32)[None, :, None] * mask
    through = 2 * index / tf.maximum(length, 1) - 1
    return tf.concat([through, 2 * tf.exp(-index / 10), 2 * tf.exp((index - length) / 10)], -1)


def _controls(inputs: Tensors, mask: tf.Tensor) -> dict[str, tf.Tensor]:
    """Each [B, L, 1]."""
    return {
        name: inputs[name][..., None] if name in inputs else neutral * tf.ones_like(mask)
        for name, neutral in NEUTRAL_CONTROLS.items()
    }
