"""From each recording to its stored waveform, and the spectra and pitch computed from that."""

from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

import numpy as np

from tacotron_tf.audio import conditioning, pitch, quality
from tacotron_tf.audio.conditioning import denoise, remove_hum
from tacotron_tf.audio.io.reading import mix_down, open_audio, resample
from tacotron_tf.audio.lpc import lpc_features
from tacotron_tf.audio.mel import frame_energy, inverse_filters, log_linear, log_mel
from tacotron_tf.audio.quality import Quality
from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.corpus.entries import Clips, Entry, PendingClip, Sound, by_speaker, shuffled
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings
from tacotron_tf.corpus.store import Streams, array_key, content_key, file_key
from tacotron_tf.corpus.workspace import Preparation, Workspace
from tacotron_tf.errors import AudioError

_STREAMS = ("waveform", "mel", "energy")
_SHORTEST_SECONDS = 0.05
_MOST_TRIMMED_SECONDS = 60  # A file this far over the length limit is not even decoded.

# The streams that few models read, and that are computed only for those.
ANALYSES = {"linear": log_linear, "lpc": lpc_features}
ANALYSES_VERSION = 1  # Raise it when a result changes, so that they are computed again.

_CLIPS_FOR_RANGE = 40
_RANGE_STEPS_PER_OCTAVE = 6  # Coarse, so that a few new clips seldom move it and redo every F0.
_UNKNOWN_PITCH = (150.0, 30.0)  # For a speaker who only whispers, or whose F0 was not tracked.

Limits = tuple[float, float]
Origin = tuple[str, str]  # The stream, and the key in it, that pitch is tracked from.


class Unusable(Exception):
    """A clip must be skipped. Its arguments are a kind of finding, a reason, and any seconds."""


def waveform_settings(recipe: FeatureSettings) -> dict[str, object]:
    """All that shapes a stored waveform, besides the recording."""
    corpus = recipe.corpus
    return {
        "version": recipe.waveform_version,
        "sample_rate": recipe.mel.sample_rate,
        "level_db": corpus.level_db if corpus.level else None,
        "denoise": corpus.denoise,
        "margin_seconds": corpus.margin_seconds if corpus.trim else None,
    }


def extract_audio(clips: Clips, prep: Preparation) -> Clips:
    """Returns the clips that hold sound, measured and with their `_STREAMS` stored."""
    waveform_key, mel_key = content_key(waveform_settings(prep.recipe)), content_key(prep.mel)

    def is_stored(clip: PendingClip) -> bool:
        try:
            key = content_key(file_key(Path(clip.entry.audio)), clip.entry.span, waveform_key)
        except OSError:
            return False  # Reading it for its audio will say why.
        clip.keys["waveform"] = key
        clip.keys["mel"] = clip.keys["energy"] = content_key(key, mel_key)
        if (record := prep.journal.get(key)) is None:
            return False
        clip.sound = Sound(*record)
        if (record := prep.journal.get(_quality_key(clip))) is None:
            return False
        clip.quality = Quality(*record)
        return all(prep.streams.holds(name, clip.keys[name]) for name in _STREAMS)

    stored = prep.space.in_threads(is_stored, clips, "Checking files")
    todo = [clip for clip, done in zip(clips, stored, strict=True) if not done]
    work = partial(_extract, prep.streams, prep.recipe)
    results = prep.space.in_processes(work, todo, "Extracting audio")
    refused = set()
    for clip, result in zip(todo, results, strict=True):
        if isinstance(result, Unusable):
            prep.findings.skip(clip.entry, *result.args)
            refused.add(clip)
        else:
            clip.sound, clip.quality = result
            prep.journal.put(clip.keys["waveform"], astuple(clip.sound))
            prep.journal.put(_quality_key(clip), astuple(clip.quality))
    return [clip for clip in clips if clip not in refused]


def _quality_key(clip: PendingClip) -> str:
    """Apart from the waveform's, so that a new measurement leaves the store as it is."""
    return content_key(clip.keys["waveform"], "quality", quality.VERSION)


def _extract(
    streams: Streams, recipe: FeatureSettings, clip: PendingClip
) -> tuple[Sound, Quality] | Unusable:
    sound, measured, key = clip.sound, clip.quality, clip.keys.get("waveform", "")
    has_waveform = bool(sound.samples) and streams.holds("waveform", key)
    if not (has_waveform and measured):
        try:
            samples, rate = _read(clip.entry, recipe.corpus)
            if not has_waveform:
                audio, sound = _condition(samples, rate, recipe.mel.sample_rate, recipe.corpus)
                streams.write("waveform", key, audio)
        except Unusable as error:
            return Unusable(*error.args)  # Its traceback would keep the samples in memory.
        measured = quality.measure_quality(mix_down(samples)[0], rate)
        # Mixing would hide that one of the channels is clipped.
        measured = replace(measured, clipped_share=sound.clipped_share)
    # From the stored samples, so that a vocoder's input and target agree exactly.
    mel = log_mel(streams.read("waveform", key), recipe.mel)
    streams.write("mel", clip.keys["mel"], mel)
    streams.write("energy", clip.keys["energy"], frame_energy(mel))
    return sound, measured


