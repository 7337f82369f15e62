"""A speaker encoder's examples: crops of one length, each with its own noise, room and tone."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from scipy import signal

from tacotron_tf.audio.io.reading import open_audio
from tacotron_tf.audio.mel import band_edges, log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.readers.source import is_audio, walk
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.errors import AudioError, CorpusError
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.tasks.speakers.settings import AugmentationSettings, SpeakerEncoderTaskSettings

logger = logging.getLogger(__name__)

_TILT_TERMS = 6
_LONGEST_ECHO_SECONDS = 2.0
_QUIETEST_POWER = 1e-8  # A silent stretch of a noise is not amplified without end.

_File = tuple[Path, float]  # A recording, and its seconds.


class Augmentation:
    """Noises and rooms from the user's folders. It is false if there are neither."""

    def __init__(self, extras: Extras, settings: AugmentationSettings, rate: int) -> None:
        self._settings, self._rate = settings, rate
        self._rooms = _list_audio(extras.reverberation, "--reverberation")
        self._noises: dict[str, list[_File]] = {}
        for path, seconds in _list_audio(extras.noise, "--noise"):
            folders = {part.lower() for part in path.relative_to(extras.noise or "").parts}
            kind = next((name for name in ("speech", "music") if name in folders), "noise")
            self._noises.setdefault(kind, []).append((path, seconds))

    def __bool__(self) -> bool:
        return bool(self._rooms or self._noises)

    def add_to(self, speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A room or a noise, at even odds. The result has the length and level of `speech`."""
        in_room = self._rooms and (not self._noises or random.random() < 0.5)
        mixed = self._echo(speech, random) if in_room else speech + self._noise(speech, random)
        return mixed * np.sqrt(_power(speech) / _power(mixed))

    def _echo(self, speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
        room, _ = self._rooms[random.integers(len(self._rooms))]
        response = self._read(room, 0.0, _LONGEST_ECHO_SECONDS)
        if not response.any():
            return speech
        direct = int(np.abs(response).argmax())
        response /= np.linalg.norm(response)
        return signal.fftconvolve(speech, response)[direct : direct + len(speech)]

    def _noise(self, speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
        kind = str(random.choice(sorted(self._noises)))
        files, seconds = self._noises[kind], len(speech) / self._rate
        total = np.zeros_like(speech)
        for _ in range(random.integers(2, 4) if kind == "speech" else 1):  # A babble of 2 or 3.
            path, length = files[random.integers(len(files))]
            start = random.uniform(0, max(length - seconds, 0))
            noise = np.resize(self._read(path, start, seconds), len(speech))
            ratio = 10 ** (random.uniform(*getattr(self._settings, f"{kind}_snr")) / 10)
            total += noise * np.sqrt(_power(speech) / _power(noise) / ratio)
        return total

    def _read(self, path: Path, start: float, seconds: float) -> np.ndarray:
        with open_audio(path, start) as source:
            return source.read_mono(self._rate, seconds)


class SpeakerCrops(Examples):
    """Each has `mel`, `frames`, `speaker` and `place`. A clip shorter than the crop repeats."""

    def __init__(
        self,
        store: FeatureStore,
        speakers: Sequence[Sequence[Clip]],
        settings: SpeakerEncoderTaskSettings,
        augmentation: Augmentation,
    ) -> None:
        self._store, self._augmentation = store, augmentation
        self._frames, self._settings = settings.crop_frames, settings.augmentation
        warps = [_warp(store.mel, factor) for factor in (1.0, *self._settings.warps)]
        people = [(own, warp) for warp in warps for own in speakers]
        self._clips = [(clip, warp) for own, warp in people for clip in own]
        self._ripples = np.cos(  # [terms, M]
            np.outer(range(_TILT_TERMS), np.linspace(0, np.pi, store.mel.bands)), dtype=np.float32
        )
        self.ids = [clip.id for clip, _ in self._clips]
        self.lengths = [self._frames] * len(self._clips)
        self.speakers = [person for person, (own, _) in enumerate(people) for _ in own]
        self.spec = {name: tf.TensorSpec([], tf.int32) for name in ("frames", "speaker", "place")}
        self.spec["mel"] = tf.TensorSpec([self._frames, store.mel.bands])

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        (clip, warp), settings = self._clips[index], self._settings
        mel = self._crop(clip, random) @ warp
        mel += random.normal(0, settings.tilt, _TILT_TERMS).astype(np.float32) @ self._ripples
        if width := random.integers(min(settings.masked_bands, mel.shape[1]) + 1):
            low = random.integers(mel.shape[1] - width + 1)
            mel[:, low : low + width] = mel.mean(axis=1, keepdims=True)
        speaker = self.speakers[index]
        return {"mel": mel, "frames": np.array(self._frames), "speaker": np.array(speaker)}

    def _crop(self, clip: Clip, random: np.random.Generator) -> np.ndarray:
        store = self._store
        if not (self._augmentation and random.random() < self._settings.share):
            return stretch(store.read(clip, "mel"), self._frames, random)
        samples = max((self._frames + 1) * store.mel.hop_size, store.mel.fft_size)
        audio = stretch(store.read(clip, "waveform"), samples, random)
        return log_mel(self._augmentation.add_to(audio, random), store.mel)[: self._frames]


def _warp(mel: MelSettings, factor: float) -> np.ndarray:
    """[M, M]: moves what lay at each frequency to that frequency times `factor`."""
    centres = band_edges(mel.bands, mel.low_hz, mel.high_hz)[1:-1]
    rows = [np.interp(centres / factor, centres, band) for band in np.eye(mel.bands)]
    return np.array(rows, np.float32)


def stretch(values: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """A random stretch of the first axis, which goes round if that is too short."""
    start = random.integers(abs(len(values) - length) + 1)
    return values.take(np.arange(start, start + length), axis=0, mode="wrap")


def _power(audio: np.ndarray) -> float:
    return float(np.mean(np.square(audio))) + _QUIETEST_POWER


def _list_audio(folder: Path | None, flag: str) -> list[_File]:
    if folder is None:
        return []
    files, faults = [], []
    for path in map(Path, filter(is_audio, walk(folder))):
        try:
            with open_audio(path) as source:
                files.append((path, source.seconds))
        except AudioError as error:
            faults.append(error)
    if faults:
        logger.warning("Skipping %d files of %s. The first: %s", len(faults), flag, faults[0])
    if not files:
        raise CorpusError(f"{folder} holds no readable audio. Give {flag} a folder of recordings.")
    logger.info("Found %d recordings for %s.", len(files), flag)
    return files
