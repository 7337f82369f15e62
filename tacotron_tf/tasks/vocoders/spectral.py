"""Spectral losses, and the task that trains the source-filter vocoder by them alone.

They compare two waveforms whose pulses need not line up. Shapes: B rows, T frames, F bins.
"""

import dataclasses

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import hann, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.store import Split
from tacotron_tf.feeders.utterances import Utterances
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.losses import masked_mean
from tacotron_tf.models.vocoders.source_filter import SourceFilter
from tacotron_tf.tasks.vocoders.task import VocoderTask
from tacotron_tf.training.task import Batch, Outcome, Step

_POWER_FLOOR = 1e-6
_WHITENING = 0.7  # 1 would give every bin the same say, even one that holds only noise.


class SourceFilterTask(VocoderTask):
    model: SourceFilter

    def examples(self, split: Split) -> Utterances:
        clips = self.store.clips(split)
        return Utterances(self.store, clips, self.settings.streams, self.settings.crop_frames)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        mask = sequence_mask(batch["frames"], batch["mel"])
        audio = self.model(batch, training=step.training)["audio"]
        if self.settings.align_pulses:
            lags = delays(tf.stop_gradient(audio), batch["waveform"], self.store.mel.hop_size)
            audio = self.model({**batch, "pulse_delays": lags}, training=step.training)["audio"]
        errors = waveform_errors(audio, batch["waveform"], self.store.mel)
        f0_error = self.model.pitch_estimator.error(batch["mel"], batch["f0"], mask)
        errors["f0_estimate"] = f0_error[..., None]
        weights = {name: getattr(self.settings, f"{name}_weight") for name in errors}
        return Outcome({name: masked_mean(errors[name], mask, weights[name]) for name in errors})


def waveform_errors(made: tf.Tensor, real: tf.Tensor, mel: MelSettings) -> dict[str, tf.Tensor]:
    """[B, T * hop] twice -> each frame's errors, [B, T, values]."""
    ours, theirs = _log_spectra(made, mel), _log_spectra(real, mel)
    errors = {name: tf.abs(ours[name] - theirs[name]) for name in ours}
    return errors | {"pulse_shape": _shape_error(made, real, mel.hop_size)}


def mel_error(fake: tf.Tensor, real: tf.Tensor, mel: MelSettings) -> tf.Tensor:
    """[B, T * hop] twice -> [B, T, bands]. The bands reach half the sample rate, as published."""
    filters = tf.constant(mel_filters(dataclasses.replace(mel, high_hz=mel.sample_rate / 2)))
    size, hop = mel.fft_size, mel.hop_size
    before = (size - hop) // 2

    def log_mel(audio: tf.Tensor) -> tf.Tensor:
        padded = tf.pad(audio, [[0, 0], [before, size - hop - before]], "REFLECT")
        padded = tf.pad(padded, [[0, 0], [0, -size % hop]])
        power = fourier.power_spectrogram(padded, size, hop, mel.window_size)
        return tf.math.log(tf.maximum(tf.sqrt(power + 1e-9) @ filters, mel.floor))

    return tf.abs(log_mel(fake) - log_mel(real))


def delays(made: tf.Tensor, real: tf.Tensor, hop: int) -> tf.Tensor:
    """[B, T]: by how many samples `real` lags `made` about each frame's centre.

    This is generalised cross-correlation, with the spectrum partly whitened.
    """
    (our_x, our_y), (x, y) = _frame_spectra(made, hop), _frame_spectra(real, hop)
    cross = x * our_x + y * our_y, y * our_x - x * our_y
    weights = (tf.square(cross[0]) + tf.square(cross[1]) + 1e-16) ** (-_WHITENING / 2)
    lag = tf.argmax(_correlation(cross, weights, hop), -1, tf.int32)
    return tf.cast((lag + hop) % (2 * hop) - hop, tf.float32)


def _log_spectra(audio: tf.Tensor, mel: MelSettings) -> dict[str, tf.Tensor]:
    """Views from sharp in frequency to sharp in time, each [B, T, values]."""
    hop = mel.hop_size
    whole_band = dataclasses.replace(
        mel, fft_size=4 * hop, window_size=4 * hop, low_hz=0.0, high_hz=mel.sample_rate / 2
    )

    def power(size: int, step: int) -> tf.Tensor:
        """[B, T, windows a frame, F]"""
        padded = tf.pad(audio, [[0, 0], [size // 2, size - size // 2 - step]])
        spectra = fourier.power_spectrogram(padded, size, step)
        return tf.reshape(spectra, [tf.shape(audio)[0], -1, hop // step, spectra.shape[-1]])

    short, tiny = hop // np.gcd(hop, 2), hop // np.gcd(hop, 8)
    octaves = np.stack(  # [F, 4]
        [np.interp(np.linspace(0, 16, tiny + 1), [1, 3, 7, 14], row) for row in np.eye(4)], axis=1
    )
    long = power(4 * hop, hop) + _POWER_FLOOR
    powers = {
        "audio_mel": long @ tf.constant(mel_filters(whole_band)),
        "long_stft": long,
        "short_stft": power(2 * short, short) + _POWER_FLOOR,
        "envelope": power(2 * tiny, tiny) @ tf.constant(octaves, tf.float32) + _POWER_FLOOR,
    }
    return {
        name: 0.5 * tf.math.log(tf.reshape(x, [tf.shape(x)[0], -1, x.shape[2] * x.shape[3]]))
        for name, x in powers.items()
    }


def _shape_error(made: tf.Tensor, real: tf.Tensor, hop: int) -> tf.Tensor:
    """[B, T, 1]: how far the phases disagree, once each frame is shifted to its best fit.

    Magnitudes cannot tell a glottal pulse from a click; this can.
    """

    def directions(audio: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        x, y = _frame_spectra(audio, hop)
        power = tf.square(x) + tf.square(y) + _POWER_FLOOR
        scale = tf.math.rsqrt(power)
        return x * scale, y * scale, power

    (our_x, our_y, _), (x, y, power) = directions(made), directions(real)
    weights = tf.sqrt(tf.sqrt(power))
    weights /= tf.reduce_sum(weights, -1, keepdims=True) + 10  # Quiet frames count for less.
    cross = x * our_x + y * our_y, y * our_x - x * our_y
    return 1 - tf.reduce_max(_correlation(cross, weights, hop), -1, keepdims=True)


def _frame_spectra(audio: tf.Tensor, hop: int) -> fourier.Spectrum:
    """Of two hops about each frame's centre. The upper half is mostly noise, and is left out."""
    frames = fourier.split_frames(tf.pad(audio, [[0, 0], [hop, 0]]), 2 * hop, hop)
    real, imaginary = fourier.rfft(frames * hann(2 * hop))
    return real[..., : hop // 2 + 1], imaginary[..., : hop // 2 + 1]


def _correlation(cross: fourier.Spectrum, weights: tf.Tensor, hop: int) -> tf.Tensor:
    """A cross-spectrum -> [B, T, 2 * hop] lags, at most its weighted sum of magnitudes."""
    padding = [[0, 0], [0, 0], [0, hop - hop // 2]]
    return fourier.irfft(*(tf.pad(part * weights, padding) for part in cross)) * hop
