"""A source-filter vocoder. Shapes: B rows, T frames, M mel bands, K filter bands, F bins.

A small network turns each frame into two filters. One shapes pulses at the frame's pitch, the
other shapes noise, and their sum is the speech. Nothing runs once a sample but arithmetic.
A source network may first reshape the pulses and the noise, a few samples at a time.
Those steps are its subframes, S in all.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from tacotron_tf.config import require
from tacotron_tf.dsp import excitation
from tacotron_tf.dsp.pitch import harmonic_template, pitch_position
from tacotron_tf.layers.basic import Block, dense, sequence_mask
from tacotron_tf.layers.fourier import Spectrum, multiply
from tacotron_tf.layers.stacks import ConvolutionStack
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.source_filter.filters import FilterBank
from tacotron_tf.models.source_filter.pitch_estimator import PitchEstimator
from tacotron_tf.models.source_filter.settings import SourceFilterSettings, SourceNetworkSettings
from tacotron_tf.models.vocoder import Vocoder

_LOUDEST_LOG_GAIN = 4.0
_NOISES = {"gaussian": excitation.white_noise, "low_fluctuation": excitation.low_fluctuation_noise}


class Filters(NamedTuple):
    pulse_gains: tf.Tensor  # [B, T, K], logarithms like the other gains
    noise_gains: tf.Tensor  # [B, T, K]
    phase_offsets: tf.Tensor  # [B, T, phase bands], radians
    noise_subframe_gains: tf.Tensor  # [B, T, settings.bursts]
    pulse_subframe_gains: tf.Tensor | None  # [B, T, settings.bursts]


@register_model
class SourceFilter(Vocoder):
    """Turns a mel and F0 into sound by filtering pulses and noise. It estimates a missing `f0`.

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
        self.input_projection = dense(2 * self.mel.bands + 2, settings.width)
        self.stack = ConvolutionStack(settings.width, settings.stack)
        self.output_projection = dense(settings.width, sum(self._sizes), gain=0.1)
        self.pulse_burst_projection = None
        if settings.pulse_bursts:
            self.pulse_burst_projection = dense(settings.width, settings.bursts, gain=0.1)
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
        if filters.pulse_subframe_gains is not None:
            gate *= self._bank.loudness_curve(filters.pulse_subframe_gains)
        response = self._bank.minimum_phase(filters.pulse_gains, filters.phase_offsets)
        return multiply(excitation.spectrum(pulses, gate, hop, 4 * hop), response)

    def _filter_noise(self, noise: tf.Tensor, mask: tf.Tensor, filters: Filters) -> Spectrum:
        hop, gate = (
            self.mel.hop_size,
            mask * self._bank.loudness_curve(filters.noise_subframe_gains),
        )
        real, imaginary = excitation.spectrum(noise, gate, hop, 4 * hop)
        if self.settings.noise_phase == "minimum":
            return multiply((real, imaginary), self._bank.minimum_phase(filters.noise_gains))
        gain = self._bank.zero_phase(filters.noise_gains)
        return real * gain, imaginary * gain

    def _encode(self, mel: tf.Tensor, f0: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        harmonics = harmonic_template(f0, self.mel)  # [B, T, M]
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pitch = (pitch_position(f0)[..., None] - 0.4) * 10 * voiced
        features = tf.concat([(mel + 5) / 2, harmonics, pitch, voiced], axis=-1)
        return self.stack(self.input_projection(features), mask)

    def _filters(self, hidden: tf.Tensor, mel: tf.Tensor, f0: tf.Tensor) -> Filters:
        """Gains are offsets from the mel itself, so even an untrained vocoder is understood."""
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pulse, noise, phase, subframes = tf.split(self.output_projection(hidden), self._sizes, -1)
        envelope, pulse_subframes = self._bank.envelope(mel), None
        if self.pulse_burst_projection is not None:
            pulse_subframes = 2 * tf.tanh(self.pulse_burst_projection(hidden))
        return Filters(
            pulse_gains=tf.minimum(envelope + pulse - 2 * (1 - voiced), _LOUDEST_LOG_GAIN),
            noise_gains=tf.minimum(envelope + noise - 2 * voiced, _LOUDEST_LOG_GAIN),
            phase_offsets=3 * phase,
            noise_subframe_gains=3 * tf.tanh(subframes),
            pulse_subframe_gains=pulse_subframes,
        )


class SourceNetwork(Block):
    """Gives each sample of both sources a gain and a shift, as no filter of a frame could."""

    def __init__(self, settings: SourceNetworkSettings, frame_width: int, hop: int) -> None:
        super().__init__()
        require(
            hop % settings.subframes == 0,
            f"source_network.subframes ({settings.subframes}) must divide mel.hop_size ({hop}).",
        )
        self.settings, self.hop, self.size = settings, hop, hop // settings.subframes
        self.frame_projection = dense(frame_width, settings.subframes * settings.conditioning)
        self.input_projection = dense(2 * self.size + settings.conditioning, settings.width)
        self.stack = ConvolutionStack(settings.width, settings.stack)
        self.output_projection = dense(settings.width, 4 * self.size, gain=0.1)

    def call(
        self, pulses: tf.Tensor, noise: tf.Tensor, hidden: tf.Tensor, mask: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Takes and gives both sources as [B, T, hop]. `hidden` is the frames' network's."""
        pulses, noise = _regroup(pulses, self.size), _regroup(noise, self.size)  # [B, S, size]
        conditioning = _regroup(self.frame_projection(hidden), self.settings.conditioning)
        x = self.input_projection(tf.concat([pulses, noise, conditioning], axis=-1))
        x = self.stack(x, _regroup(tf.tile(mask, [1, 1, self.settings.subframes]), 1))
        pulse_gain, pulse_shift, noise_gain, noise_shift = tf.split(self.output_projection(x), 4, 2)
        pulses = pulses * (1 + pulse_gain) + pulse_shift
        noise = noise * (1 + noise_gain) + noise_shift
        return _regroup(pulses, self.hop) * mask, _regroup(noise, self.hop) * mask


def _regroup(x: tf.Tensor, channels: int) -> tf.Tensor:
    """The same values in steps of another length. No -1, which is ambiguous for no frames."""
    rows, steps = tf.shape(x)[0], tf.shape(x)[1]
    return tf.reshape(x, [rows, steps * x.shape[-1] // channels, channels])
