"""Matches and varies a vocoder's crops, to suit any microphone and any acoustic model's mels.

Shapes: B rows, T frames, M mel bands, N samples, F bins.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import band_edges
from tacotron_tf.audio.quality import bandwidth, polarity
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.dsp.pitch import harmonic_template
from tacotron_tf.feeders.examples import Example
from tacotron_tf.layers import fourier
from tacotron_tf.layers.random import next_seed
from tacotron_tf.tasks.vocoders.settings import GANTaskSettings
from tacotron_tf.tasks.vocoders.task import Crops
from tacotron_tf.training.task import Batch

_MEASURED_CLIPS = 6  # Of each speaker.
_ROLLED_OFF_SHARE = 0.25


class MatchedCrops(Crops):
    """Evens out how speakers were recorded: in one polarity, and with the band's end, `top_hz`."""

    def __init__(
        self, store: FeatureStore, split: Split, settings: GANTaskSettings, streams: Sequence[str]
    ) -> None:
        super().__init__(store, split, settings, streams)
        by_speaker, rate = defaultdict(list), store.mel.sample_rate
        for clip in store.all_clips if settings.same_polarity or settings.band_limits else ():
            by_speaker[clip.speaker].append(clip)
        signs, tops = np.ones(len(store.speakers)), np.full(len(store.speakers), rate / 2)
        for speaker, clips in by_speaker.items():
            audio = np.concatenate([store.read(x, "waveform") for x in clips[:_MEASURED_CLIPS]])
            signs[speaker] = polarity(audio) if settings.same_polarity else 1
            tops[speaker] = bandwidth(audio, rate)
        self._signs, self._tops = (tf.constant(x[self.speakers], tf.float32) for x in (signs, tops))
        self.spec["top_hz"] = tf.TensorSpec([])

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = super().read(index, seed)
        waveform = example["waveform"] * tf.gather(self._signs, index)
        return example | {"waveform": waveform, "top_hz": tf.gather(self._tops, index)}


def augment(batch: Batch, settings: GANTaskSettings, mel: MelSettings) -> Batch:
    """The batch with the changes that `settings` ask for, drawn anew for each row."""
    batch, rows = dict(batch), tf.shape(batch["mel"])[0]
    if settings.vary_tone:
        batch["waveform"], batch["mel"] = _equalised(batch["waveform"], batch["mel"], mel)
    if settings.blurred_share:
        is_chosen = _uniform(0, 1, rows, 1) < settings.blurred_share
        frames, f0 = blurred(batch["mel"], batch["f0"], mel)
        batch["mel"] = tf.where(is_chosen[..., None], frames, batch["mel"])
        batch["f0"] = tf.where(is_chosen, f0, batch["f0"])
    if settings.band_limits:  # Or a weak top band would tell it that no treble is wanted.
        is_full_band = batch["top_hz"][:, None, None] >= mel.sample_rate / 2
        is_chosen = is_full_band & (_uniform(0, 1, rows, 1, 1) < _ROLLED_OFF_SHARE)
        loss = tf.cast(is_chosen, tf.float32) * _uniform(0, 1.5, rows, 1, 1)
        batch["mel"] -= loss * tf.one_hot(mel.bands - 1, mel.bands)
    return batch


def low_pass(audio: tf.Tensor, top_hz: tf.Tensor, mel: MelSettings) -> tf.Tensor:
    """Keeps what lies below each row's `top_hz`, or all if that is half the sample rate."""
    top = tf.where(top_hz < mel.sample_rate / 2, 0.96 * top_hz, float(mel.sample_rate))[:, None]
    return _filtered(audio, tf.clip_by_value((top - _bins_hz(audio, mel)) / 300, 0, 1))


def blurred(frames: tf.Tensor, f0: tf.Tensor, mel: MelSettings) -> tuple[tf.Tensor, tf.Tensor]:
    """A mel and F0 as an acoustic model predicts them: smooth, but for the harmonics of that F0."""

    def gaussian(size: int, least: float, most: float) -> tf.Tensor:
        """[B, size, size], of a random width for each row, to multiply from the left."""
        places = np.arange(size, dtype=np.float32)
        widths = _uniform(least, most, tf.shape(f0)[0], 1, 1)
        return tf.nn.softmax(-0.5 * tf.square((places - places[:, None]) / widths))

    def across_bands(x: tf.Tensor, blur: tf.Tensor) -> tf.Tensor:
        return tf.matmul(x, blur, transpose_b=True)

    steps, template = f0.shape[1], harmonic_template(f0, mel)
    wide, long = gaussian(mel.bands, 2.5, 2.5), gaussian(steps, 2, 2)
    detail, comb = (x - across_bands(x, wide) for x in (frames, template))
    match, power = (long @ across_bands(x * comb, wide) for x in (detail, comb))
    depth = match / (power + 0.01)  # How deep the harmonics are, by least squares. [B, T, M]
    envelope = gaussian(steps, 0.3, 1.5) @ (frames - depth * template)
    envelope = across_bands(envelope, gaussian(mel.bands, 0.3, 1.2))

    blur, voiced = gaussian(steps, 0.2, 1.2), tf.cast(f0 > 0, tf.float32)[..., None]
    f0 = (blur @ f0[..., None] / (blur @ voiced + 1e-6) * voiced)[..., 0]
    return envelope + depth * harmonic_template(f0, mel), f0


def _equalised(
    audio: tf.Tensor, frames: tf.Tensor, mel: MelSettings
) -> tuple[tf.Tensor, tf.Tensor]:
    """Both at a random level and tone. The curve is so smooth that the mel can take it directly."""
    rows = tf.shape(audio)[0]
    tones, level = _uniform(-0.45, 0.45, rows, 4), _uniform(-1.3, 0.7, rows, 1)

    def log_gains(hz: np.ndarray) -> tf.Tensor:
        place = np.sqrt(2 * hz / mel.sample_rate)
        curves = np.array([np.cos(np.pi * k * place) / k for k in (1, 2, 3, 4)], np.float32)
        return tones @ curves + level

    centres = band_edges(mel.bands, mel.low_hz, mel.high_hz)[1:-1]
    frames = tf.maximum(frames + log_gains(centres)[:, None], float(np.log(mel.floor)))
    return _filtered(audio, tf.exp(log_gains(_bins_hz(audio, mel)))), frames


def _filtered(audio: tf.Tensor, gains: tf.Tensor) -> tf.Tensor:
    """[B, N] through a zero-phase filter of [B, F] gains."""
    samples = audio.shape[1]
    real, imaginary = fourier.rfft(audio[:, None], padding=(0, samples % 2))
    return fourier.irfft(real * gains[:, None], imaginary * gains[:, None])[:, 0, :samples]


def _bins_hz(audio: tf.Tensor, mel: MelSettings) -> np.ndarray:
    return np.linspace(0, mel.sample_rate / 2, (audio.shape[1] + 1) // 2 + 1, dtype=np.float32)


def _uniform(low: float, high: float, *shape: int | tf.Tensor) -> tf.Tensor:
    return low + (high - low) * tf.random.stateless_uniform(shape, next_seed())
