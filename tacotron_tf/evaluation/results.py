"""A finished evaluation: as JSON for programs, and in a few lines for people."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tacotron_tf.errors import count
from tacotron_tf.evaluation import metrics
from tacotron_tf.evaluation.judgement import Judgement, judge_voice
from tacotron_tf.evaluation.metrics import METRICS, Difference, Estimate, Scores, describe
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.scoring import BASELINE, RECORDINGS, VOICE, ScoredSpeech
from tacotron_tf.evaluation.similarity import SimilarityScale
from tacotron_tf.evaluation.trends import ValidationTrend

FORMAT = "tacotron_tf evaluation"
VERSION = 1


class Ranking(NamedTuple):
    by: list[str]  # Metrics, of which each breaks the ties of the one before. Empty: no ranking.
    order: list[int]  # Prompts' indices, the worst first.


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
        return {
            system: gaps
            for system in others
            if (gaps := metrics.compare(ours, self._scores(system)))
        }

    @cached_property
    def judgement(self) -> Judgement:
        paired = self.differences.get(RECORDINGS, {})
        return judge_voice(self.estimates[VOICE], paired, self.similarity_scale)

    @cached_property
    def ranking(self) -> Ranking:
        """Of the sentences that have the first metric which tells any apart."""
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

        return Ranking(by, sorted(order, key=badness, reverse=True))

    def summary(self) -> Iterator[str]:
        for name, estimate in self.estimates[VOICE].items():
            value, sentences = describe(name, estimate), count(estimate.sentences, "sentence")
            yield f"The voice's {METRICS[name].label} is {value}, on {sentences}."

    def conclusions(self) -> list[str]:
        others = {BASELINE: self.names.get(BASELINE), RECORDINGS: "the recordings"}
        lines = [
            f"Against {others[system]}: {_verdicts(g)}." for system, g in self.differences.items()
        ]
        return [*lines, *map(str, self.trends)]

    def to_json(self) -> dict[str, Any]:
        scale = self.similarity_scale
        return {
            "format": FORMAT,
            "version": VERSION,
            "judgement": dataclasses.asdict(self.judgement),
            "whisper": self.whisper,
            "models": {metrics.MOS: "DNSMOS P.808", metrics.SIMILARITY: "bundled speaker encoder"},
            **{
                system: {"name": name, **_plain(self.estimates[system])}
                for system, name in self.names.items()
            },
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

    def _scores(self, system: str) -> list[Scores]:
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
