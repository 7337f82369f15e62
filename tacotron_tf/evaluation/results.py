"""A finished evaluation: as JSON for programs, and judged in a few lines for people."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from tacotron_tf.errors import count
from tacotron_tf.evaluation import metrics
from tacotron_tf.evaluation.candidates import ValidationTrend
from tacotron_tf.evaluation.metrics import METRICS, MOS, SIMILARITY, WER, Difference, Estimate
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.scoring import BASELINE, RECORDINGS, VOICE, ScoredSpeech
from tacotron_tf.evaluation.similarity import SimilarityScale
from tacotron_tf.pages import Level

FORMAT = "tacotron_tf evaluation"
VERSION = 1

GOOD_WER, FAIR_WER = 10.0, 25.0
GOOD_MOS, FAIR_MOS = 3.5, 3.0
_GOOD_SIMILARITY = 0.6  # Of the way from the most alike of other people to the speaker.
_PHRASES = {  # For each level. They follow "it".
    WER: ("is easy to understand", "is unclear in places", "is hard to understand"),
    MOS: ("sounds clean", "sounds a little rough", "sounds noisy or distorted"),
    SIMILARITY: (
        "sounds like the speaker",
        "only resembles the speaker",
        "does not sound like the speaker",
    ),
}
# Without these, a voice is never called good.
_ESSENTIAL = {WER: "its words are understood", MOS: "it sounds clean"}
# Between two recordings of a sentence by one speaker, and by two: benchmarks/distance_references.py
_GAPS = {metrics.MCD: (4.8, 7.7), metrics.F0_ERROR: (2.5, 3.6), metrics.DURATION_ERROR: (30, 46)}


@dataclass(frozen=True)
class Judgement:
    level: Level
    headline: str
    caveats: tuple[str, ...]


@dataclass(frozen=True)
class Results:
    names: Mapping[str, str]  # Of the voice, and of the baseline and the recordings if any.
    prompts: Sequence[Prompt]
    scored: Sequence[Mapping[str, ScoredSpeech]]  # For each prompt, by the same keys as `names`.
    whisper: str | None
    trends: Sequence[ValidationTrend]
    notes: Sequence[str]
    similarity_scale: SimilarityScale | None = None

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        return {system: metrics.summarise(self._scores(system)) for system in self.names}

    @cached_property
    def differences(self) -> dict[str, dict[str, Difference]]:
        """The voice less each of the others, on the sentences that both have."""
        ours, others = self._scores(VOICE), [system for system in self.names if system != VOICE]
        compared = {system: metrics.compare(ours, self._scores(system)) for system in others}
        return {system: gaps for system, gaps in compared.items() if gaps}

    @cached_property
    def judgement(self) -> Judgement:
        """Says in one sentence whether the voice is good."""
        estimates, grades = self.estimates[VOICE], self._grades()
        if not grades:
            headline = "Nothing was measured that can say whether this voice is good."
            return Judgement("warn", headline, ("Listen to it, or add what the notes name.",))

        unknown = [question for name, question in _ESSENTIAL.items() if name not in estimates]
        level: Level
        if "bad" in grades.values():
            level, opening = "bad", "This voice is not good yet"
        elif "warn" in grades.values():
            level, opening = "warn", f"This voice is {'at best ' if unknown else ''}fair"
        elif unknown:
            level, opening = "warn", "Too little was measured to say whether this voice is good"
        else:
            level, opening = "good", "This voice is good"
        phrases = {name: _PHRASES[name][get_args(Level).index(grades[name])] for name in grades}
        strengths = _listed([phrases[name] for name in grades if grades[name] == "good"])
        faults = _listed([phrases[name] for name in grades if grades[name] != "good"])
        reasons = ", though it ".join(filter(None, (faults, strengths)))

        caveats = [f"Whether {question} was not measured, so listen to it." for question in unknown]
        if (fewest := min(estimates[name].sentences for name in grades)) < metrics.FEWEST_SENTENCES:
            sentences = count(fewest, "sentence")
            caveats.append(f"This rests on as few as {sentences}, so it is only a hint.")
        link = ", though" if unknown and not faults else ":"
        return Judgement(level, f"{opening}{link} it {reasons}.", tuple(caveats))

    @cached_property
    def ranking(self) -> tuple[list[str], list[int]]:
        """Metrics, of which each breaks the ties of the one before, and prompts, the worst first.

        Only the prompts that have the first metric which tells any apart are ranked.
        """
        scores = self._scores(VOICE)
        order = list(range(len(scores)))
        by: list[str] = []
        for name in METRICS:
            values = {index: scores[index][name].value for index in order if name in scores[index]}
            # A tie-breaker must cover all that are ranked.
            if len(set(values.values())) > 1 and (not by or len(values) == len(order)):
                order, by = list(values), [*by, name]

        def badness(index: int) -> list[float]:
            return [scores[index][n].value * (-1 if METRICS[n].higher_is_better else 1) for n in by]

        return by, sorted(order, key=badness, reverse=True)

    def summary(self) -> Iterator[str]:
        for name, estimate in self.estimates[VOICE].items():
            value, basis = metrics.describe(name, estimate), count(estimate.sentences, "sentence")
            yield f"The voice's {METRICS[name].label} is {value}, on {basis}."

    def conclusions(self) -> list[str]:
        others = {BASELINE: self.names.get(BASELINE), RECORDINGS: "the recordings"}
        compared = self.differences.items()
        lines = [f"Against {others[system]}: {_verdicts(gaps)}." for system, gaps in compared]
        return [*lines, *map(str, self.trends)]

    def to_json(self) -> dict[str, Any]:
        scale = self.similarity_scale
        return {
            "format": FORMAT,
            "version": VERSION,
            "judgement": dataclasses.asdict(self.judgement),
            "whisper": self.whisper,
            "models": {MOS: "DNSMOS P.808", SIMILARITY: "bundled speaker encoder"},
            **{who: {"name": self.names[who], **_plain(x)} for who, x in self.estimates.items()},
            **{f"against_{system}": _plain(gaps) for system, gaps in self.differences.items()},
            **(_plain({"likeness_scale": scale}) if scale else {}),
            "training": [dataclasses.asdict(trend) for trend in self.trends],
            "notes": list(self.notes),
            "sentences": [
                {"text": prompt.text, "clip": prompt.clip, "speaker": prompt.speaker}
                | {system: _speech_json(speech) for system, speech in scored.items()}
                for prompt, scored in zip(self.prompts, self.scored, strict=True)
            ],
        }

    def _grades(self) -> dict[str, Level]:
        def grade(value: float, good: float, fair: float) -> Level:
            return "good" if value >= good else "warn" if value >= fair else "bad"

        estimates, grades = self.estimates[VOICE], {}
        if WER in estimates:
            wer = estimates[WER].value
            gap = self.differences.get(RECORDINGS, {}).get(WER)
            if gap and gap.sentences >= metrics.FEWEST_SENTENCES:
                # Whisper also errs on an accent or a language, which is no fault of the voice.
                wer -= max(gap.other - GOOD_WER / 2, 0)
            grades[WER] = grade(-wer, -GOOD_WER, -FAIR_WER)
        if MOS in estimates:
            grades[MOS] = grade(estimates[MOS].value, GOOD_MOS, FAIR_MOS)
        if SIMILARITY in estimates and (scale := self.similarity_scale):
            own, similar = scale.own_recordings, scale.similar_people
            good = min(similar + _GOOD_SIMILARITY * (own - similar), own)
            grades[SIMILARITY] = grade(estimates[SIMILARITY].value, good, similar)
        return grades

    def _scores(self, system: str) -> list[metrics.Scores]:
        return [scored[system].scores if system in scored else {} for scored in self.scored]


def _verdicts(gaps: Mapping[str, Difference]) -> str:
    phrases = {
        "better": "better in",
        "worse": "worse in",
        "within noise": "no difference beyond noise in",
        "too few sentences": "too few sentences to tell in",
    }
    return "; ".join(
        f"{phrase} {', '.join(labels)}"
        for verdict, phrase in phrases.items()
        if (labels := [METRICS[name].label for name in gaps if gaps[name].verdict == verdict])
    )


def _plain(records: Mapping[str, Estimate | SimilarityScale]) -> dict[str, Any]:
    return {
        name: {key: round(x, 3) if isinstance(x, float) else x for key, x in vars(each).items()}
        for name, each in records.items()
    }


def _speech_json(speech: ScoredSpeech) -> dict[str, Any]:
    heard = {"heard": speech.transcription.hypothesis} if speech.transcription else {}
    return heard | {name: round(score.value, 3) for name, score in speech.scores.items()}


def reference_values(name: str, scale: SimilarityScale | None) -> str:
    """What to hold a metric's value against."""
    if name == WER:
        return f"Clear English gets about 5%. Up to {GOOD_WER:g}% is good, over {FAIR_WER:g}% poor."
    if name == MOS:
        return f"Clean speech gets about 3.9. From {GOOD_MOS} is good, under {FAIR_MOS} poor."
    if name == SIMILARITY and scale:
        return (
            f"The speaker's own recordings get {scale.own_recordings:.2f}, and other people "
            f"{scale.other_people:.2f} on average."
        )
    (same, other), unit = _GAPS[name], METRICS[name].unit
    return (
        f"One person saying a sentence twice gets about {same}{unit}, and two "
        f"different women {other}{unit}."
    )


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))
