"""The F0 stream, tracked within each speaker's own range, and each speaker's statistics."""

from functools import partial

import numpy as np

from tacotron_tf.audio import pitch
from tacotron_tf.audio.mel import inverse_filters
from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.corpus.entries import Clips, PendingClip, by_speaker, shuffled
from tacotron_tf.corpus.streams import Streams, content_key
from tacotron_tf.corpus.workspace import Preparation, Workspace

_CLIPS_FOR_RANGE = 40
_RANGE_STEPS_PER_OCTAVE = 6  # Coarse, so that a few new clips seldom move it and redo every F0.
_UNKNOWN_PITCH = (150.0, 30.0)  # For a speaker who only whispers, or whose F0 was not tracked.

Limits = tuple[float, float]
Origin = tuple[str, str]  # The stream, and the key in it, that pitch is tracked from.


def track_intonation(clips: Clips, prep: Preparation) -> None:
    """Stores each clip's "f0", unless it came with one."""
    mel, streams, journal = prep.mel, prep.streams, prep.journal
    clips = [clip for clip in clips if "f0" not in clip.keys]
    range_keys, samples = {}, {}
    for speaker, own in by_speaker(clips).items():
        sample = [_origin(clip) for clip in shuffled(own)[:_CLIPS_FOR_RANGE]]
        key = range_keys[speaker] = content_key("range", pitch.VERSION, mel.hop_size, sample)
        if not journal.get(key):
            samples[key] = sample
    prep.space.record(partial(_measure, streams, mel), samples)

    todo = {}
    for clip in clips:
        origin, limits = _origin(clip), tuple(journal.get(range_keys[clip.entry.speaker]))
        key = content_key("f0", pitch.VERSION, (origin, mel.hop_size, mel.framing, limits))
        clip.keys["f0"] = key
        if not (journal.get(key) and streams.holds("f0", key)):
            todo[key] = key, origin, limits
    prep.space.record(partial(_track, streams, mel), todo, "Tracking pitch")


def voiced_sums(f0: np.ndarray) -> list[float]:
    """The count, sum and sum of squares of the voiced frames, which the journal keeps."""
    voiced = f0[f0 > 0].astype(np.float64)
    return [len(voiced), float(voiced.sum()), float(np.square(voiced).sum())]


def describe_speakers(clips: Clips, space: Workspace) -> tuple[Speaker, ...]:
    """The speakers in order of name, with the statistics of their voiced frames."""
    speakers = []
    for name, own in by_speaker(clips).items():
        sums = [space.journal.get(clip.keys["f0"]) for clip in own if "f0" in clip.keys]
        count, total, squares = np.reshape(sums, (-1, 3)).sum(axis=0)
        mean, deviation = _UNKNOWN_PITCH
        if (arrays := own[0].entry.arrays) and arrays.pitch:
            mean, deviation = arrays.pitch
        elif count:
            mean = total / count
            deviation = np.sqrt(max(squares / count - mean**2, 1.0))
        speakers.append(Speaker(name, round(float(mean), 2), round(float(deviation), 2)))
    return tuple(speakers)


def _measure(streams: Streams, mel: MelSettings, origins: list[Origin]) -> Limits:
    measured = pitch.measure_range(_f0(streams, mel, each, pitch.HUMAN_RANGE) for each in origins)
    steps = np.round(np.log2(measured) * _RANGE_STEPS_PER_OCTAVE)
    low, high = np.round(2 ** (steps / _RANGE_STEPS_PER_OCTAVE))
    return float(low), float(high)


def _track(streams: Streams, mel: MelSettings, job: tuple[str, Origin, Limits]) -> list[float]:
    key, origin, limits = job
    f0 = _f0(streams, mel, origin, limits)
    streams.write("f0", key, f0)
    return voiced_sums(f0)


def _origin(clip: PendingClip) -> Origin:
    name = next(name for name in ("waveform", "linear", "mel") if name in clip.keys)
    return name, clip.keys[name]


def _f0(streams: Streams, mel: MelSettings, origin: Origin, limits: Limits) -> np.ndarray:
    name, values = origin[0], streams.read(*origin)
    if name == "waveform":
        return pitch.track_pitch(values, mel, limits)
    magnitudes = np.exp(values)
    if name == "mel":
        magnitudes = np.maximum(magnitudes @ inverse_filters(mel), 0)
    return pitch.track_spectra(magnitudes, mel, limits)
