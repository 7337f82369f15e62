"""From each recording to its stored waveform, mel and energy."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tacotron_tf.audio import conditioning, quality
from tacotron_tf.audio.denoise import denoise
from tacotron_tf.audio.hum import remove_hum
from tacotron_tf.audio.io.reading import mix_down, open_audio, resample
from tacotron_tf.audio.mel import frame_energy, log_mel
from tacotron_tf.audio.quality import Quality
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import Findings, PendingClip, Sound
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.corpus.streams import Streams, content_key, file_key
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import AudioError

# Raising it computes stored features again, and then no run that trained on them can resume.
VERSION = 1
STREAMS = ("waveform", "mel", "energy")

_SHORTEST_SECONDS = 0.05
_MOST_TRIMMED_SECONDS = 60  # A file this far over the length limit is not even decoded.


@dataclass(frozen=True)
class _Refusal:
    kind: str
    reason: str
    seconds: float = 0.0


class _Measured(NamedTuple):
    sound: Sound
    quality: Quality


def waveform_settings(mel: MelSettings, corpus: CorpusSettings) -> dict[str, object]:
    """All that shapes a stored waveform, besides the recording."""
    return {
        "version": VERSION,
        "sample_rate": mel.sample_rate,
        "level_db": corpus.level_db if corpus.level else None,
        "denoise": corpus.denoise,
        "margin_seconds": corpus.margin_seconds if corpus.trim else None,
    }


def extract_audio(
    clips: Sequence[PendingClip],
    mel: MelSettings,
    corpus: CorpusSettings,
    space: Workspace,
    findings: Findings,
) -> list[PendingClip]:
    """Returns the clips that hold sound, measured and with their `STREAMS` stored."""
    waveform_key, mel_key = content_key(waveform_settings(mel, corpus)), content_key(mel)

    def is_stored(clip: PendingClip) -> bool:
        try:
            key = content_key(file_key(Path(clip.entry.audio)), clip.entry.span, waveform_key)
        except OSError:
            return False  # Reading it for its audio will say why.
        clip.keys["waveform"] = key
        clip.keys["mel"] = clip.keys["energy"] = content_key(key, mel_key)
        if (record := space.journal.get(key)) is None:
            return False
        clip.sound = Sound(*record)
        if (record := space.journal.get(_quality_key(clip))) is None:
            return False
        clip.quality = Quality(*record)
        return all(space.streams.holds(name, clip.keys[name]) for name in STREAMS)

    stored = space.in_threads(is_stored, clips, "Checking files")
    todo = [clip for clip, done in zip(clips, stored, strict=True) if not done]
    results = space.in_processes(_Extractor(mel, corpus, space.streams), todo, "Extracting audio")
    refused = set()
    for clip, result in zip(todo, results, strict=True):
        if isinstance(result, _Refusal):
            findings.skip(clip.entry, result.kind, result.reason, result.seconds)
            refused.add(clip)
        else:
            clip.sound, clip.quality = result
            space.journal.put(clip.keys["waveform"], astuple(result.sound))
            space.journal.put(_quality_key(clip), astuple(result.quality))
    return [clip for clip in clips if clip not in refused]


def _quality_key(clip: PendingClip) -> str:
    """Apart from the waveform's, so that a new measurement leaves the store as it is."""
    return content_key(clip.keys["waveform"], "quality", quality.VERSION)


@dataclass(frozen=True)
class _Extractor:
    mel: MelSettings
    corpus: CorpusSettings
    streams: Streams

    def __call__(self, clip: PendingClip) -> _Measured | _Refusal:
        result: _Measured | _Refusal
        key = clip.keys.get("waveform", "")
        has_waveform = bool(clip.sound.samples) and self.streams.holds("waveform", key)
        if has_waveform and clip.quality:
            result = _Measured(clip.sound, clip.quality)
        else:
            try:
                result = self._read(clip, has_waveform)
            except AudioError as error:
                result = _Refusal("unreadable", f"The audio is unreadable. {error}")
        if isinstance(result, _Measured):
            # From the stored samples, so that a vocoder's input and target agree exactly.
            mel = log_mel(self.streams.read("waveform", key), self.mel)
            self.streams.write("mel", clip.keys["mel"], mel)
            self.streams.write("energy", clip.keys["energy"], frame_energy(mel))
        return result

    def _read(self, clip: PendingClip, has_waveform: bool) -> _Measured | _Refusal:
        entry = clip.entry
        longest = self.corpus.max_seconds + _MOST_TRIMMED_SECONDS
        start, length = entry.span or (0.0, longest)
        with open_audio(Path(entry.audio), start) as source:
            if (seconds := length if entry.span else source.seconds) > longest:
                return _Refusal("too_long", too_long(seconds, self.corpus), seconds)
            samples = source.read(length)
        if (seconds := len(samples) / source.rate) < _SHORTEST_SECONDS:
            return _Refusal("too_short", too_short(seconds, self.corpus))

        sound = clip.sound if has_waveform else self._store_waveform(clip, samples, source.rate)
        if isinstance(sound, _Refusal):
            return sound
        measured = quality.measure_quality(mix_down(samples)[0], source.rate)
        # Mixing would hide that one of the channels is clipped.
        return _Measured(sound, replace(measured, clipped_share=sound.clipped_share))

    def _store_waveform(
        self, clip: PendingClip, samples: np.ndarray, own_rate: int
    ) -> Sound | _Refusal:
        rate = self.mel.sample_rate
        mono, cancel = mix_down(samples)
        raw = resample(mono, own_rate, rate)
        clean = conditioning.remove_rumble(raw, rate)
        loud = conditioning.loud_level(conditioning.step_levels(clean, rate))
        if loud < conditioning.SILENT_DB:
            return _Refusal("silent", f"The audio is silent: its loudest sound is {loud:.0f} dB.")

        audio = self._condition(raw, clean)
        self.streams.write("waveform", clip.keys["waveform"], audio)
        return Sound(
            rate=own_rate,
            channels=samples.shape[1],
            digest=hashlib.sha256(samples.data).hexdigest()[:24],
            clipped_share=round(max(map(conditioning.clipped_share, samples.T)), 5),
            channels_cancel=cancel,
            samples=len(audio),
            longest_pause=round(
                conditioning.longest_pause(conditioning.step_levels(audio, rate)), 2
            ),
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


def too_long(seconds: float, corpus: CorpusSettings) -> str:
    return (
        f"The clip is too long: {seconds:.1f} s, and corpus.max_seconds is "
        f"{corpus.max_seconds:g}. Cut it, or raise the limit."
    )


def too_short(seconds: float, corpus: CorpusSettings) -> str:
    return (
        f"The clip is too short: {seconds:.2f} s, and corpus.min_seconds is {corpus.min_seconds:g}."
    )
