"""A source-filter vocoder. Shapes: B rows, T frames, M mel bands, K filter bands, F bins.

A small network turns each frame into two filters. One shapes pulses at the frame's pitch, the
other shapes noise, and their sum is the speech. Nothing runs once a sample but arithmetic.
A source network may first reshape the pulses and the noise, a few samples at a time.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.layers import excitation
from tacotron_tf.layers.basic import dense, sequence_mask
from tacotron_tf.layers.fourier import Spectrum, multiply
from tacotron_tf.layers.harmonics import harmonic_ripple, pitch_position
from tacotron_tf.layers.noise import low_fluctuation_noise, white_noise
from tacotron_tf.layers.stacks import ConvolutionStack
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.source_filter.filters import FilterBank
from tacotron_tf.models.source_filter.pitch_estimator import PitchEstimator
from tacotron_tf.models.source_filter.settings import SourceFilterSettings
from tacotron_tf.models.source_filter.source_network import SourceNetwork
from tacotron_tf.models.vocoder import Vocoder

_LOUDEST_LOG_GAIN = 4.0
_NOISES = {"gaussian": white_noise, "low_fluctuation": low_fluctuation_noise}


class Filters(NamedTuple):
    pulse_gains: tf.Tensor  # [B, T, K], logarithms like the other gains
    noise_gains: tf.Tensor  # [B, T, K]
    turn: tf.Tensor  # [B, T, phase bands], radians
    bursts: tf.Tensor  # [B, T, bursts]
    pulse_bursts: tf.Tensor | None  # [B, T, bursts]


@register_model
class SourceFilter(Vocoder):
    """The default vocoder. Given no `f0`, it estimates one from the mel.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        audio = SourceFilter.from_voice("bundled")({"mel": mel})["audio"]
    """

    settings_class = SourceFilterSettings

    def __init__(
        self, settings: SourceFilterSettings, context: ModelContext, **kwargs: Any
    ) -> None:
        super().__init__(settings, context, **kwargs)
        require(
            not context.mel.preemphasis and context.mel.framing == "centred",
            "The source_filter vocoder needs mel.preemphasis=0 and centred frames. "
            "Use --vocoder none, or train a HiFi-GAN on these features.",
        )
        self.mel = context.mel
        self.streams, self.context_frames = settings.streams, settings.context_frames
        self._bank = FilterBank(settings, self.mel)
        self._sizes = (settings.bands, settings.bands, settings.phase_bands, settings.bursts)
        self.input_projection = dense(
            2 * self.mel.bands + 2, settings.width, name="input_projection"
        )
        self.stack = ConvolutionStack(settings.width, settings.stack, name="stack")
        self.output_projection = dense(
            settings.width, sum(self._sizes), gain=0.1, name="output_projection"
        )
        self.pulse_burst_projection = None
        if settings.pulse_bursts:
            self.pulse_burst_projection = dense(
                settings.width, settings.bursts, gain=0.1, name="pulse_burst_projection"
            )
        self.source_network = None
        if source := settings.source_network:
            self.source_network = SourceNetwork(source, settings.width, self.mel.hop_size)
        self.pitch_estimator = PitchEstimator(self.mel.bands)

    def complete(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        if "f0" in inputs:
            return dict(inputs)
        mask = sequence_mask(inputs["frames"], inputs["mel"])
        return {**inputs, "f0": self.pitch_estimator.estimate(inputs["mel"], mask)}

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        hop = self.mel.hop_size
        mask = sequence_mask(inputs["frames"], inputs["mel"])  # [B, T, 1]
        f0 = inputs["f0"] * mask[..., 0]
        hidden = self._encode(inputs["mel"], f0, mask)  # [B, T, width]
        filters = self._filters(hidden, inputs["mel"], f0)

        f0 = excitation.spread_voicing(f0, self.settings.voicing_spread) * mask[..., 0]
        source = _NOISES[self.settings.noise]
        pulses, noise, phases = excitation.sources(inputs, f0, self.mel, source)  # [B, T, hop]
        gate = tf.cast(f0 > 0, tf.float32)[..., None]
        if self.source_network is not None:
            pulses, noise = self.source_network(pulses * gate, noise, hidden, mask)
        periodic = self._filter_pulses(pulses, gate, filters)
        aperiodic = self._filter_noise(noise, mask, filters)
        real, imaginary = map(tf.add, periodic, aperiodic)  # Each [B, T, F]
        return {"audio": excitation.to_audio(real, imaginary, mask, hop), "phases": phases}

    def _filter_pulses(self, pulses: tf.Tensor, gate: tf.Tensor, filters: Filters) -> Spectrum:
        hop = self.mel.hop_size
        if filters.pulse_bursts is not None:
            gate *= self._bank.loudness_curve(filters.pulse_bursts)
        response = self._bank.minimum_phase(filters.pulse_gains, filters.turn)
        return multiply(excitation.spectrum(pulses, gate, hop, 4 * hop), response)

    def _filter_noise(self, noise: tf.Tensor, mask: tf.Tensor, filters: Filters) -> Spectrum:
        hop, gate = self.mel.hop_size, mask * self._bank.loudness_curve(filters.bursts)
        real, imaginary = excitation.spectrum(noise, gate, hop, 4 * hop)
        if self.settings.noise_phase == "minimum":
            return multiply((real, imaginary), self._bank.minimum_phase(filters.noise_gains))
        gain = self._bank.zero_phase(filters.noise_gains)
        return real * gain, imaginary * gain

    def _encode(self, mel: tf.Tensor, f0: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        ripple = harmonic_ripple(f0, self.mel)  # [B, T, M]
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pitch = (pitch_position(f0)[..., None] - 0.4) * 10 * voiced
        features = tf.concat([(mel + 5) / 2, ripple, pitch, voiced], axis=-1)
        return self.stack(self.input_projection(features), mask)

    def _filters(self, hidden: tf.Tensor, mel: tf.Tensor, f0: tf.Tensor) -> Filters:
        """Gains are offsets from the mel itself, so even an untrained vocoder is understood."""
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pulse, noise, turn, bursts = tf.split(self.output_projection(hidden), self._sizes, axis=-1)
        envelope, pulse_bursts = self._bank.envelope(mel), None
        if self.pulse_burst_projection is not None:
            pulse_bursts = 2 * tf.tanh(self.pulse_burst_projection(hidden))
        return Filters(
            pulse_gains=tf.minimum(envelope + pulse - 2 * (1 - voiced), _LOUDEST_LOG_GAIN),
            noise_gains=tf.minimum(envelope + noise - 2 * voiced, _LOUDEST_LOG_GAIN),
            turn=3 * turn,
            bursts=3 * tf.tanh(bursts),
            pulse_bursts=pulse_bursts,
        )
