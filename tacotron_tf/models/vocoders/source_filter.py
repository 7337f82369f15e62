"""A source-filter vocoder, which is the default.

A small network turns each frame into two filters. One shapes pulses at the frame's pitch, the
other shapes noise, and their sum is the speech. Nothing runs once a sample but arithmetic.
A source network may first reshape the pulses and the noise, in subframes of a few samples.

Shapes: B rows, T frames, S subframes, M mel bands, K filter bands, P phase bands, F bins.
"""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import band_edges, hann, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.config import require
from tacotron_tf.dsp import excitation
from tacotron_tf.dsp.pitch import HIGHEST_HZ, LOWEST_HZ, harmonic_template, pitch_position
from tacotron_tf.layers.basic import Block, Tensors, conv1d, dense, sequence_mask
from tacotron_tf.layers.fourier import Spectrum, multiply
from tacotron_tf.layers.stacks import ConvolutionStack
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoders.base import Vocoder
from tacotron_tf.models.vocoders.settings import SourceFilterSettings, SourceNetworkSettings

_LOUDEST_LOG_GAIN = 4.0
_NOISES = {"gaussian": excitation.white_noise, "low_fluctuation": excitation.low_fluctuation_noise}
_CLASSES = 121  # Of pitch, half a semitone apart. One more stands for unvoiced.
_ESTIMATOR_WIDTH = 96