def _read(entry: Entry, corpus: CorpusSettings) -> tuple[np.ndarray, int]:
    longest = corpus.max_seconds + _MOST_TRIMMED_SECONDS
    start, length = entry.span or (0.0, longest)
    try:
        with open_audio(Path(entry.audio), start) as source:
            if (seconds := length if entry.span else source.seconds) > longest:
                raise wrong_length(seconds, corpus)
            samples = source.read(length)
    except AudioError as error:
        raise Unusable("unreadable", f"The audio is unreadable. {error}") from None
    if (seconds := len(samples) / source.rate) < _SHORTEST_SECONDS:
        raise wrong_length(seconds, corpus)
    return samples, source.rate


def _condition(
    samples: np.ndarray, own_rate: int, rate: int, corpus: CorpusSettings
) -> tuple[np.ndarray, Sound]:
    """From a recording, [samples, channels], to the waveform that is stored and its `Sound`."""
    mono, channels = mix_down(samples)
    raw = resample(mono, own_rate, rate)
    clean = conditioning.remove_rumble(raw, rate)
    loud = conditioning.loud_level(conditioning.step_levels(clean, rate))
    if loud < conditioning.SILENT_DB:
        raise Unusable("silent", f"The audio is silent: its loudest sound is {loud:.0f} dB.")

    audio = clean if corpus.level else raw
    if corpus.denoise:
        clean = remove_hum(clean, rate)
        audio = denoise(clean, rate)
    if corpus.trim:
        start, stop = conditioning.speech_bounds(clean, rate)
        margin = round(corpus.margin_seconds * rate)
        audio = conditioning.cut(audio, start - margin, stop + margin, rate)
    if corpus.level:
        audio = conditioning.set_level(audio, rate, corpus.level_db)
    else:
        audio = audio / max(1.0, float(np.abs(audio).max()))  # Float files may pass full scale.
    return audio, Sound(
        rate=own_rate,
        channels=samples.shape[1],
        digest=array_key(samples),
        clipped_share=round(max(map(conditioning.clipped_share, samples.T[channels.used])), 5),
        channels_left_out=channels.left_out,
        samples=len(audio),
        longest_pause=round(conditioning.longest_pause(conditioning.step_levels(audio, rate)), 2),
    )


def wrong_length(seconds: float, corpus: CorpusSettings) -> Unusable:
    if seconds > corpus.max_seconds:
        limit = f"corpus.max_seconds is {corpus.max_seconds:g}. Cut it, or raise the limit"
        return Unusable("too_long", f"The clip is too long: {seconds:.1f} s, and {limit}.", seconds)
    limit = f"corpus.min_seconds is {corpus.min_seconds:g}"
    return Unusable("too_short", f"The clip is too short: {seconds:.2f} s, and {limit}.", seconds)


def analyse(clips: Clips, prep: Preparation) -> None:
    """Stores those of `ANALYSES` that are wanted, from each clip's stored waveform."""
    clips = [clip for clip in clips if "waveform" in clip.keys]
    for name in sorted(ANALYSES.keys() & prep.recipe.streams):
        for clip in clips:
            clip.keys[name] = content_key(name, ANALYSES_VERSION, clip.keys["mel"])
        todo = [clip.keys for clip in clips if not prep.streams.holds(name, clip.keys[name])]
        work = partial(_analyse, prep.streams, name, prep.mel)
        list(prep.space.in_processes(work, todo, f"Computing {name} features"))


def _analyse(streams: Streams, name: str, mel: MelSettings, keys: dict[str, str]) -> None:
    streams.write(name, keys[name], ANALYSES[name](streams.read("waveform", keys["waveform"]), mel))


def track_intonation(clips: Clips, prep: Preparation) -> None:
    """Stores each clip's "f0", tracked within its speaker's range, unless it came with one."""
    mel, streams, journal = prep.mel, prep.streams, prep.journal
    clips = [clip for clip in clips if "f0" not in clip.keys]
    range_keys, samples = {}, {}
    for speaker, own in by_speaker(clips).items():
        sample = [_origin(clip) for clip in shuffled(own)[:_CLIPS_FOR_RANGE]]
        key = range_keys[speaker] = content_key("range", pitch.VERSION, mel.hop_size, sample)
        if not journal.get(key):
            samples[key] = sample
    prep.space.record(partial(_measure_range, streams, mel), samples)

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


def _measure_range(streams: Streams, mel: MelSettings, origins: list[Origin]) -> Limits:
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
