"""Finds transcripts that may not match their audio, by how well they align."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tacotron_tf.audio.quality import VERY_NOISY_SNR_DB, Fault
from tacotron_tf.corpus.alignment.aligner import LEAST_CONTRAST, deviations
from tacotron_tf.corpus.entries import Findings, PendingClip, by_speaker
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.streams import Streams
from tacotron_tf.text.frontend.front_end import FrontEnd

_DEVIATIONS_LIMIT = 5.5  # The standard score that gives a mismatch score of 1.
# With fewer, the aligner knows each clip by heart, and its score says little.
_FEWEST_CLIPS_TO_SKIP = 30
# Noise or echo in all of a speaker's clips scatters their scores up to here.
_SCORE_THAT_NOISE_EXPLAINS = 2.0
_WORDS_AROUND = 1

_ROW_SHIFTS = (1, -1, 2, -2)
_FEWEST_ROWS_FOR_SHIFT = 12
_LEAST_CORRELATION, _LEAST_CORRELATION_GAIN = 0.6, 0.4


def check_transcripts(
    clips: Sequence[PendingClip], recipe: FeatureSettings, streams: Streams, findings: Findings
) -> list[PendingClip]:
    """Sets each clip's `mismatch_score`, and returns those to train on.

    The score alone decides that, since a clip that aligns badly has wrong durations whatever the
    cause. The cause decides what is reported.
    """
    # A wrong sentence fits badly all through; a few wrong or missing words, in one stretch.
    overall = deviations(np.array([clip.fit.overall for clip in clips]))
    stretch = deviations(np.array([clip.fit.worst for clip in clips]))
    for clip, score in zip(clips, np.maximum(overall, stretch) / _DEVIATIONS_LIMIT, strict=True):
        clip.mismatch_score = round(float(score), 2)

    skipping = recipe.corpus.skip_mismatched and len(clips) >= _FEWEST_CLIPS_TO_SKIP
    front_end = FrontEnd(recipe.text)
    usual = {speaker: _usual_faults(own) for speaker, own in by_speaker(clips).items()}
    for clip in (clip for clip in clips if clip.mismatch_score >= 1):
        seconds = clip.sound.samples / recipe.mel.sample_rate
        if fault := _fault_to_blame(clip, usual[clip.entry.speaker]):
            if skipping:  # Otherwise the warning that it has already says enough.
                reason = f"{fault.reason} That is likely why it could not be aligned."
                findings.skip(clip.entry, fault.kind, reason, seconds)
            continue
        reason = _describe_mismatch(clip, front_end, streams, recipe.mel.frame_rate)
        if skipping:
            findings.skip(clip.entry, "mismatched", reason, seconds)
        else:
            findings.warn(clip.entry, "mismatched", reason)
    return [clip for clip in clips if clip.mismatch_score < 1 or not skipping]


def warn_of_whole_corpus(clips: Sequence[PendingClip], contrast: float, findings: Findings) -> None:
    """When nearly all transcripts are wrong, none stands out from the rest."""
    if shift := _row_shift(clips):
        place = f"{('one row', 'two rows')[abs(shift) - 1]} {'below' if shift > 0 else 'above'}"
        reason = (
            f"The rows seem shifted: by its length, each clip goes with the transcript {place} "
            "its own. Listen to a few, and move the transcripts back."
        )
    elif contrast < LEAST_CONTRAST and not _usual_faults(clips) & {"noisy", "echo"}:
        reason = (
            f"The transcripts as a whole fit only {contrast:.1f} times better than wrong ones. "
            "Listen to a few: the rows may be shifted, or the language wrong."
        )
    else:
        return
    findings.warn(replace(clips[0].entry, id="all clips", audio=""), "all_mismatched", reason)


def _usual_faults(clips: Sequence[PendingClip]) -> set[str]:
    """The kinds that most of these clips have."""
    kinds = [fault.kind for clip in clips for fault in clip.faults]
    return {kind for kind in set(kinds) if kinds.count(kind) > len(clips) / 2}


def _fault_to_blame(clip: PendingClip, usual: set[str]) -> Fault | None:
    """The aligner learns what all clips share, and stumbles on a sound that is unlike theirs."""
    snr_db = clip.quality.snr_db if clip.quality else None
    drowned = snr_db is not None and snr_db < VERY_NOISY_SNR_DB
    for fault in clip.faults:
        blurs = fault.kind in ("noisy", "echo")
        if fault.kind in usual:
            if blurs and (drowned or clip.mismatch_score < _SCORE_THAT_NOISE_EXPLAINS):
                return fault
        elif blurs or fault.kind == "low_bandwidth":
            return fault
    return None


def _describe_mismatch(
    clip: PendingClip, front_end: FrontEnd, streams: Streams, frame_rate: float
) -> str:
    sentence = front_end.transcript(clip.entry.text or "")
    ends = np.cumsum(streams.read("durations", clip.keys["durations"])) / frame_rate
    symbol = np.searchsorted(ends, clip.fit.worst_at)
    word = max(sum(first <= symbol for first, _ in sentence.word_ranges) - 1, 0)
    near = sentence.words[max(word - _WORDS_AROUND, 0) : word + _WORDS_AROUND + 1]
    return (
        f"The transcript may not match the audio (mismatch score {clip.mismatch_score:.1f}), most "
        f'likely near "{" ".join(each.spoken for each in near)}", {clip.fit.worst_at:.1f} s into '
        f'the speech. The text was read as "{sentence.spoken}"'
    )


def _row_shift(clips: Sequence[PendingClip]) -> int:
    """How many rows further down the transcripts' lengths follow the clips' lengths, or 0."""
    if len(clips) < _FEWEST_ROWS_FOR_SHIFT:
        return 0
    samples, sounds = np.array([(clip.sound.samples, clip.sounds) for clip in clips]).T
    if not (np.ptp(samples) and np.ptp(sounds)):
        return 0

    def correlation(shift: int) -> float:
        return float(np.corrcoef(samples, np.roll(sounds, -shift))[0, 1])

    best = max(_ROW_SHIFTS, key=correlation)
    enough = max(_LEAST_CORRELATION, correlation(0) + _LEAST_CORRELATION_GAIN)
    return best if correlation(best) > enough else 0
