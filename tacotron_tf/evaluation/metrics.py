"""The metrics that judge a voice, those that need no model, and how sure a difference is."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import scipy.fft
import scipy.special

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.text.symbols import SymbolTable

CONFIDENCE = 0.95
FEWEST_SENTENCES = 8  # With fewer, even a win on every one could be chance.

Verdict = Literal["better", "worse", "within noise", "too few sentences"]

# The same for every voice, so that voices with other features can be compared.
ANALYSIS = MelSettings(sample_rate=16000, fft_size=1024, window_size=800, hop_size=200)

_CEPSTRA = 13
_DB = 20 / np.log(10)  # Decibels in one unit of natural log amplitude.
# Below the clip's loudest band: where detail ends, and where a frame counts as a pause.
_FLOOR_DB = 80
_PAUSE_DB = 50


class Metric(NamedTuple):
    label: str
    unit: str
    digits: int
    meaning: str
    higher_is_better: bool = False

    def format(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}.{self.digits}f}{self.unit}"


# The keys of the JSON.
WER, MOS, SIMILARITY = "word_errors", "opinion_score", "likeness"
MCD, F0_ERROR, DURATION_ERROR = "mel_cepstral_distortion", "f0_error", "duration_error"

METRICS = {
    WER: Metric(
        "WER (Whisper)", "%", 1, "Is it understood? The share of words that Whisper gets wrong."
    ),
    MOS: Metric(
        "MOS (DNSMOS)",
        "",
        2,
        "Does it sound clean? The mean opinion score that DNSMOS P.808 predicts, from 1 to 5.",
        higher_is_better=True,
    ),
    SIMILARITY: Metric(
        "speaker similarity (bundled encoder)",
        "",
        2,
        "Does it sound like the speaker? The cosine similarity of speaker embeddings, up to 1.",
        higher_is_better=True,
    ),
    MCD: Metric(
        "mel-cepstral distortion",
        " dB",
        2,
        "Are its sounds the speaker's? The gap between its spectrum and a recording's.",
    ),
    F0_ERROR: Metric(
        "F0 error",
        " semitones",
        2,
        "Is its melody the speaker's? The gap between its pitch and a recording's.",
    ),
    DURATION_ERROR: Metric(
        "duration error",
        " ms",
        1,
        "Is its rhythm the speaker's? The gap between a word's length and a recording's.",
    ),
}


class Score(NamedTuple):
    """One metric for one sentence."""

    value: float
    weight: float = 1.0  # Its words, for a metric that is a mean over words.


Scores = Mapping[str, Score]  # By metric. One that could not be measured is absent.


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float | None  # Half the confidence interval; None with too few sentences.
    sentences: int


@dataclass(frozen=True)
class Difference(Estimate):
    """`value` is `voice` less `other`. Both are means over just the sentences that they share."""

    verdict: Verdict
    voice: float
    other: float


def summarise(sentences: Sequence[Scores]) -> dict[str, Estimate]:
    columns = {name: [each[name] for each in sentences if name in each] for name in METRICS}
    return {name: _estimate(scores, CONFIDENCE) for name, scores in columns.items() if scores}


def compare(ours: Sequence[Scores], theirs: Sequence[Scores]) -> dict[str, Difference]:
    """Ours less theirs, sentence by sentence, which cancels how hard each sentence is."""
    pairs = list(zip(ours, theirs, strict=True))
    shared = [name for name in METRICS if any(name in a and name in b for a, b in pairs)]
    differences = {}
    for name in shared:
        both = [(a[name], b[name]) for a, b in pairs if name in a and name in b]
        # Each metric is another chance of a fluke, so they share the risk (Bonferroni).
        confidence = 1 - (1 - CONFIDENCE) / len(shared)
        gap = _estimate([Score(a.value - b.value, a.weight) for a, b in both], confidence)
        values, weights = [(a.value, b.value) for a, b in both], [a.weight for a, _ in both]
        voice, other = np.average(values, axis=0, weights=weights).tolist()
        verdict: Verdict
        if gap.margin is None:
            verdict = "too few sentences"
        elif abs(gap.value) <= gap.margin:
            verdict = "within noise"
        else:
            verdict = "better" if (gap.value > 0) == METRICS[name].higher_is_better else "worse"
        differences[name] = Difference(gap.value, gap.margin, gap.sentences, verdict, voice, other)
    return differences


def describe(name: str, estimate: Estimate, sign: str = "") -> str:
    """Such as "4.10 ± 0.05 dB"."""
    metric = METRICS[name]
    if estimate.margin is None:
        return metric.format(estimate.value, sign)
    return f"{estimate.value:{sign}.{metric.digits}f} ± {metric.format(estimate.margin)}"


def _estimate(scores: Sequence[Score], confidence: float) -> Estimate:
    """A weighted mean, with Student's interval. The sentence is the unit that is sampled."""
    values, weights = np.array(scores, float).T
    mean, count = float(np.average(values, weights=weights)), len(scores)
    if count < FEWEST_SENTENCES:
        return Estimate(mean, None, count)
    error = np.std((values - mean) * weights / weights.mean(), ddof=1) / np.sqrt(count)
    quantile = scipy.special.stdtrit(count - 1, (1 + confidence) / 2)
    return Estimate(mean, float(error * quantile), count)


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
