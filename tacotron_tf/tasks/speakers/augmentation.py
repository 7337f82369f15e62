"""Noises and rooms from the user's folders, added to speech."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from tacotron_tf.audio.io.reading import open_audio
from tacotron_tf.corpus.readers.finder import is_audio, walk
from tacotron_tf.errors import AudioError, CorpusError
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.tasks.speakers.settings import AugmentationSettings

logger = logging.getLogger(__name__)

_LONGEST_ECHO_SECONDS = 2.0
_QUIETEST_POWER = 1e-8  # A silent stretch of a noise is not amplified without end.


class _File(NamedTuple):
    path: Path
    seconds: float


class Augmentation:
    """False if there is neither noise nor a room."""

    def __init__(self, extras: Extras, settings: AugmentationSettings, rate: int) -> None:
        self._settings, self._rate = settings, rate
        self._rooms = _list_audio(extras.reverberation, "--reverberation")
        self._noises: dict[str, list[_File]] = {}
        for file in _list_audio(extras.noise, "--noise"):
            folders = {part.lower() for part in file.path.relative_to(extras.noise or "").parts}
            kind = next((name for name in ("speech", "music") if name in folders), "noise")
            self._noises.setdefault(kind, []).append(file)

    def __bool__(self) -> bool:
        return bool(self._rooms or self._noises)

    def add_to(self, speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A room or a noise, at even odds. The result has the length and level of `speech`."""
        in_room = self._rooms and (not self._noises or random.random() < 0.5)
        mixed = self._echo(speech, random) if in_room else speech + self._noise(speech, random)
        return mixed * np.sqrt(_power(speech) / _power(mixed))

    def _echo(self, speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
        room = self._rooms[random.integers(len(self._rooms))]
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
            file = files[random.integers(len(files))]
            start = random.uniform(0, max(file.seconds - seconds, 0))
            noise = np.resize(self._read(file, start, seconds), len(speech))
            ratio = 10 ** (random.uniform(*getattr(self._settings, f"{kind}_snr")) / 10)
            total += noise * np.sqrt(_power(speech) / _power(noise) / ratio)
        return total

    def _read(self, file: _File, start: float, seconds: float) -> np.ndarray:
        with open_audio(file.path, start) as source:
            return source.read_mono(self._rate, seconds)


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
                files.append(_File(path, source.seconds))
        except AudioError as error:
            faults.append(error)
    if faults:
        logger.warning("Skipping %d files of %s. The first: %s", len(faults), flag, faults[0])
    if not files:
        raise CorpusError(f"{folder} holds no readable audio. Give {flag} a folder of recordings.")
    logger.info("Found %d recordings for %s.", len(files), flag)
    return files
