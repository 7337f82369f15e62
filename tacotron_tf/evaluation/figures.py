"""The figures that a voice is judged by, and how sure we can be of a difference in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import scipy.stats

CONFIDENCE = 0.95
FEWEST_SENTENCES = 8  # With fewer, even a win on every one could be chance.

Verdict = Literal["better", "worse", "within noise", "too few sentences"]


class Figure(NamedTuple):
    label: str
    unit: str
    digits: int
    higher_is_better: bool = False

    def format(self, value: float, sign: str = "") -> str:
        return f"{value:{sign}.{self.digits}f}{self.unit}"


FIGURES = {
    "word_errors": Figure("word errors", "%", 1),
    "opinion_score": Figure("opinion score", "", 2, higher_is_better=True),
    "mel_cepstral_distortion": Figure("mel-cepstral distortion", " dB", 2),
    "f0_error": Figure("F0 error", " semitones", 2),
    "duration_error": Figure("duration error", " ms", 1),
}


class Score(NamedTuple):
    """One figure for one sentence."""

    value: float
    weight: float = 1.0  # Its words, for a figure that is a mean over words.


Scores = Mapping[str, Score]  # By figure. One that could not be measured is absent.


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float | None  # Half the confidence interval; None with too few sentences.
    sentences: int


@dataclass(frozen=True)
class Difference(Estimate):
    verdict: Verdict


def summarise(sentences: Sequence[Scores]) -> dict[str, Estimate]:
    columns = {name: [each[name] for each in sentences if name in each] for name in FIGURES}
    return {name: _estimate(scores, CONFIDENCE) for name, scores in columns.items() if scores}


def compare(ours: Sequence[Scores], theirs: Sequence[Scores]) -> dict[str, Difference]:
    """Ours less theirs, sentence by sentence, which cancels how hard each sentence is."""
    pairs = list(zip(ours, theirs, strict=True))
    gaps = {
        name: [Score(a[name].value - b[name].value, a[name].weight) for a, b in both]
        for name in FIGURES
        if (both := [(a, b) for a, b in pairs if name in a and name in b])
    }
    differences = {}
    for name, scores in gaps.items():
        # Each figure is another chance of a fluke, so they share the risk (Bonferroni).
        gap = _estimate(scores, 1 - (1 - CONFIDENCE) / len(gaps))
        differences[name] = Difference(**vars(gap), verdict=_verdict(gap, FIGURES[name]))
    return differences


def _estimate(scores: Sequence[Score], confidence: float) -> Estimate:
    """A weighted mean, with Student's interval. The sentence is the unit that is sampled."""
    values, weights = np.array(scores, float).T
    mean, count = float(np.average(values, weights=weights)), len(scores)
    if count < FEWEST_SENTENCES:
        return Estimate(mean, None, count)
    error = scipy.stats.sem((values - mean) * weights / weights.mean())
    return Estimate(mean, float(error * scipy.stats.t.ppf((1 + confidence) / 2, count - 1)), count)


def _verdict(gap: Estimate, figure: Figure) -> Verdict:
    if gap.margin is None:
        return "too few sentences"
    if abs(gap.value) <= gap.margin:
        return "within noise"
    return "better" if (gap.value > 0) == figure.higher_is_better else "worse"
