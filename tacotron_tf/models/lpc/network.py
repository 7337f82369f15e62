"""Pulses and noise through each frame's all-pole filter. Shapes: B rows, T frames, F bins.

The filter is applied to spectra, so that nothing runs once a sample.
"""

import math

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.lpc import envelope
from tacotron_tf.audio.lpc.envelope import BANDS, CORRELATION, ORDER, PERIOD
from tacotron_tf.audio.mel import hann
from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Block, valid_steps
from tacotron_tf.layers.noise import white_noise
from tacotron_tf.models.context import Context
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.models.lpc.settings import LPCSettings
from tacotron_tf.models.source_filter.pulses import pulse_train, spread_voicing

_SIZE = 1024  # Two hops of source, a little room before them, and the rest for the filter to ring.
_LEAD = LPC_HOP // 2
_LOUDEST_BAND = 10.0  # In powers of ten; no 16-bit recording reaches it.
_HIGHEST_PULSE_HZ = 6400.0
_CROSSOVER_HZ = 800.0  # The width of the band in which pulses give way to noise.


class LPCVocoder(Block):
    def __init__(self, settings: LPCSettings, context: Context) -> None:
        super().__init__()
        self.settings, self.mel = settings, context.mel
        self.streams, self.context_frames = settings.streams, settings.context_frames

    def complete(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        return dict(inputs)

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        features = inputs["lpc"]  # [B, T, 20]
        valid = valid_steps(inputs["frames"], features)  # [B, T, 1]
        rows, steps = tf.shape(valid)[0], tf.shape(valid)[1]
        offset, anchor, phase = (
            inputs.get(name, 0 * inputs["frames"]) for name in ("offset", "anchor", "phase")
        )
        voicing = self._voicing(features) * valid  # [B, T, 1]
        f0 = spread_voicing(_f0(features) * tf.sign(voicing[..., 0])) * valid[..., 0]
        pulses, phases = pulse_train(f0, anchor, phase, self.mel)  # [B, T, hop]
        noise = white_noise(inputs["seed"], offset[:, None] + tf.range(steps)[None], LPC_HOP)

        # The more periodic a frame, the higher its pulses reach.
        hz = np.fft.rfftfreq(_SIZE, 1 / LPC_RATE).astype(np.float32)
        share = tf.clip_by_value((voicing * _HIGHEST_PULSE_HZ - hz) / _CROSSOVER_HZ, 0, 1)
        real, imaginary = (  # Each [B, T, F]
            tf.sqrt(share) * voiced + tf.sqrt(1 - share) * unvoiced
            for voiced, unvoiced in zip(_spectrum(pulses), _spectrum(noise), strict=True)
        )
        filter_real, filter_imaginary = _all_pole_filter(features[..., :BANDS])
        frames = fourier.irfft(
            real * filter_real - imaginary * filter_imaginary,
            real * filter_imaginary + imaginary * filter_real,
        )
        start = LPC_HOP + _LEAD
        audio = fourier.overlap_add(frames * valid, LPC_HOP)[:, start : start + steps * LPC_HOP]
        audio = tf.reshape(tf.reshape(audio, [rows, steps, LPC_HOP]) * valid, [rows, -1])
        return {"audio": audio, "phases": phases}

    def _voicing(self, features: tf.Tensor) -> tf.Tensor:
        low, high = self.settings.unvoiced, self.settings.voiced
        correlation = features[..., CORRELATION : CORRELATION + 1] + 0.5
        return tf.clip_by_value((correlation - low) / (high - low), 0, 1)


def _f0(features: tf.Tensor) -> tf.Tensor:
    period = 100 + 50 * features[..., PERIOD]
    return LPC_RATE / tf.clip_by_value(period, envelope.SHORTEST_PERIOD, envelope.LONGEST_PERIOD)


def _spectrum(source: tf.Tensor) -> fourier.Spectrum:
    """[B, T, hop] -> the two hops about each frame's centre."""
    previous = tf.pad(source[:, :-1], [[0, 0], [1, 0], [0, 0]])
    frames = tf.concat([previous, source], axis=-1) * hann(2 * LPC_HOP)
    return fourier.rfft(tf.pad(frames, [[0, 0], [0, 0], [_LEAD, _SIZE - _LEAD - 2 * LPC_HOP]]))


def _all_pole_filter(cepstra: tf.Tensor) -> fourier.Spectrum:
    """What turns a source of unit power into speech, the de-emphasis included."""
    offset, dct, to_lags, floor = (
        values.astype(np.float32)
        for values in (envelope.OFFSET, envelope.DCT, envelope.TO_LAGS, envelope.NOISE_FLOOR)
    )
    levels = tf.minimum((cepstra + offset) @ dct.T[None], _LOUDEST_BAND)
    lags = tf.exp(math.log(10) * levels) @ to_lags[None] + floor  # [B, T, ORDER + 1]
    taps, error = tf.ones_like(lags[..., :1]), lags[..., :1]
    for order in range(1, ORDER + 1):  # Levinson's recursion.
        taps = tf.pad(taps, [[0, 0], [0, 0], [0, 1]])
        backward = tf.reverse(taps, [2])
        reflection = -tf.reduce_sum(backward * lags[..., : order + 1], 2, keepdims=True) / error
        taps, error = taps + reflection * backward, error * (1 - tf.square(reflection))

    taps = tf.pad(taps, [[0, 0], [0, 0], [0, _SIZE - ORDER - 1]])
    delayed = tf.pad(taps[..., :-1], [[0, 0], [0, 0], [1, 0]])
    real, imaginary = fourier.rfft(taps - envelope.PREEMPHASIS * delayed)
    # The bands' energies add up to twice the signal's power.
    scale = tf.sqrt(error / 2) / envelope.FULL_SCALE / (tf.square(real) + tf.square(imaginary))
    return real * scale, -imaginary * scale
