"""A finished evaluation: as JSON for programs, and in a few lines for people."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tacotron_tf.evaluation import figures
from tacotron_tf.evaluation.figures import FIGURES, Difference, Estimate, Scores
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.trends import Trend
from tacotron_tf.evaluation.trials import Trial

FORMAT = "tacotron_tf evaluation"
VERSION = 1
VOICE, BASELINE, RECORDINGS = "voice", "baseline", "recordings"


@dataclass(frozen=True)
class Results:
    names: Mapping[str, str]  # Of the voice, and of the baseline and the recordings if any.
    prompts: Sequence[Prompt]
    trials: Sequence[Mapping[str, Trial]]  # For each prompt, by the same keys as `names`.
    whisper: str | None
    trends: Sequence[Trend]
    notes: Sequence[str]

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        return {who: figures.summarise(self._scores(who)) for who in self.names}

    @cached_property
    def differences(self) -> dict[str, dict[str, Difference]]:
        """The voice less each of the others, on the sentences that both have."""
        ours, others = self._scores(VOICE), [who for who in self.names if who != VOICE]
        return {who: gaps for who in others if (gaps := figures.compare(ours, self._scores(who)))}

    def conclusions(self) -> list[str]:
        others = {BASELINE: self.names.get(BASELINE), RECORDINGS: "the recordings"}
        lines = [f"Against {others[who]}: {_verdicts(g)}." for who, g in self.differences.items()]
        return [*lines, *map(str, self.trends)]

    def worst(self, count: int) -> list[int]:
        """Prompts' indices: the most word errors first, then by each further figure."""

        def badness(index: int) -> list[float]:
            scores = self.trials[index][VOICE].scores
            return [
                scores[name].value * (-1 if figure.higher_is_better else 1) if name in scores else 0
                for name, figure in FIGURES.items()
            ]

        return sorted(range(len(self.prompts)), key=badness, reverse=True)[:count]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "whisper": self.whisper,
            **{
                who: {"name": name, **_plain(self.estimates[who])}
                for who, name in self.names.items()
            },
            **{f"against_{who}": _plain(gaps) for who, gaps in self.differences.items()},
            "training": [dataclasses.asdict(trend) for trend in self.trends],
            "notes": list(self.notes),
            "sentences": [
                {"text": prompt.text, "clip": prompt.clip, "speaker": prompt.speaker}
                | {who: _trial_json(trial) for who, trial in trials.items()}
                for prompt, trials in zip(self.prompts, self.trials, strict=True)
            ],
        }

    def _scores(self, who: str) -> list[Scores]:
        return [trials[who].scores if who in trials else {} for trials in self.trials]


def describe(name: str, estimate: Estimate, sign: str = "") -> str:
    """Such as "4.10 ± 0.05 dB"."""
    figure = FIGURES[name]
    if estimate.margin is None:
        return figure.format(estimate.value, sign)
    return f"{estimate.value:{sign}.{figure.digits}f} ± {figure.format(estimate.margin)}"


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
        if (labels := [FIGURES[name].label for name in gaps if gaps[name].verdict == verdict])
    )


def _plain(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {
        name: {key: round(x, 3) if isinstance(x, float) else x for key, x in vars(each).items()}
        for name, each in estimates.items()
    }


def _trial_json(trial: Trial) -> dict[str, Any]:
    heard = {"heard": trial.hearing.heard} if trial.hearing else {}
    return heard | {name: round(score.value, 3) for name, score in trial.scores.items()}
