"""The metrics that a voice is judged by, and how sure we can be of a difference in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import scipy.stats

CONFIDENCE = 0.95
FEWEST_SENTENCES = 8  # With fewer, even a win on every one could be chance.

Verdict = Literal["better", "worse", "within noise", "too few sentences"]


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
        voice = _estimate([a for a, _ in both], confidence).value
        other = _estimate([Score(b.value, a.weight) for a, b in both], confidence).value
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
    error = scipy.stats.sem((values - mean) * weights / weights.mean())
    return Estimate(mean, float(error * scipy.stats.t.ppf((1 + confidence) / 2, count - 1)), count)
