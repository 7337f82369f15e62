"""Says in one sentence whether a voice is good, and gives each metric a scale."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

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
    phrase: str  # It follows "it".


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
    level: Level
    if "bad" in levels:
        level, opening = "bad", "This voice is not good yet"
    elif "warn" in levels:
        level, opening = "warn", "This voice is fair"
    elif WER in estimates:
        level, opening = "good", "This voice is good"
    else:
        level, opening = "good", "This voice is good as far as it was measured"
    strengths = _listed([grade.phrase for grade in grades if grade.level == "good"])
    faults = _listed([grade.phrase for grade in grades if grade.level != "good"])
    reasons = ", though it ".join(filter(None, (faults, strengths)))

    caveats = []
    if WER not in estimates:
        caveats.append("Whether its words are understood was not measured, so listen to it.")
    if (fewest := min(estimates[grade.metric].sentences for grade in grades)) < FEWEST_SENTENCES:
        caveats.append(f"This rests on as few as {count_sentences(fewest)}, so it is only a hint.")
    return Judgement(level, f"{opening}: it {reasons}.", tuple(caveats))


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


def count_sentences(number: int) -> str:
    return f"{number} sentence{'' if number == 1 else 's'}"


def _grades(
    estimates: Mapping[str, Estimate],
    against_recordings: Mapping[str, Difference],
    scale: SimilarityScale | None,
) -> Iterator[_Grade]:
    if WER in estimates:
        wer, paired = estimates[WER].value, against_recordings.get(WER)
        if paired and paired.sentences >= FEWEST_SENTENCES:
            # Whisper also errs on the speaker's accent or language, which is no fault of the voice.
            wer -= max(paired.other - GOOD_WER / 2, 0)
        if wer <= GOOD_WER:
            yield _Grade(WER, "good", "is easy to understand")
        elif wer <= FAIR_WER:
            yield _Grade(WER, "warn", "is unclear in places")
        else:
            yield _Grade(WER, "bad", "is hard to understand")

    if MOS in estimates:
        if estimates[MOS].value >= GOOD_MOS:
            yield _Grade(MOS, "good", "sounds clean")
        elif estimates[MOS].value >= FAIR_MOS:
            yield _Grade(MOS, "warn", "sounds a little rough")
        else:
            yield _Grade(MOS, "bad", "sounds noisy or distorted")

    if SIMILARITY in estimates and scale:
        similarity, own, similar = (
            estimates[SIMILARITY].value,
            scale.own_recordings,
            scale.similar_people,
        )
        if similarity >= min(similar + _GOOD_SIMILARITY * (own - similar), own):
            yield _Grade(SIMILARITY, "good", "sounds like the speaker")
        elif similarity >= similar:
            yield _Grade(SIMILARITY, "warn", "only resembles the speaker")
        else:
            yield _Grade(SIMILARITY, "bad", "does not sound like the speaker")


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))
