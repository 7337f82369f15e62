"""FastPitch (Łańcucki, 2021). Shapes: B sentences, L symbols, T frames, C channels, M bands."""

import math
from typing import Any, ClassVar

import tensorflow as tf

from tacotron_tf.layers.basic import Seed, branch, dropout_seed, embedding, sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment, LengthRegulator
from tacotron_tf.layers.losses import Loss
from tacotron_tf.layers.pitch import PitchRange
from tacotron_tf.layers.sharpening import sharpen, sharpen_formants
from tacotron_tf.models.acoustic import AcousticModel, Objective, Tensors
from tacotron_tf.models.conditioning.network import SpeakerConditioning
from tacotron_tf.models.context import NEUTRAL_CONTROLS, ModelContext
from tacotron_tf.models.fastpitch.aligner import Aligner
from tacotron_tf.models.fastpitch.blocks import MelDecoder, TextEncoder
from tacotron_tf.models.fastpitch.losses import fastpitch_losses
from tacotron_tf.models.fastpitch.settings import FastPitchLossSettings, FastPitchSettings
from tacotron_tf.models.fastpitch.variance import (
    DurationPredictor,
    EnergyAdaptor,
    FramePitchAdaptor,
    SymbolPitchAdaptor,
)
from tacotron_tf.models.registry import register_model


@register_model
class FastPitch(AcousticModel):
    """Predicts every frame at once, from predicted durations and pitch.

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
    stored_names: ClassVar = {
        "embedding": "symbol_table",
        "conditioning": "identity",
        **dict.fromkeys(("encoder", "pitch_adaptor", "energy_adaptor"), ""),
        **dict.fromkeys(("length_regulator", "frame_pitch_adaptor", "decoder"), ""),
    }

    def __init__(self, settings: FastPitchSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        width, contour = settings.width, settings.contour
        self.has_horizon = settings.decoder.kind == "convolution"
        self.embedding = embedding(len(context.symbols), width, name="embedding")
        self.conditioning = SpeakerConditioning(settings.identity, context, width)
        self.encoder = TextEncoder(width, settings.encoder)
        self.aligner = None
        if settings.learn_alignment:
            self.aligner = Aligner(width, context.mel.bands, settings.aligner)
        self.duration_predictor = DurationPredictor(settings, context.symbols)
        self.pitch_adaptor = None if contour else SymbolPitchAdaptor(width, settings.predictors)
        self.energy_adaptor = EnergyAdaptor(width, settings.predictors) if settings.energy else None
        self.length_regulator = LengthRegulator(width, settings.decoder.kind == "convolution")
        self.frame_pitch_adaptor = FramePitchAdaptor(width, contour) if contour else None
        self.decoder = MelDecoder(settings, context.mel)
        self.tables = {"symbol_table/rows": "symbols", **self.conditioning.tables}

    def call(
        self, inputs: Tensors, training: bool = False, *, seed: Seed = None
    ) -> dict[str, tf.Tensor]:
        seed, out = dropout_seed(training, seed), {}
        symbols = inputs["symbols"]
        mask = sequence_mask(inputs["lengths"], symbols)  # [B, L, 1]
        controls = _controls(inputs, mask)
        speaker = self.conditioning(inputs, seed=seed)
        pitch_range = PitchRange(speaker.pitch_mean, speaker.pitch_std)

        # Encoder
        embedded = self.embedding(symbols)  # [B, L, C]
        x = self.encoder(speaker.add_to(embedded), mask, seed=branch(seed, "encoder"))

        # Variance adaptor
        log_durations = self.duration_predictor(x, mask, seed=branch(seed, "durations"))
        durations = inputs.get("durations")
        if self.aligner is not None and "mel" in inputs:
            durations, out["alignment_logits"] = self.aligner(embedded, inputs)
        if durations is None:
            durations = self.duration_predictor.frames(
                log_durations, symbols, mask, controls["pace"]
            )
        sizes = inputs.get("padded_sizes")  # A GPU is quicker with few shapes.
        alignment = HardAlignment(durations, self._frames_to_decode(inputs, durations), sizes)
        shared: dict[str, Any] = {
            "alignment": alignment,
            "pitch_range": pitch_range,
            "controls": controls,
        }
        if self.pitch_adaptor is not None:
            x, pitch = self.pitch_adaptor(x, mask, inputs.get("f0"), seed=seed, **shared)
            out |= pitch
        if self.energy_adaptor is not None:
            true_energy = inputs.get("energy")
            x, energy = self.energy_adaptor(x, mask, true_energy, alignment=alignment, seed=seed)
            out |= energy

        # Length regulator
        y = self.length_regulator(x, alignment=alignment)  # [B, T, C]
        if self.frame_pitch_adaptor is not None:
            f0 = inputs.get("f0")
            if f0 is None:  # Predicted at the usual pace and stretched, so pace keeps the melody.
                usual_durations = self.duration_predictor.frames(log_durations, symbols, mask)
                usual = HardAlignment(usual_durations, sizes=sizes)
                at_usual_pace = self.length_regulator(x, alignment=usual)
                f0 = self.frame_pitch_adaptor.predict_f0(at_usual_pace, usual, **shared)
            else:
                out |= self.frame_pitch_adaptor.compare(y, alignment.mask, f0, pitch_range, seed)
            y, out["f0"] = self.frame_pitch_adaptor(y, f0, pitch_range=pitch_range), f0

        # Decoder
        mel = self.decoder(y, alignment.mask, out.get("f0"), seed=branch(seed, "decoder"))
        mel += alignment.expand(controls["volume"]) * (math.log(10) / 20)
        return out | {
            "mel": mel * alignment.mask,  # [B, T, M]
            "frames": alignment.frames,
            "durations": durations,
            "log_durations": log_durations,
        }

    def compute_losses(
        self, batch: Tensors, outputs: Tensors, objective: Objective
    ) -> dict[str, Loss]:
        return fastpitch_losses(batch, outputs, objective)

    def infer(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        outputs = super().infer(inputs)
        if "horizon" in inputs:
            outputs |= {name: outputs[name][:, : inputs["horizon"][0]] for name in self.streams}
        return outputs

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        deepen = sharpen_formants if self.settings.contour else sharpen
        return deepen(mel, self.settings.sharpening)

    def _frames_to_decode(self, inputs: Tensors, durations: tf.Tensor) -> tf.Tensor | None:
        """None stands for as many as the longest row has."""
        if "horizon" not in inputs:
            return tf.shape(inputs["f0"])[1] if "f0" in inputs else None
        decoder = self.settings.decoder
        reach = decoder.reach + 1  # The last is the pitch embedding's.
        longest = tf.reduce_max(tf.reduce_sum(durations, axis=1))
        return tf.maximum(tf.minimum(inputs["horizon"][0] + reach, longest), 1)


def _controls(inputs: Tensors, mask: tf.Tensor) -> dict[str, tf.Tensor]:
    """Each [B, L, 1]."""
    return {
        name: inputs[name][..., None] if name in inputs else neutral * tf.ones_like(mask)
        for name, neutral in NEUTRAL_CONTROLS.items()
    }
