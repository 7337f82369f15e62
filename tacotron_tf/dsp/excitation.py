"""Pulses and noise for a vocoder to filter, frame by frame. Shapes: B rows, T frames.

Noise is a pure function of seed and frame, since LiteRT has no seeded random operation.
"""

import functools
import math
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.dsp.pitch import LOWEST_HZ
from tacotron_tf.layers import fourier

# Phase is summed in whole units, so that a chunk arrives at exactly the whole sentence's phase.
_UNITS_A_CYCLE = 1 << 16
_PULSE_REACH = 8.0  # Samples on either side.
_BANDWIDTH = 0.85  # Of half the sample rate, which leaves room for the window's roll-off.
# The sum of two loops with coprime lengths repeats only after their product.
_LOOP_FRAMES = (127, 131)
# A sum would fluctuate again, so low-fluctuation noise has one loop, of some seconds.
_FLAT_LOOP_FRAMES = 256
_FLAT_WINDOWS = (512, 256, 128)  # Samples.
_FLATTENING_ROUNDS = 12


def white_noise(seed: tf.Tensor, frame: tf.Tensor, hop: int) -> tf.Tensor:
    """Int32 `seed` [B] and `frame` [B, T] -> [B, T, hop], of unit variance."""
    random = np.random.RandomState(0)  # NumPy keeps this generator's stream the same for ever.
    first, second = (
        tf.gather(
            (random.standard_normal((length, hop)) / np.sqrt(2)).astype(np.float32),
            (frame + seed[:, None] % length * 47) % length,
        )
        for length in _LOOP_FRAMES
    )
    return first + second


def low_fluctuation_noise(seed: tf.Tensor, frame: tf.Tensor, hop: int) -> tf.Tensor:
    """Like `white_noise`, but each short-time spectrum is nearly flat, not only their mean.

    The chance peaks of Gaussian noise add to those that a mel already holds, and sound rough.
    """
    start = seed[:, None] % _FLAT_LOOP_FRAMES * 47
    return tf.gather(_flat_loop(hop), (frame + start) % _FLAT_LOOP_FRAMES)


@functools.cache
def _flat_loop(hop: int) -> np.ndarray:
    """[frames, hop]: Griffin-Lim towards a constant magnitude, with the end joined to the start."""
    length = _FLAT_LOOP_FRAMES * hop
    noise = np.random.RandomState(0).standard_normal(length)
    for size in _FLAT_WINDOWS * _FLATTENING_ROUNDS:
        samples = (np.arange(0, length, size // 4)[:, None] + np.arange(size)) % length
        spectra = np.fft.rfft(noise[samples] * hann(size))
        frames = np.fft.irfft(spectra / np.abs(spectra)) * hann(size)
        noise = np.bincount(samples.ravel(), frames.ravel()).astype(float)
    return (noise / noise.std()).reshape(-1, hop).astype(np.float32)


def sources(
    inputs: Mapping[str, tf.Tensor],
    f0: tf.Tensor,
    settings: MelSettings,
    noise: Callable[[tf.Tensor, tf.Tensor, int], tf.Tensor] = white_noise,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Pulses and noise, each [B, T, hop], and the phases, at the place that `inputs` give."""
    offset, anchor, phase = (
        inputs.get(name, 0 * inputs["frames"]) for name in ("offset", "anchor", "phase")
    )
    pulses, phases = pulse_train(f0, anchor, phase, settings, inputs.get("pulse_delays"))
    frames = offset[:, None] + tf.range(tf.shape(f0)[1])[None]
    return pulses, noise(inputs["seed"], frames, settings.hop_size), phases


def spectrum(source: tf.Tensor, gate: tf.Tensor, hop: int, size: int) -> fourier.Spectrum:
    """Windows two hops about each frame's centre, with room after them for a filter to ring."""
    previous = tf.pad(source[:, :-1], [[0, 0], [1, 0], [0, 0]])
    frames = tf.concat([previous, source], axis=-1) * hann(2 * hop) * gate
    return fourier.rfft(frames, padding=(hop // 2, size - 2 * hop - hop // 2))


def to_audio(real: tf.Tensor, imaginary: tf.Tensor, mask: tf.Tensor, hop: int) -> tf.Tensor:
    """The way back from `spectrum`, once it is filtered: [B, T * hop], 0 where `mask` is 0."""
    rows, steps, start = tf.shape(mask)[0], tf.shape(mask)[1], hop + hop // 2
    audio = fourier.overlap_add(fourier.irfft(real, imaginary), hop)[:, start : start + steps * hop]
    return tf.reshape(tf.reshape(audio, [rows, steps, hop]) * mask, [rows, -1])


def spread_voicing(f0: tf.Tensor, frames: int = 1) -> tf.Tensor:
    """[B, T]: lends F0 to the unvoiced frames near a voiced one, where voicing may linger."""
    for _ in range(frames):
        padded = tf.pad(f0, [[0, 0], [1, 1]])
        f0 = tf.where(f0 > 0, f0, tf.maximum(padded[:, :-2], padded[:, 2:]))
    return f0


def pulse_train(
    f0: tf.Tensor,
    anchor: tf.Tensor,
    phase: tf.Tensor,
    settings: MelSettings,
    delays: tf.Tensor | None = None,
) -> tuple[tf.Tensor, tf.Tensor]:
    """Gives [B, T, hop] samples of unit power, and the int32 phase [B, T] at each frame's start.

    Frame `anchor` [B] of each row starts at `phase` [B]. Training may delay the pulses at each
    frame's start by `delays` [B, T] samples.
    """
    hop = settings.hop_size
    following = tf.pad(f0[:, 1:], [[0, 0], [0, 1]])
    # Cycles a sample at each end of a frame; beside silence the pitch is held.
    first, last = (
        tf.maximum(tf.where(own > 0, own, other), LOWEST_HZ) * (1 / settings.sample_rate)
        for own, other in ((f0, following), (following, f0))
    )
    advance = tf.cast((first + last) * (hop / 2 * _UNITS_A_CYCLE), tf.int32) % _UNITS_A_CYCLE
    before_anchor = tf.cast(tf.range(tf.shape(f0)[1])[None] < anchor[:, None], tf.int32)
    origin = phase - tf.reduce_sum(advance * before_anchor, axis=1)
    phases = (tf.cumsum(advance, axis=1) - advance + origin[:, None]) % _UNITS_A_CYCLE

    sample = np.arange(hop, dtype=np.float32)
    first, glide = first[..., None], (last - first)[..., None] * (sample / hop)
    cycles = tf.cast(phases, tf.float32)[..., None] / _UNITS_A_CYCLE + (first + glide / 2) * sample
    if delays is None:
        return _pulses(cycles, first + glide), phases
    lag = delays[..., None] * first  # [B, T, 1], in cycles.
    change = tf.pad(lag[:, 1:] - lag[:, :-1], [[0, 0], [0, 1], [0, 0]])
    slope = (change - tf.round(change)) / hop  # A whole cycle's change is none.
    rate = tf.maximum(first + glide - slope, LOWEST_HZ / settings.sample_rate)
    return _pulses(cycles - lag - slope * sample, rate), phases


def _pulses(cycles: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
    """A windowed sinc at each whole cycle, less the mean."""
    distance = tf.abs(cycles - tf.floor(cycles + 0.5)) / rate + 1e-4  # Samples to the nearest.
    taper = tf.square(tf.nn.relu(1 - tf.square(distance / _PULSE_REACH)))
    pulses = taper * tf.sin(math.pi * _BANDWIDTH * distance) / (math.pi * distance)
    return (pulses - rate) * tf.math.rsqrt(rate)
