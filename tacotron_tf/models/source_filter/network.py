"""A source-filter vocoder. Shapes: B rows, T frames, M mel bands, K filter bands, F bins.

A small network turns each frame into two filters. One shapes pulses at the frame's pitch, the
other shapes noise, and their sum is the speech. Nothing runs once a sample but arithmetic.
"""

from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Block, Conv, valid_steps
from tacotron_tf.layers.harmonics import harmonic_ripple, pitch_position
from tacotron_tf.layers.noise import white_noise
from tacotron_tf.layers.stacks import ConvolutionStack
from tacotron_tf.models.context import Context
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.models.source_filter.filters import FilterBank
from tacotron_tf.models.source_filter.pitch_estimator import PitchEstimator
from tacotron_tf.models.source_filter.pulses import pulse_train, spread_voicing
from tacotron_tf.models.source_filter.settings import SourceFilterSettings

_LOUDEST_LOG_GAIN = 4.0


class Filters(NamedTuple):
    pulse_gains: tf.Tensor  # [B, T, K], logarithms like the other gains
    noise_gains: tf.Tensor  # [B, T, K]
    turn: tf.Tensor  # [B, T, phase bands], radians
    bursts: tf.Tensor  # [B, T, bursts]


class SourceFilter(Block):
    def __init__(self, settings: SourceFilterSettings, context: Context) -> None:
        super().__init__()
        self.mel = context.mel
        self.streams, self.context_frames = settings.streams, settings.context_frames
        self._bank = FilterBank(settings, self.mel)
        self._sizes = (settings.bands, settings.bands, settings.phase_bands, settings.bursts)
        self.input_projection = Conv(2 * self.mel.bands + 2, settings.width)
        self.stack = ConvolutionStack(settings.width, settings.stack)
        self.output_projection = Conv(settings.width, sum(self._sizes), gain=0.1)
        self.pitch_estimator = PitchEstimator(self.mel.bands)

    def complete(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        if "f0" in inputs:
            return dict(inputs)
        valid = valid_steps(inputs["frames"], inputs["mel"])
        return {**inputs, "f0": self.pitch_estimator.estimate(inputs["mel"], valid)}

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        hop = self.mel.hop_size
        valid = valid_steps(inputs["frames"], inputs["mel"])  # [B, T, 1]
        rows, steps = tf.shape(valid)[0], tf.shape(valid)[1]
        offset, anchor, phase = (
            inputs.get(name, 0 * inputs["frames"]) for name in ("offset", "anchor", "phase")
        )
        f0 = inputs["f0"] * valid[..., 0]
        filters = self._filters(inputs["mel"], f0, valid)

        f0 = spread_voicing(f0) * valid[..., 0]
        pulses, phases = pulse_train(f0, anchor, phase, self.mel)  # [B, T, hop]
        noise = white_noise(inputs["seed"], offset[:, None] + tf.range(steps)[None], hop)

        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pulse_real, pulse_imaginary = self._spectrum(pulses, voiced)  # Each [B, T, F]
        noise_real, noise_imaginary = self._spectrum(
            noise, valid * self._bank.loudness_curve(filters.bursts)
        )
        real, imaginary = self._bank.voiced(filters.pulse_gains, filters.turn)
        noise_filter = self._bank.zero_phase(filters.noise_gains)
        frames = fourier.irfft(  # [B, T, 4 * hop]
            pulse_real * real - pulse_imaginary * imaginary + noise_real * noise_filter,
            pulse_real * imaginary + pulse_imaginary * real + noise_imaginary * noise_filter,
        )
        start = hop + hop // 2
        audio = fourier.overlap_add(frames, hop)[:, start : start + steps * hop]
        audio = tf.reshape(tf.reshape(audio, [rows, steps, hop]) * valid, [rows, -1])
        return {"audio": audio, "phases": phases}

    def _filters(self, mel: tf.Tensor, f0: tf.Tensor, valid: tf.Tensor) -> Filters:
        """Gains are offsets from the mel itself, so even an untrained vocoder is understood."""
        ripple = harmonic_ripple(f0, self.mel)  # [B, T, M]
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pitch = (pitch_position(f0)[..., None] - 0.4) * 10 * voiced
        features = tf.concat([(mel + 5) / 2, ripple, pitch, voiced], axis=-1)
        hidden = self.stack(self.input_projection(features), valid)
        pulse, noise, turn, bursts = tf.split(self.output_projection(hidden), self._sizes, axis=-1)
        envelope = self._bank.envelope(mel)
        return Filters(
            pulse_gains=tf.minimum(envelope + pulse - 2 * (1 - voiced), _LOUDEST_LOG_GAIN),
            noise_gains=tf.minimum(envelope + noise - 2 * voiced, _LOUDEST_LOG_GAIN),
            turn=3 * turn,
            bursts=3 * tf.tanh(bursts),
        )

    def _spectrum(self, source: tf.Tensor, gate: tf.Tensor) -> fourier.Spectrum:
        """Windows two hops about each frame's centre, with room after them for a filter to ring."""
        hop = self.mel.hop_size
        previous = tf.pad(source[:, :-1], [[0, 0], [1, 0], [0, 0]])
        frames = tf.concat([previous, source], axis=-1) * hann(2 * hop) * gate
        return fourier.rfft(tf.pad(frames, [[0, 0], [0, 0], [hop // 2, 2 * hop - hop // 2]]))
