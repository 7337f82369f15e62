"""Pulses and noise through each frame's all-pole filter. Shapes: B rows, T frames, F bins.

The filter is applied to spectra, so that nothing runs once a sample.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.audio import lpc
from tacotron_tf.audio.lpc import BANDS, CORRELATION, ORDER, PERIOD
from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE
from tacotron_tf.dsp import excitation
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Tensors, sequence_mask
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoders.base import Vocoder
from tacotron_tf.models.vocoders.settings import LPCSettings

_SIZE = 1024  # Two hops of source, a little room before them, and the rest for the filter to ring.
_LOUDEST_BAND = 10.0  # In powers of ten; no 16-bit recording reaches it.
_HIGHEST_PULSE_HZ = 6400.0
_CROSSOVER_HZ = 800.0  # The width of the band in which pulses give way to noise.


@register_model
class LPCVocoder(Vocoder):
    """Speaks LPCNet's features by plain linear prediction. It has no weights.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        audio = LPCVocoder(LPCSettings(), model.context)({"lpc": lpc})["audio"]
    """

    settings_class = LPCSettings

    def __init__(self, settings: LPCSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        context.mel.require_lpc_grid()
        self.mel = context.mel
        self.streams, self.context_frames = settings.streams, settings.context_frames

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        features = inputs["lpc"]  # [B, T, 20]
        mask = sequence_mask(inputs["frames"], features)  # [B, T, 1]
        voicing = self._voicing(features) * mask  # [B, T, 1]
        f0 = excitation.spread_voicing(_f0(features) * tf.sign(voicing[..., 0])) * mask[..., 0]
        *sources, phases = excitation.sources(inputs, f0, self.mel)
        pulses, noise = (excitation.spectrum(each, mask, LPC_HOP, _SIZE) for each in sources)

        # The more periodic a frame, the higher its pulses reach.
        hz = np.fft.rfftfreq(_SIZE, 1 / LPC_RATE).astype(np.float32)
        share = tf.clip_by_value((voicing * _HIGHEST_PULSE_HZ - hz) / _CROSSOVER_HZ, 0, 1)
        real, imaginary = (  # Each [B, T, F]
            tf.sqrt(share) * voiced + tf.sqrt(1 - share) * unvoiced
            for voiced, unvoiced in zip(pulses, noise, strict=True)
        )
        filtered = fourier.multiply((real, imaginary), _all_pole_filter(features[..., :BANDS]))
        audio = excitation.to_audio(*filtered, mask, LPC_HOP)
        return {"audio": audio, "phases": phases}

    def _voicing(self, features: tf.Tensor) -> tf.Tensor:
        low, high = self.settings.unvoiced, self.settings.voiced
        correlation = features[..., CORRELATION : CORRELATION + 1] + 0.5
        return tf.clip_by_value((correlation - low) / (high - low), 0, 1)


def _f0(features: tf.Tensor) -> tf.Tensor:
    period = 100 + 50 * features[..., PERIOD]
    return LPC_RATE / tf.clip_by_value(period, lpc.SHORTEST_PERIOD, lpc.LONGEST_PERIOD)


def _all_pole_filter(cepstra: tf.Tensor) -> fourier.Spectrum:
    """What turns a source of unit power into speech, the de-emphasis included."""
    offset, dct, to_lags, floor = (
        values.astype(np.float32) for values in (lpc.OFFSET, lpc.DCT, lpc.TO_LAGS, lpc.NOISE_FLOOR)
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
    real, imaginary = fourier.rfft(taps - lpc.PREEMPHASIS * delayed)
    # The bands' energies add up to twice the signal's power.
    scale = tf.sqrt(error / 2) / lpc.FULL_SCALE / (tf.square(real) + tf.square(imaginary))
    return real * scale, -imaginary * scale
