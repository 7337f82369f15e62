"""How far speech lies from a recording of the same words."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.fft

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.evaluation.metrics import DURATION_ERROR, F0_ERROR, MCD, Score
from tacotron_tf.text.symbols import SymbolTable

# The same for every voice, so that voices with other features can be compared.
ANALYSIS = MelSettings(sample_rate=16000, fft_size=1024, window_size=800, hop_size=200)

_CEPSTRA = 13
_DB = 20 / np.log(10)  # Decibels in one unit of natural log amplitude.
# Below the clip's loudest band: where detail ends, and where a frame counts as a pause.
_FLOOR_DB = 80
_PAUSE_DB = 50


@dataclass(frozen=True, eq=False)
class Rendition:
    audio: np.ndarray
    rate: int
    word_seconds: tuple[float, ...]

    def mel(self) -> np.ndarray:
        """[frames, bands], with its peak at 0, so that loudness does not count."""
        audio = resample(self.audio, self.rate, ANALYSIS.sample_rate)
        mel = log_mel(audio / max(float(np.abs(audio).max()), 1e-9), ANALYSIS)
        return np.maximum(mel - mel.max(), -_FLOOR_DB / _DB)

    def f0(self) -> np.ndarray:
        return track_pitch(resample(self.audio, self.rate, ANALYSIS.sample_rate), ANALYSIS)


def word_seconds(symbols: Iterable[tuple[str, int]], frame_rate: float) -> tuple[float, ...]:
    """Each word's length, from symbols and their frames. A word lies between two pauses."""
    groups = itertools.groupby(symbols, lambda each: SymbolTable.is_pause(each[0]))
    return tuple(sum(n for _, n in word) / frame_rate for is_pause, word in groups if not is_pause)


def distances(speech: Rendition, recording: Rendition) -> dict[str, Score]:
    from librosa.sequence import dtw

    our_mel, their_mel = speech.mel(), recording.mel()
    our_cepstra, their_cepstra = _cepstra(our_mel), _cepstra(their_mel)
    _, path = dtw(our_cepstra.T, their_cepstra.T)  # [pairs, 2]
    ours, theirs = path[their_mel.max(axis=1)[path[:, 1]] > -_PAUSE_DB / _DB].T

    gaps = np.linalg.norm(our_cepstra[ours] - their_cepstra[theirs], axis=1)
    scores = {MCD: Score(float(gaps.mean()))}

    f0 = np.column_stack([speech.f0()[ours], recording.f0()[theirs]])
    if len(voiced := f0[f0.all(axis=1)]):
        scores[F0_ERROR] = Score(float(12 * np.abs(np.diff(np.log2(voiced))).mean()))

    # Another front end may part the text into other words, which cannot be paired.
    if (words := len(recording.word_seconds)) and words == len(speech.word_seconds):
        gaps = np.subtract(speech.word_seconds, recording.word_seconds)
        scores[DURATION_ERROR] = Score(float(1000 * np.abs(gaps).mean()), words)
    return scores


def _cepstra(mel: np.ndarray) -> np.ndarray:
    """[frames, cepstra], scaled so that a distance is the RMS gap of two envelopes in dB."""
    return scipy.fft.dct(mel, norm="ortho")[:, 1 : _CEPSTRA + 1] * _DB / np.sqrt(mel.shape[1])
