"""From each recording to its stored waveform, and the spectra that are computed from that."""

import hashlib
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tacotron_tf.audio import conditioning, quality
from tacotron_tf.audio.conditioning import denoise, remove_hum
from tacotron_tf.audio.io.reading import mix_down, open_audio, resample
from tacotron_tf.audio.lpc import lpc_features
from tacotron_tf.audio.mel import frame_energy, log_linear, log_mel
from tacotron_tf.audio.quality import Quality
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import Clips, Entry, PendingClip, Sound
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings
from tacotron_tf.corpus.streams import Streams, content_key, file_key
from tacotron_tf.corpus.workspace import Preparation
from tacotron_tf.errors import AudioError

_STREAMS = ("waveform", "mel", "energy")
_SHORTEST_SECONDS = 0.05
_MOST_TRIMMED_SECONDS = 60  # A file this far over the length limit is not even decoded.

# The streams that few models read, and that are computed only for those.
ANALYSES = {"linear": log_linear, "lpc": lpc_features}
ANALYSES_VERSION = 1  # Raise it when a result changes, so that they are computed again.


class _Refusal(NamedTuple):
    kind: str
    reason: str
    seconds: float = 0.0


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
    extractor = _Extractor(prep.mel, prep.corpus, prep.streams)
    results = prep.space.in_processes(extractor, todo, "Extracting audio")
    refused = set()
    for clip, result in zip(todo, results, strict=True):
        if isinstance(result, _Refusal):
            prep.findings.skip(clip.entry, *result)
            refused.add(clip)
        else:
            clip.sound, clip.quality = result
            prep.journal.put(clip.keys["waveform"], astuple(clip.sound))
            prep.journal.put(_quality_key(clip), astuple(clip.quality))
    return [clip for clip in clips if clip not in refused]


def _quality_key(clip: PendingClip) -> str:
    """Apart from the waveform's, so that a new measurement leaves the store as it is."""
    return content_key(clip.keys["waveform"], "quality", quality.VERSION)


@dataclass(frozen=True)
class _Extractor:
    mel: MelSettings
    corpus: CorpusSettings
    streams: Streams

    def __call__(self, clip: PendingClip) -> tuple[Sound, Quality] | _Refusal:
        sound, measured, key = clip.sound, clip.quality, clip.keys.get("waveform", "")
        has_waveform = bool(sound.samples) and self.streams.holds("waveform", key)
        if not (has_waveform and measured):
            if isinstance(recording := self._read(clip.entry), _Refusal):
                return recording
            samples, rate = recording
            if not has_waveform:
                if isinstance(stored := self._store_waveform(key, samples, rate), _Refusal):
                    return stored
                sound = stored
            measured = quality.measure_quality(mix_down(samples)[0], rate)
            # Mixing would hide that one of the channels is clipped.
            measured = replace(measured, clipped_share=sound.clipped_share)
        # From the stored samples, so that a vocoder's input and target agree exactly.
        mel = log_mel(self.streams.read("waveform", key), self.mel)
        self.streams.write("mel", clip.keys["mel"], mel)
        self.streams.write("energy", clip.keys["energy"], frame_energy(mel))
        return sound, measured

    def _read(self, entry: Entry) -> tuple[np.ndarray, int] | _Refusal:
        longest = self.corpus.max_seconds + _MOST_TRIMMED_SECONDS
        start, length = entry.span or (0.0, longest)
        try:
            with open_audio(Path(entry.audio), start) as source:
                if (seconds := length if entry.span else source.seconds) > longest:
                    return wrong_length(seconds, self.corpus)
                samples = source.read(length)
        except AudioError as error:
            return _Refusal("unreadable", f"The audio is unreadable. {error}")
        if (seconds := len(samples) / source.rate) < _SHORTEST_SECONDS:
            return wrong_length(seconds, self.corpus)
        return samples, source.rate

    def _store_waveform(self, key: str, samples: np.ndarray, own_rate: int) -> Sound | _Refusal:
        rate = self.mel.sample_rate
        mono, channels = mix_down(samples)
        raw = resample(mono, own_rate, rate)
        clean = conditioning.remove_rumble(raw, rate)
        loud = conditioning.loud_level(conditioning.step_levels(clean, rate))
        if loud < conditioning.SILENT_DB:
            return _Refusal("silent", f"The audio is silent: its loudest sound is {loud:.0f} dB.")

        audio = self._condition(raw, clean)
        self.streams.write("waveform", key, audio)
        pause = conditioning.longest_pause(conditioning.step_levels(audio, rate))
        return Sound(
            rate=own_rate,
            channels=samples.shape[1],
            digest=hashlib.sha256(samples.data).hexdigest()[:24],
            clipped_share=round(max(map(conditioning.clipped_share, samples.T[channels.used])), 5),
            channels_left_out=channels.left_out,
            samples=len(audio),
            longest_pause=round(pause, 2),
        )

    def _condition(self, raw: np.ndarray, clean: np.ndarray) -> np.ndarray:
        rate = self.mel.sample_rate
        audio = clean if self.corpus.level else raw
        if self.corpus.denoise:
            clean = remove_hum(clean, rate)
            audio = denoise(clean, rate)
        if self.corpus.trim:
            start, stop = conditioning.speech_bounds(clean, rate)
            margin = round(self.corpus.margin_seconds * rate)
            audio = conditioning.cut(audio, start - margin, stop + margin, rate)
        if self.corpus.level:
            return conditioning.set_level(audio, rate, self.corpus.level_db)
        return audio / max(1.0, float(np.abs(audio).max()))  # Float files may pass full scale.


def wrong_length(seconds: float, corpus: CorpusSettings) -> _Refusal:
    if seconds > corpus.max_seconds:
        limit = f"corpus.max_seconds is {corpus.max_seconds:g}. Cut it, or raise the limit"
        return _Refusal("too_long", f"The clip is too long: {seconds:.1f} s, and {limit}.", seconds)
    limit = f"corpus.min_seconds is {corpus.min_seconds:g}"
    return _Refusal("too_short", f"The clip is too short: {seconds:.2f} s, and {limit}.", seconds)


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
