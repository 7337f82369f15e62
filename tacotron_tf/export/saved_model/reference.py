"""`voice/reference.py` as a graph: from a recording to the spectrogram that says who speaks."""

import math

import tensorflow as tf

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.mel import hann, mel_filters
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.voice.reference import SHORTEST_SECONDS

_PASS_BAND = 0.95  # Of the lower rate's range, where the resampler is 6 dB down.


def reference_mel(audio: tf.Tensor, rate: int, mel: MelSettings) -> tf.Tensor:
    """[samples] -> [T, M]. There are no frames if it is silent or too short."""
    speech = _speech(_filtered(audio, rate, mel.sample_rate), mel.sample_rate)
    is_heard = tf.size(speech) > 0
    return tf.cond(is_heard, lambda: _log_mel(speech, mel), lambda: tf.zeros([0, mel.bands]))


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
    """Trimmed and levelled as in `audio/conditioning.py`; empty if there is too little."""
    step = round(rate * conditioning.STEP_SECONDS)
    levels = _levels(audio, step)
    treble = _levels(audio - tf.concat([audio[:1], audio[:-1]], 0), step)
    is_vowel = _held(levels) >= _loud(levels) - conditioning.VOWEL_RANGE_DB
    vowels = tf.cast(tf.where(is_vowel)[:, 0], tf.int32)
    first, last = vowels[0], vowels[-1] + conditioning.SHORTEST_VOWEL
    audible = _above_noise(levels) | _above_noise(treble)
    start = (first - _reach(audible[:first][::-1])) * step
    stop = (last + _reach(audible[last:])) * step
    is_long = stop - start >= round(SHORTEST_SECONDS * rate)

    margin = round(CorpusSettings.margin_seconds * rate)
    audio = audio[tf.maximum(start - margin, 0) : stop + margin]
    levels = _levels(audio, step)
    active = tf.boolean_mask(levels, levels > _loud(levels) - conditioning.ACTIVE_RANGE_DB)
    gain = tf.math.rsqrt(tf.reduce_mean(10 ** ((active - CorpusSettings.level_db) / 10)))
    audio *= tf.minimum(gain, conditioning.PEAK_CEILING / tf.reduce_max(tf.abs(audio)))
    return audio[: tf.where(is_long & (_loud(levels) >= conditioning.SILENT_DB), tf.size(audio), 0)]


def _levels(audio: tf.Tensor, step: int) -> tf.Tensor:
    steps = tf.reshape(audio[: tf.size(audio) // step * step], [-1, step])
    return tf.math.log(tf.reduce_mean(tf.square(steps), axis=1) + 1e-12) * (10 / math.log(10))


def _held(levels: tf.Tensor) -> tf.Tensor:
    """The level that is kept up from each step on, for longer than a click."""
    lowest = -tf.nn.max_pool1d(-levels[None, :, None], conditioning.SHORTEST_VOWEL, 1, "VALID")
    return lowest[0, :, 0]


def _loud(levels: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(_held(levels))


def _above_noise(levels: tf.Tensor) -> tf.Tensor:
    loud = _loud(levels)
    is_room = levels >= tf.minimum(loud, conditioning.DIGITAL_SILENCE_DB)
    ranked = tf.sort(tf.boolean_mask(levels, is_room))
    threshold = ranked[(tf.size(ranked) + 4) // 10] + conditioning.ABOVE_NOISE_DB
    low, high = loud - conditioning.SPEECH_RANGE_DB, loud - conditioning.VOWEL_RANGE_DB
    return levels > tf.clip_by_value(threshold, low, high)


def _reach(audible: tf.Tensor) -> tf.Tensor:
    """Counts the steps, going away from a vowel, that still belong to its word."""
    ends = tf.cast(tf.where(audible[: conditioning.CONSONANT_REACH])[:, 0], tf.int32) + 1
    is_gap = ends - tf.pad(ends, [[1, 0]])[:-1] > conditioning.LONGEST_CLOSURE + 1
    return tf.maximum(tf.reduce_max(tf.where(tf.cumsum(tf.cast(is_gap, tf.int32)) > 0, 0, ends)), 0)


def _log_mel(audio: tf.Tensor, mel: MelSettings) -> tf.Tensor:
    size = mel.fft_size
    emphasised = audio - mel.preemphasis * tf.pad(audio[:-1], [[1, 0]])
    padded = tf.pad(emphasised, [[size // 2, size // 2]], "REFLECT")[mel.first_centre :]
    frames = tf.signal.frame(padded, size, mel.hop_size) * hann(mel.window_size, size)
    return tf.math.log(tf.maximum(tf.abs(tf.signal.rfft(frames)) @ mel_filters(mel), mel.floor))
