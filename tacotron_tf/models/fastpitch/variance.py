"""FastPitch's variance adaptor, which decides how a sentence is said.

Shapes: B rows, L symbols, T frames, C channels. Pitch is in each speaker's standard deviations,
and F0 in Hz.
"""

from typing import ClassVar

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Seed, branch, conv1d, dense, dropout, layer_norm
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.pitch import PitchRange, smooth_contour
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.fastpitch.settings import (
    ContourSettings,
    FastPitchSettings,
    PredictorSettings,
)
from tacotron_tf.text.symbols import SymbolTable

LONGEST_SYMBOL = 75.0  # Frames, at the usual pace.
SHORTEST_PAUSE = 2.5
TYPICAL_LOG_ENERGY = 4.0


class VariancePredictor(Block):
    """[B, L, C] -> [B, L, 1]."""

    def __init__(
        self, inputs: int, settings: PredictorSettings, bias: float = 0.0, name: str | None = None
    ) -> None:
        super().__init__(name)
        self.rate = settings.dropout
        widths = [inputs, *[settings.width] * (settings.layers - 1)]
        self.convs = [conv1d(width, settings.width, settings.kernel) for width in widths]
        self.norms = [layer_norm(settings.width) for _ in widths]
        self.output_projection = dense(settings.width, 1, bias, dtype="float32")
        self.output_shape = (None, None, 1)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = dropout(norm(tf.nn.relu(conv(x * mask))), self.rate, branch(seed, index))
        return self.output_projection(x) * mask


class DurationPredictor(VariancePredictor):
    """Predicts the logarithm of one more than each symbol's frames."""

    def __init__(self, settings: FastPitchSettings, symbols: SymbolTable) -> None:
        super().__init__(settings.width, settings.predictors, name="duration_predictor")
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


class SymbolPitchAdaptor(Block):
    """Adds one pitch for each symbol to [B, L, C], as published."""

    stored_names: ClassVar = {"predictor": "pitch_predictor", "embedding": "pitch_embedding"}

    def __init__(self, width: int, settings: PredictorSettings) -> None:
        super().__init__("pitch_adaptor")
        self.predictor = VariancePredictor(width, settings)
        self.embedding = conv1d(1, width, 3)
        self.output_shape = (None, None, width)

    def call(
        self,
        x: tf.Tensor,
        mask: tf.Tensor,
        true_f0: tf.Tensor | None,
        *,
        alignment: HardAlignment,
        pitch_range: PitchRange,
        controls: Tensors,
        seed: Seed = None,
    ) -> tuple[tf.Tensor, Tensors]:
        out = {"pitch": self.predictor(x, mask, seed=branch(seed, "pitch"))}  # [B, L, 1]
        if true_f0 is None:
            pitch = pitch_range.bend(out["pitch"], controls["pitch_scale"], controls["pitch_shift"])
        else:
            pitch = pitch_range.standardise(alignment.average(true_f0[..., None]))
            out["true_pitch"] = pitch
        return x + self.embedding(pitch * mask), out


class EnergyAdaptor(Block):
    """Adds one energy for each symbol to [B, L, C]."""

    stored_names: ClassVar = {"predictor": "energy_predictor", "embedding": "energy_embedding"}

    def __init__(self, width: int, settings: PredictorSettings) -> None:
        super().__init__("energy_adaptor")
        self.predictor = VariancePredictor(width, settings, bias=TYPICAL_LOG_ENERGY)
        self.embedding = conv1d(1, width, 3)
        self.output_shape = (None, None, width)

    def call(
        self,
        x: tf.Tensor,
        mask: tf.Tensor,
        true_energy: tf.Tensor | None,
        *,
        alignment: HardAlignment,
        seed: Seed = None,
    ) -> tuple[tf.Tensor, Tensors]:
        energy = self.predictor(x, mask, seed=branch(seed, "energy"))  # [B, L, 1]
        out = {"energy": energy}
        if true_energy is not None:
            energy = tf.math.log1p(alignment.average(true_energy[..., None]))
            out["true_energy"] = energy
        return x + self.embedding(energy * mask), out


class FramePitchAdaptor(Block):
    """Adds each frame's pitch and voicing to [B, T, C]. A vocoder can then follow the same F0."""

    stored_names: ClassVar = {"predictor": "contour_predictor", "embedding": "contour_embedding"}

    def __init__(self, width: int, settings: ContourSettings) -> None:
        super().__init__("frame_pitch_adaptor")
        self.liveliness, self.smoothing = settings.liveliness, settings.smoothing
        self.predictor = ContourPredictor(width, settings)
        self.embedding = conv1d(2, width, 3)
        self.output_shape = (None, None, width)

    def call(self, y: tf.Tensor, f0: tf.Tensor, *, pitch_range: PitchRange) -> tf.Tensor:
        f0 = f0[..., None]  # [B, T, 1]
        melody = [pitch_range.standardise(f0), tf.cast(f0 > 0, tf.float32)]
        return y + self.embedding(tf.concat(melody, axis=-1))

    def compare(
        self, y: tf.Tensor, mask: tf.Tensor, f0: tf.Tensor, pitch_range: PitchRange, seed: Seed
    ) -> Tensors:
        """The predictions, and the pitch that they should be."""
        pitch, voicing = self.predictor(y, mask, seed=branch(seed, "pitch"))
        true_pitch = pitch_range.standardise(f0[..., None])
        return {"pitch": pitch, "voicing": voicing, "true_pitch": true_pitch}

    def predict_f0(
        self,
        y: tf.Tensor,
        source: HardAlignment,
        alignment: HardAlignment,
        pitch_range: PitchRange,
        controls: Tensors,
    ) -> tf.Tensor:
        """[B, T] on the frames of `alignment`, from `y` on those of `source`."""
        pitch, voicing = self.predictor(y, source.mask)
        pitch = smooth_contour(
            pitch, tf.cast(voicing > 0, tf.float32) * source.mask, self.smoothing
        )
        pitch, voicing = (alignment.stretch(x, source) for x in (pitch, voicing))
        scale, shift = (alignment.expand(controls[name]) for name in ("pitch_scale", "pitch_shift"))
        hz = pitch_range.to_hz(pitch * self.liveliness, scale, shift)
        return (hz * tf.cast(voicing > 0, tf.float32) * alignment.mask)[..., 0]


class ContourPredictor(Block):
    """[B, T, C] -> pitch and the log-odds of voicing, each [B, T, 1]."""

    def __init__(self, inputs: int, settings: ContourSettings) -> None:
        super().__init__()
        self.input_projection = dense(inputs, settings.width)
        self.stack = make_stack(settings.width, settings.stack)
        self.output_projection = dense(settings.width, 2)

    def call(self, x: tf.Tensor, mask: tf.Tensor, *, seed: Seed = None) -> list[tf.Tensor]:
        hidden = self.stack(self.input_projection(x), mask, seed=seed)
        return tf.split(self.output_projection(hidden), 2, axis=-1)
