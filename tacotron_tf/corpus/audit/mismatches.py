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
_WRONG_SHARE = 0.9  # Of the shortfall with wrong words, which some stretch must also reach.
# With fewer, the aligner knows each clip by heart, and its score says little.
FEWEST_CLIPS_TO_SKIP = 30
# Noise or echo in all of a speaker's clips scatters their scores up to here.
_SCORE_THAT_NOISE_EXPLAINS = 2.0
_WORDS_AROUND = 1


def check_transcripts(
    clips: Sequence[PendingClip],
    contrast: float,
    recipe: FeatureSettings,
    streams: Streams,
    findings: Findings,
) -> list[PendingClip]:
    """Sets each clip's `mismatch_score`, and returns those to train on.

    The score alone decides that, since a clip that aligns badly has wrong durations whatever the
    cause. The cause decides what is reported.
    """
    overall, worst = np.array([(clip.fit.overall, clip.fit.worst) for clip in clips]).T
    # A wrong sentence fits badly all through; a few wrong or missing words, in one stretch.
    unusual = np.maximum(deviations(overall), deviations(worst)) / _DEVIATIONS_LIMIT
    # A faultless clip from another day is unusual too, but nowhere fits as badly as wrong words.
    wrong = worst / max(_WRONG_SHARE * contrast * np.median(overall), 1e-3)
    scores = np.where([bool(clip.faults) for clip in clips], unusual, np.minimum(unusual, wrong))
    for clip, score in zip(clips, scores, strict=True):
        clip.mismatch_score = round(float(score), 2)

    skipping = recipe.corpus.skip_mismatched and len(clips) >= FEWEST_CLIPS_TO_SKIP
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
    if contrast < LEAST_CONTRAST and not _usual_faults(clips) & {"noisy", "echo"}:
        reason = (
            f"The transcripts as a whole fit only {contrast:.1f} times better than wrong ones. "
            "Listen to a few: the rows may be out of order, or the language wrong."
        )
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
