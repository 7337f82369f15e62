"""Says in one sentence whether a voice is good, and gives each metric a scale."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from tacotron_tf.errors import count
from tacotron_tf.evaluation.metrics import (
    DURATION_ERROR,
    F0_ERROR,
    FEWEST_SENTENCES,
    MCD,
    METRICS,
    MOS,
    SIMILARITY,
    WER,
    Difference,
    Estimate,
)
from tacotron_tf.evaluation.similarity import SimilarityScale

Level = Literal["good", "warn", "bad"]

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
# Between two recordings of one sentence, by benchmarks/distance_references.py.
SAME_SPEAKER = {MCD: 4.8, F0_ERROR: 2.5, DURATION_ERROR: 30}
OTHER_SPEAKER = {MCD: 7.7, F0_ERROR: 3.6, DURATION_ERROR: 46}


@dataclass(frozen=True)
class Judgement:
    level: Level
    headline: str
    caveats: tuple[str, ...]


class _Grade(NamedTuple):
    metric: str
    level: Level
    phrase: str


def judge_voice(
    estimates: Mapping[str, Estimate],
    against_recordings: Mapping[str, Difference],
    scale: SimilarityScale | None,
) -> Judgement:
    grades = list(_grades(estimates, against_recordings, scale))
    if not grades:
        headline = "Nothing was measured that can say whether this voice is good."
        return Judgement("warn", headline, ("Listen to it, or add what the notes name.",))

    levels = {grade.level for grade in grades}
    unknown = [question for name, question in _ESSENTIAL.items() if name not in estimates]
    level: Level
    if "bad" in levels:
        level, opening = "bad", "This voice is not good yet"
    elif "warn" in levels:
        level, opening = "warn", f"This voice is {'at best ' if unknown else ''}fair"
    elif unknown:
        level, opening = "warn", "Too little was measured to say whether this voice is good"
    else:
        level, opening = "good", "This voice is good"
    strengths = _listed([grade.phrase for grade in grades if grade.level == "good"])
    faults = _listed([grade.phrase for grade in grades if grade.level != "good"])
    reasons = ", though it ".join(filter(None, (faults, strengths)))

    caveats = [f"Whether {question} was not measured, so listen to it." for question in unknown]
    if (fewest := min(estimates[grade.metric].sentences for grade in grades)) < FEWEST_SENTENCES:
        caveats.append(
            f"This rests on as few as {count(fewest, 'sentence')}, so it is only a hint."
        )
    link = ", though" if unknown and not faults else ":"
    return Judgement(level, f"{opening}{link} it {reasons}.", tuple(caveats))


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
    unit = METRICS[name].unit
    return (
        f"One person saying a sentence twice gets about {SAME_SPEAKER[name]}{unit}, and two "
        f"different women {OTHER_SPEAKER[name]}{unit}."
    )


def _grades(
    estimates: Mapping[str, Estimate],
    against_recordings: Mapping[str, Difference],
    scale: SimilarityScale | None,
) -> Iterator[_Grade]:
    def grade(name: str, is_good: bool, is_fair: bool) -> _Grade:
        level: Level = "good" if is_good else "warn" if is_fair else "bad"
        return _Grade(name, level, _PHRASES[name][get_args(Level).index(level)])

    if WER in estimates:
        wer, paired = estimates[WER].value, against_recordings.get(WER)
        if paired and paired.sentences >= FEWEST_SENTENCES:
            # Whisper also errs on the speaker's accent or language, which is no fault of the voice.
            wer -= max(paired.other - GOOD_WER / 2, 0)
        yield grade(WER, wer <= GOOD_WER, wer <= FAIR_WER)
    if mos := estimates.get(MOS):
        yield grade(MOS, mos.value >= GOOD_MOS, mos.value >= FAIR_MOS)
    if (similarity := estimates.get(SIMILARITY)) and scale:
        own, similar = scale.own_recordings, scale.similar_people
        good = min(similar + _GOOD_SIMILARITY * (own - similar), own)
        yield grade(SIMILARITY, similarity.value >= good, similarity.value >= similar)


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))
