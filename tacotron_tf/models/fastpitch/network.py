"""FastPitch (Łańcucki, 2021). Shapes: B sentences, L symbols, T frames, C channels, M bands."""

import math

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv, Seed, Table, branch, sequence_mask
from tacotron_tf.layers.harmonics import harmonic_ripple
from tacotron_tf.layers.length_regulator import LengthRegulator
from tacotron_tf.layers.pitch import PitchRange
from tacotron_tf.layers.sharpening import sharpen, sharpen_formants
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.models.conditioning.network import Identity, Who
from tacotron_tf.models.context import NEUTRAL_CONTROLS, ModelContext
from tacotron_tf.models.fastpitch.aligner import Aligner
from tacotron_tf.models.fastpitch.predictors import ContourPredictor, SymbolPredictor
from tacotron_tf.models.fastpitch.settings import FastPitchSettings
from tacotron_tf.models.interfaces import Tensors

LONGEST_SYMBOL = 75.0  # Frames, at the usual pace.
SHORTEST_PAUSE = 2.5
TYPICAL_LOG_MEL = -5.5
TYPICAL_LOG_ENERGY = 4.0


class FastPitch(Block):
    def __init__(self, settings: FastPitchSettings, context: ModelContext) -> None:
        super().__init__()
        self.settings, self.context = settings, context
        self.controls, self.streams = settings.controls, settings.streams
        self.has_horizon = settings.decoder.kind == "convolution"
        width, bands = settings.width, context.mel.bands

        self.symbol_table = Table(len(context.symbols), width)
        self.tables = {"symbol_table/rows": "symbols"}
        self.identity = Identity(settings.identity, context, width)
        self.tables |= {f"identity/{name}": kind for name, kind in self.identity.tables.items()}
        if settings.encoder.kind == "convolution":
            self.symbol_positions = Conv(3, width)
        self.encoder = make_stack(width, settings.encoder)

        self.duration_predictor = SymbolPredictor(width, settings.predictors)
        if settings.contour:
            self.contour_predictor = ContourPredictor(width, settings.contour)
            self.contour_embedding = Conv(2, width, kernel=3)
            self.ripple_projection = Conv(width, bands)
        else:
            self.pitch_predictor = SymbolPredictor(width, settings.predictors)
            self.pitch_embedding = Conv(1, width, kernel=3)
        if settings.energy:
            self.energy_predictor = SymbolPredictor(width, settings.predictors)
            self.energy_embedding = Conv(1, width, kernel=3)
            self.energy_predictor.output_projection.bias.assign([TYPICAL_LOG_ENERGY])

        if settings.decoder.kind == "convolution":
            self.frame_positions = Conv(4, width)
        self.decoder = make_stack(width, settings.decoder)
        self.mel_projection = Conv(width, bands, bias=TYPICAL_LOG_MEL)
        if settings.learn_alignment:
            self.aligner = Aligner(width, bands, settings.aligner)

    def infer(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        outputs = self.predict(inputs)
        outputs["mel"] = self.sharpened(outputs["mel"])
        if "horizon" in inputs:
            outputs |= {name: outputs[name][:, : inputs["horizon"][0]] for name in self.streams}
        return {name: outputs[name] for name in (*self.streams, "frames", "durations")}

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        deepen = sharpen_formants if self.settings.contour else sharpen
        return deepen(mel, self.settings.sharpening)

    def predict(self, inputs: Tensors, seed: Seed = None) -> dict[str, tf.Tensor]:
        """The whole model. True `durations`, `f0` and `energy` among the inputs are followed.

        Each prediction `x` then comes with `true_x`, the same quantity from those inputs.
        """
        settings, out = self.settings, {}
        valid = sequence_mask(inputs["lengths"], inputs["symbols"])  # [B, L, 1]
        controls = {  # Each [B, L, 1]
            name: inputs[name][..., None] if name in inputs else neutral * tf.ones_like(valid)
            for name, neutral in NEUTRAL_CONTROLS.items()
        }
        who = self.identity(inputs, seed=branch(seed, "identity"))
        pitch_range = PitchRange(who.pitch_mean, who.pitch_std)
        true_f0 = inputs["f0"][..., None] if "f0" in inputs else None  # [B, T, 1]

        x = self._encode(inputs["symbols"], who, valid, branch(seed, "encoder"))  # [B, L, C]

        out["log_durations"] = self.duration_predictor(x, valid, seed=branch(seed, "durations"))
        if (durations := inputs.get("durations")) is None:
            durations = self._frames(
                out["log_durations"], controls["pace"], inputs["symbols"], valid
            )
        timeline = LengthRegulator(durations, self._steps(inputs, durations))

        if not settings.contour:
            out["pitch"] = self.pitch_predictor(x, valid, seed=branch(seed, "pitch"))  # [B, L, 1]
            if true_f0 is None:
                pitch = pitch_range.bend(
                    out["pitch"], controls["pitch_scale"], controls["pitch_shift"]
                )
            else:
                pitch = out["true_pitch"] = pitch_range.standardise(timeline.average(true_f0))
            x += self.pitch_embedding(pitch * valid)

        if settings.energy:
            energy = out["energy"] = self.energy_predictor(x, valid, seed=branch(seed, "energy"))
            if "energy" in inputs:
                energy = tf.math.log1p(timeline.average(inputs["energy"][..., None]))
                out["true_energy"] = energy
            x += self.energy_embedding(energy * valid)

        y = self._to_frames(x, timeline)  # [B, T, C]

        if settings.contour:
            if true_f0 is None:
                usual = LengthRegulator(
                    self._frames(out["log_durations"], 1.0, inputs["symbols"], valid)
                )
                f0 = self._predict_f0(x, usual, timeline, pitch_range, controls)
            else:
                out["pitch"], out["voicing"] = self.contour_predictor(  # Each [B, T, 1]
                    y, timeline.valid, seed=branch(seed, "pitch")
                )
                f0, out["true_pitch"] = true_f0, pitch_range.standardise(true_f0)
            melody = [pitch_range.standardise(f0), tf.cast(f0 > 0, tf.float32)]
            y += self.contour_embedding(tf.concat(melody, axis=-1))
            out["f0"] = f0[..., 0]

        y = self.decoder(y, timeline.valid, seed=branch(seed, "decoder"))
        mel = self.mel_projection(y)  # [B, T, M]
        if settings.contour:
            # Where harmonics fall is arithmetic, so the decoder learns only how deep they are.
            mel += (1 + self.ripple_projection(y)) * harmonic_ripple(out["f0"], self.context.mel)
        mel += timeline.expand(controls["volume"]) * (math.log(10) / 20)
        return out | {
            "mel": mel * timeline.valid,
            "frames": timeline.frames,
            "durations": durations,
        }

    def _encode(self, symbols: tf.Tensor, who: Who, valid: tf.Tensor, seed: Seed) -> tf.Tensor:
        x = self.symbol_table(symbols)
        if who.text is not None:
            x += who.text
        if self.settings.encoder.kind == "convolution":
            x += self.symbol_positions(_sentence_positions(valid))
        return self.encoder(x, valid, seed=seed)

    def _steps(self, inputs: Tensors, durations: tf.Tensor) -> tf.Tensor | None:
        """How many frames to decode; None for as many as the longest row has."""
        if "horizon" not in inputs:
            return tf.shape(inputs["f0"])[1] if "f0" in inputs else None
        decoder = self.settings.decoder
        reach = decoder.blocks * (decoder.kernel // 2) + 1  # The last is the contour embedding's.
        longest = tf.reduce_max(tf.reduce_sum(durations, axis=1))
        return tf.maximum(tf.minimum(inputs["horizon"][0] + reach, longest), 1)

    def _predict_f0(
        self,
        x: tf.Tensor,
        usual: LengthRegulator,
        timeline: LengthRegulator,
        pitch_range: PitchRange,
        controls: Tensors,
    ) -> tf.Tensor:
        """[B, T, 1] in Hz. Predicted at the usual pace and stretched, so pace leaves it alone."""
        contour = self.contour_predictor(self._to_frames(x, usual), usual.valid)
        pitch, voicing = (timeline.stretch(each, usual) for each in contour)
        scale, shift = (timeline.expand(controls[name]) for name in ("pitch_scale", "pitch_shift"))
        hz = pitch_range.to_hz(pitch * self.contour_predictor.liveliness, scale, shift)
        return hz * tf.cast(voicing > 0, tf.float32) * timeline.valid

    def _to_frames(self, x: tf.Tensor, timeline: LengthRegulator) -> tf.Tensor:
        y = timeline.expand(x)
        if self.settings.decoder.kind == "convolution":
            y += self.frame_positions(timeline.positions())
        return y

    def _frames(
        self,
        log_durations: tf.Tensor,
        pace: tf.Tensor | float,
        symbols: tf.Tensor,
        valid: tf.Tensor,
    ) -> tf.Tensor:
        """[B, L] whole frames."""
        lengths = tf.clip_by_value(tf.exp(log_durations) - 1, 0, LONGEST_SYMBOL)
        if self.settings.rounding == "lengths":
            return tf.cast(lengths / pace * valid + 0.5, tf.int32)[..., 0]
        spoken = tf.gather(self.context.symbols.spoken, symbols)[..., None]
        if not self.settings.learn_alignment:
            # A speaker either pauses or does not; the average of the two is a stutter.
            lengths *= tf.maximum(spoken, tf.cast(lengths > SHORTEST_PAUSE, tf.float32))
        lengths = tf.maximum(lengths / pace, 1.001 * spoken) * valid
        ends = tf.cast(tf.cumsum(lengths[..., 0], axis=1) + 0.5, tf.int32)
        return ends - tf.pad(ends[:, :-1], [[0, 0], [1, 0]])


def _sentence_positions(valid: tf.Tensor) -> tf.Tensor:
    """[B, L, 3]: how far through the sentence a symbol is, and how near each end."""
    length = tf.reduce_sum(valid, axis=1, keepdims=True)
    index = tf.cast(tf.range(tf.shape(valid)[1]), tf.float32)[None, :, None] * valid
    through = 2 * index / tf.maximum(length, 1) - 1
    return tf.concat([through, 2 * tf.exp(-index / 10), 2 * tf.exp((index - length) / 10)], -1)
