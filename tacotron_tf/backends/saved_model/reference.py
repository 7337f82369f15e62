"""`voice/reference.py` as a graph: from recordings to the spectrograms that say who speaks."""

import math

import tensorflow as tf

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.mel import hann, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.voice.reference import LONGEST_SECONDS, SHORTEST_SECONDS

_VOWEL_STEPS = 7  # Anything shorter is a click.
_VOWEL_RANGE_DB = 20
_ACTIVE_RANGE_DB = 30
_CONSONANT_SECONDS = (
    0.08  # Python listens for the consonants round the vowels. This allows for them.
)
_PASS_BAND = 0.95  # Of the lower rate's range, where the resampler is 6 dB down.


def hear(audio: tf.Tensor, rate: int, mel: MelSettings) -> Tensors:
    """[B, N] samples, padded with zeros, to `mel` [B, T, M] and `frames` [B].

    A row that is silent, too short or not finite gets 0 frames.
    """
    audio = audio[:, : round(LONGEST_SECONDS * rate)]
    audio = tf.where(tf.reduce_all(tf.abs(audio) < 1e6, axis=1, keepdims=True), audio, 0.0)

    def row(samples: tf.Tensor) -> tf.Tensor:
        samples = samples[: used_lengths(samples[None])[0]]
        speech = _speech(_filtered(samples, rate, mel.sample_rate), mel.sample_rate)
        return tf.cond(
            tf.size(speech) > 0, lambda: _log_mel(speech, mel), lambda: tf.zeros([0, mel.bands])
        )

    spec = tf.RaggedTensorSpec([None, mel.bands], tf.float32, 0, tf.int32)
    mels = tf.map_fn(row, audio, fn_output_signature=spec)
    padded = tf.pad(mels.to_tensor(), [[0, 0], [0, 1], [0, 0]])  # Networks need a frame at least.
    return {"mel": tf.ensure_shape(padded, [None, None, mel.bands]), "frames": mels.row_lengths()}


def used_lengths(rows: tf.Tensor) -> tf.Tensor:
    """[B, N] -> [B]: each row's length without the zeros that pad it."""
    used = tf.cast(rows != 0, tf.int32) * tf.range(1, tf.shape(rows)[1] + 1)
    return tf.maximum(tf.reduce_max(used, axis=1), 0)


def _filtered(audio: tf.Tensor, rate: int, new_rate: int) -> tf.Tensor:
    """Removes rumble and resamples, both in one spectrum. The result lasts 0.1 s or longer."""
    seconds = tf.size(audio) // rate + 2  # Whole seconds suit both rates, and leave room to ring.
    spectrum = tf.signal.rfft(audio, [seconds * rate])
    hz = tf.cast(tf.range(tf.size(spectrum)), tf.float32) / tf.cast(seconds, tf.float32)
    gains = 1 - 1 / (1 + (hz / conditioning.RUMBLE_HZ) ** 8)
    if rate != new_rate:
        gains *= new_rate / rate * tf.sigmoid(150 * (_PASS_BAND - 2 * hz / min(rate, new_rate)))
    resampled = tf.signal.irfft(spectrum * tf.complex(gains, 0.0), [seconds * new_rate])
    common = math.gcd(rate, new_rate)
    length = tf.cast(tf.size(audio, tf.int64) * (new_rate // common) // (rate // common), tf.int32)
    return resampled[: tf.maximum(length, new_rate // 10)]


def _speech(audio: tf.Tensor, rate: int) -> tf.Tensor:
    """Trimmed and levelled; empty if there is too little."""
    step = round(rate * conditioning.STEP_SECONDS)
    power = tf.reduce_mean(tf.square(tf.signal.frame(audio, step, step)), axis=1)
    held = tf.reduce_min(tf.signal.frame(power, _VOWEL_STEPS, 1), axis=1)
    loud = tf.reduce_max(held)
    vowels = tf.cast(tf.where(held >= loud * _power(-_VOWEL_RANGE_DB))[:, 0], tf.int32)
    start, stop = vowels[0] * step, (vowels[-1] + _VOWEL_STEPS) * step
    is_speech = (loud >= _power(conditioning.SILENT_DB)) & (
        stop - start >= round(SHORTEST_SECONDS * rate)
    )
    margin = round((CorpusSettings.margin_seconds + _CONSONANT_SECONDS) * rate)
    audio = audio[tf.maximum(start - margin, 0) : tf.where(is_speech, stop + margin, 0)]
    active = tf.reduce_mean(tf.boolean_mask(power, power >= loud * _power(-_ACTIVE_RANGE_DB)))
    gain = tf.sqrt(_power(CorpusSettings.level_db) / active)
    return audio * tf.minimum(gain, conditioning.PEAK_CEILING / tf.reduce_max(tf.abs(audio)))


def _log_mel(audio: tf.Tensor, mel: MelSettings) -> tf.Tensor:
    size = mel.fft_size
    emphasised = audio - mel.preemphasis * tf.pad(audio[:-1], [[1, 0]])
    padded = tf.pad(emphasised, [[size // 2, size // 2]], "REFLECT")[mel.first_centre :]
    frames = tf.signal.frame(padded, size, mel.hop_size) * hann(mel.window_size, size)
    return tf.math.log(tf.maximum(tf.abs(tf.signal.rfft(frames)) @ mel_filters(mel), mel.floor))


def _power(decibels: float) -> float:
    return float(10 ** (decibels / 10))