class Filter(NamedTuple):
    """What shapes one source. Gains are logarithms."""

    gains: tf.Tensor  # [B, T, K]
    subframe_gains: tf.Tensor | None  # [B, T, bursts], which move sound about within a frame.
    phase_offsets: tf.Tensor | None = None  # [B, T, P]: the glottis's, in radians.
    minimum_phase: bool = True  # As a vocal tract has. Otherwise the phase is zero.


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
        pulse_filter, noise_filter = self._filters(hidden, inputs["mel"], f0)

        f0 = excitation.spread_voicing(f0, self.settings.voicing_spread) * mask[..., 0]
        source = _NOISES[self.settings.noise]
        pulses, noise, phases = excitation.sources(inputs, f0, self.mel, source)  # [B, T, hop]
        gate = tf.cast(f0 > 0, tf.float32)[..., None]
        if self.source_network is not None:
            pulses, noise = self.source_network(pulses * gate, noise, hidden, mask)
        periodic = self._bank.apply(pulse_filter, pulses, gate)
        aperiodic = self._bank.apply(noise_filter, noise, mask)
        real, imaginary = map(tf.add, periodic, aperiodic)  # Each [B, T, F]
        return {"audio": excitation.to_audio(real, imaginary, mask, hop), "phases": phases}

    def _encode(self, mel: tf.Tensor, f0: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        harmonics = harmonic_template(f0, self.mel)  # [B, T, M]
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pitch = (pitch_position(f0)[..., None] - 0.4) * 10 * voiced
        features = tf.concat([(mel + 5) / 2, harmonics, pitch, voiced], axis=-1)
        return self.stack(self.input_projection(features), mask)

    def _filters(self, hidden: tf.Tensor, mel: tf.Tensor, f0: tf.Tensor) -> tuple[Filter, Filter]:
        """Gains are offsets from the mel itself, so even an untrained vocoder is understood."""
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        pulse, noise, phase, subframes = tf.split(self.output_projection(hidden), self._sizes, -1)
        envelope, pulse_subframes = self._bank.envelope(mel), None
        if self.pulse_burst_projection is not None:
            pulse_subframes = 2 * tf.tanh(self.pulse_burst_projection(hidden))
        pulse = tf.minimum(envelope + pulse - 2 * (1 - voiced), _LOUDEST_LOG_GAIN)
        noise = tf.minimum(envelope + noise - 2 * voiced, _LOUDEST_LOG_GAIN)
        is_minimum = self.settings.noise_phase == "minimum"
        noise_filter = Filter(noise, 3 * tf.tanh(subframes), minimum_phase=is_minimum)
        return Filter(pulse, pulse_subframes, phase_offsets=3 * phase), noise_filter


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


class FilterBank:
    """Turns a few predicted values for each frame into whole frequency responses."""

    def __init__(self, settings: SourceFilterSettings, mel: MelSettings) -> None:
        hop, top = mel.hop_size, mel.sample_rate / 2
        self._hop, hz = hop, np.linspace(0, top, 2 * hop + 1)
        centres = band_edges(settings.bands - 2, 0, top)  # [K]
        self._to_bins = _interpolation(centres, hz)  # [K, F]
        self._offsets_to_bins = _interpolation(band_edges(settings.phase_bands - 2, 0, top), hz)
        self._offsets_to_bins[:, 0] = 0  # A real signal has no phase at 0 Hz.

        # A minimum-phase filter's phase is linear in its log gain: fold the cepstrum over.
        cepstrum = np.fft.irfft(self._to_bins)
        cepstrum[:, 2 * hop :] = 0
        self._to_phase = 2 * np.fft.rfft(cepstrum).imag  # [K, F]

        mel_centres = band_edges(mel.bands, mel.low_hz, mel.high_hz)[1:-1]
        white_mel = mel_filters(mel).sum(axis=0).mean() * np.linalg.norm(hann(mel.window_size))
        self._from_mel = _interpolation(mel_centres, centres) / white_mel  # [M, K]

        moments = hop * (0.5 + (np.arange(settings.bursts) + 0.5) / settings.bursts)
        self._to_samples = _interpolation(moments, np.arange(2 * hop)) - 1 / settings.bursts

    def envelope(self, mel: tf.Tensor) -> tf.Tensor:
        """[B, T, M] -> [B, T, K]: the log gains that would give white noise this mel."""
        return tf.math.log(_transform(tf.exp(mel), self._from_mel) + 1e-9)

    def apply(self, filter: Filter, source: tf.Tensor, gate: tf.Tensor) -> Spectrum:
        """The filtered spectrum of a source, [B, T, hop], where `gate`, [B, T, 1], is open."""
        if filter.subframe_gains is not None:
            gate *= tf.exp(_transform(filter.subframe_gains, self._to_samples))
        real, imaginary = excitation.spectrum(source, gate, self._hop, 4 * self._hop)
        gain = self._magnitudes(filter.gains)
        if not filter.minimum_phase:
            return real * gain, imaginary * gain
        phase = _transform(filter.gains, self._to_phase)
        if filter.phase_offsets is not None:
            phase += _transform(filter.phase_offsets, self._offsets_to_bins)
        return multiply((real, imaginary), (gain * tf.cos(phase), gain * tf.sin(phase)))

    def _magnitudes(self, log_gains: tf.Tensor) -> tf.Tensor:
        """[B, T, K] -> [B, T, F]. A run of bins needs only the few bands that lie about it."""
        runs = []
        for matrix in np.array_split(self._to_bins, 4, axis=1):
            first, last = np.flatnonzero(matrix.any(axis=1))[[0, -1]]
            runs.append(_transform(log_gains[:, :, first : last + 1], matrix[first : last + 1]))
        return tf.exp(tf.concat(runs, axis=-1))


def _interpolation(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[known, wanted]: linear interpolation as a matrix."""
    return np.stack([np.interp(wanted, known, row) for row in np.eye(len(known))])


def _transform(x: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    return x @ tf.constant(matrix, tf.float32)


class PitchEstimator(Block):
    """F0 from a mel spectrogram, for acoustic models that predict none.

    It is a classifier, because a regression would answer halfway between two octaves.
    """

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.output_shape = (None, None, _CLASSES + 1)
        self.conv = conv1d(bands, _ESTIMATOR_WIDTH, 3)
        self.output_projection = dense(_ESTIMATOR_WIDTH, _CLASSES + 1)

    def call(self, mel: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[B, T, M] -> logits [B, T, classes + 1]."""
        slopes = mel[..., 1:] - mel[..., :-1]  # Harmonics show here, whatever the loudness.
        features = tf.concat([slopes, (tf.reduce_max(mel, -1, keepdims=True) + 3) / 2], axis=-1)
        return self.output_projection(tf.nn.relu(self.conv(features * mask)))

    def estimate(self, mel: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[B, T] in Hz, 0 where unvoiced: the mean over the classes near the likeliest."""
        odds = tf.nn.softmax(self(mel, mask))[..., :_CLASSES]
        voiced = tf.cast(tf.reduce_sum(odds, -1) > 0.5, tf.float32) * mask[..., 0]
        classes = tf.range(_CLASSES, dtype=tf.float32)
        likeliest = tf.cast(tf.argmax(odds, -1, tf.int32), tf.float32)[..., None]
        odds *= tf.cast(tf.abs(classes - likeliest) < 3.5, tf.float32)
        position = tf.reduce_sum(odds * classes, -1) / (tf.reduce_sum(odds, -1) + 1e-20)
        return LOWEST_HZ * (HIGHEST_HZ / LOWEST_HZ) ** (position / (_CLASSES - 1)) * voiced

    def error(self, mel: tf.Tensor, f0: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """[B, T] cross-entropy; a pitch between two classes counts towards both."""
        position = pitch_position(f0)[..., None] * (_CLASSES - 1)
        nearness = tf.nn.relu(1 - tf.abs(tf.range(_CLASSES, dtype=tf.float32) - position))
        voiced = tf.cast(f0 > 0, tf.float32)[..., None]
        target = tf.concat([nearness * voiced, 1 - voiced], axis=-1)
        return -tf.reduce_sum(target * tf.nn.log_softmax(self(mel, mask)), axis=-1)
