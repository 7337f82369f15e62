"""FastPitch's variance adaptor, which decides how a sentence is said.

Shapes: B rows, L symbols, T frames, C channels. Pitch is in each speaker's standard deviations,
and F0 in Hz.
"""

import abc
from dataclasses import dataclass

import tensorflow as tf

from tacotron_tf.dsp.pitch import PitchRange, smooth_contour
from tacotron_tf.layers.basic import Block, Dropout, Tensors, conv1d, dense, layer_norm
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.models.fastpitch.settings import (
    ContourSettings,
    FastPitchSettings,
    PredictorSettings,
)
from tacotron_tf.text.symbols import SymbolTable

LONGEST_SYMBOL = 75.0  # Frames, at the usual pace.
SHORTEST_PAUSE = 2.5
TYPICAL_LOG_ENERGY = 4.0


@dataclass(frozen=True)
class Prosody:
    """What the pitch and energy of one batch depend on, besides its text."""

    inputs: Tensors  # The model's, which may hold a recording's `f0` and `energy`.
    alignment: HardAlignment
    pitch_range: PitchRange
    controls: Tensors  # Each [B, L, 1].


class VariancePredictor(Block):
    """Predicts one value for each symbol: [B, L, C] -> [B, L, 1]."""

    def __init__(self, inputs: int, settings: PredictorSettings, bias: float = 0.0) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        widths = [inputs, *[settings.width] * (settings.layers - 1)]
        self.convs = [conv1d(width, settings.width, settings.kernel) for width in widths]
        self.norms = [layer_norm(settings.width) for _ in widths]
        self.output_projection = dense(settings.width, 1, bias, dtype="float32")
        self.output_shape = (None, None, 1)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = self.dropout(norm(tf.nn.relu(conv(x * mask))), training=training)
        return self.output_projection(x) * mask


class DurationPredictor(VariancePredictor):
    """Predicts the logarithm of one more than each symbol's frames."""

    def __init__(self, settings: FastPitchSettings, symbols: SymbolTable) -> None:
        super().__init__(settings.width, settings.predictors)
        self.settings, self.symbols = settings, symbols

    def frames(
        self,
        log_durations: tf.Tensor,
        symbols: tf.Tensor,
        mask: tf.Tensor,
        pace: tf.Tensor | float = 1.0,
    ) -> tf.Tensor:
        """[B, L] whole frames."""
        lengths = tf.clip_by_value(tf.exp(log_durations) - 1, 0, LONGEST_SYMBOL)
        if self.settings.rounding == "lengths":
            return tf.cast(lengths / pace * mask + 0.5, tf.int32)[..., 0]
        spoken = tf.gather(self.symbols.spoken, symbols)[..., None]
        if not self.settings.learn_alignment:
            # A speaker either pauses or does not; the average of the two is a stutter.
            lengths *= tf.maximum(spoken, tf.cast(lengths > SHORTEST_PAUSE, tf.float32))
        lengths = tf.maximum(lengths / pace, 1.001 * spoken) * mask
        ends = tf.cast(tf.cumsum(lengths[..., 0], axis=1) + 0.5, tf.int32)
        return ends - tf.pad(ends[:, :-1], [[0, 0], [1, 0]])


class SymbolAdaptor(Block):
    """Predicts one value for each symbol, and adds that value's embedding to [B, L, C]."""

    typical = 0.0  # Where the prediction starts.

    def __init__(self, width: int, settings: PredictorSettings) -> None:
        super().__init__()
        self.predictor = VariancePredictor(width, settings, bias=self.typical)
        self.embedding = conv1d(1, width, 3)
        self.output_shape = (None, None, width)

    def call(
        self, x: tf.Tensor, mask: tf.Tensor, prosody: Prosody, training: bool = False
    ) -> tuple[tf.Tensor, Tensors]:
        value, outputs = self.choose(self.predictor(x, mask, training=training), prosody)
        return x + self.embedding(value * mask), outputs

    @abc.abstractmethod
    def choose(self, predicted: tf.Tensor, prosody: Prosody) -> tuple[tf.Tensor, Tensors]:
        """The value to embed, [B, L, 1], which is the recording's if there is one, and outputs."""


class SymbolPitchAdaptor(SymbolAdaptor):
    """One pitch for each symbol, as published."""

    def choose(self, predicted: tf.Tensor, prosody: Prosody) -> tuple[tf.Tensor, Tensors]:
        if "f0" not in prosody.inputs:
            scale, shift = prosody.controls["pitch_scale"], prosody.controls["pitch_shift"]
            return prosody.pitch_range.bend(predicted, scale, shift), {"pitch": predicted}
        f0 = prosody.alignment.average(prosody.inputs["f0"][..., None])
        pitch = prosody.pitch_range.standardise(f0)
        return pitch, {"pitch": predicted, "true_pitch": pitch}


class EnergyAdaptor(SymbolAdaptor):
    typical = TYPICAL_LOG_ENERGY

    def choose(self, predicted: tf.Tensor, prosody: Prosody) -> tuple[tf.Tensor, Tensors]:
        if "energy" not in prosody.inputs:
            return predicted, {"energy": predicted}
        energy = tf.math.log1p(prosody.alignment.average(prosody.inputs["energy"][..., None]))
        return energy, {"energy": predicted, "true_energy": energy}


class FramePitchAdaptor(Block):
    """Adds each frame's pitch and voicing to [B, T, C]. A vocoder can then follow the same F0."""

    def __init__(self, width: int, settings: ContourSettings) -> None:
        super().__init__()
        self.liveliness, self.smoothing = settings.liveliness, settings.smoothing
        self.predictor = ContourPredictor(width, settings)
        self.embedding = conv1d(2, width, 3)
        self.output_shape = (None, None, width)

    def call(self, y: tf.Tensor, f0: tf.Tensor, *, pitch_range: PitchRange) -> tf.Tensor:
        f0 = f0[..., None]  # [B, T, 1]
        melody = [pitch_range.standardise(f0), tf.cast(f0 > 0, tf.float32)]
        return y + self.embedding(tf.concat(melody, axis=-1))

    def teacher_forced(self, y: tf.Tensor, prosody: Prosody, training: bool) -> Tensors:
        """The recording's `f0`, the predictions, and the pitch that they should be."""
        f0 = prosody.inputs["f0"]
        pitch, voicing = self.predictor(y, prosody.alignment.mask, training=training)
        true_pitch = prosody.pitch_range.standardise(f0[..., None])
        return {"f0": f0, "pitch": pitch, "voicing": voicing, "true_pitch": true_pitch}

    def predict(self, y: tf.Tensor, source: HardAlignment, prosody: Prosody) -> tf.Tensor:
        """F0 [B, T] on the frames of `prosody`, from `y` on those of `source`."""
        alignment, controls = prosody.alignment, prosody.controls
        pitch, voicing = self.predictor(y, source.mask, training=False)
        voiced = tf.cast(voicing > 0, tf.float32) * source.mask
        pitch = smooth_contour(pitch, voiced, self.smoothing)
        pitch, voicing = (alignment.stretch(x, source) for x in (pitch, voicing))
        scale, shift = (alignment.expand(controls[name]) for name in ("pitch_scale", "pitch_shift"))
        hz = prosody.pitch_range.to_hz(pitch * self.liveliness, scale, shift)
        return (hz * tf.cast(voicing > 0, tf.float32) * alignment.mask)[..., 0]


class ContourPredictor(Block):
    """Predicts each frame's pitch and log-odds of voicing: [B, T, C] -> two of [B, T, 1]."""

    def __init__(self, inputs: int, settings: ContourSettings) -> None:
        super().__init__()
        self.input_projection = dense(inputs, settings.width)
        self.stack = make_stack(settings.width, settings.stack)
        self.output_projection = dense(settings.width, 2)

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> list[tf.Tensor]:
        hidden = self.stack(self.input_projection(x), mask, training=training)
        return tf.split(self.output_projection(hidden), 2, axis=-1)
