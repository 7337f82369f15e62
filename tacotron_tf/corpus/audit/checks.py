"""Judging clips by what was measured. Each check returns the clips that pass it."""

from collections.abc import Sequence

import numpy as np

from tacotron_tf.audio.io.reading import CHANNELS_LEFT_OUT
from tacotron_tf.audio.quality import find_faults, median_quality
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import Findings, PendingClip, by_speaker
from tacotron_tf.corpus.features.extraction import wrong_length
from tacotron_tf.corpus.settings import CorpusSettings

_LONG_PAUSE_SECONDS = 1.5
_RATE_FACTOR = 2.0  # Nobody reads this many times faster or slower than they usually do.
_FEWEST_SOUNDS_FOR_RATE = 20


def check_lengths(
    clips: Sequence[PendingClip], mel: MelSettings, corpus: CorpusSettings, findings: Findings
) -> list[PendingClip]:
    kept = []
    for clip in clips:
        seconds = clip.sound.samples / mel.sample_rate
        if corpus.min_seconds <= seconds <= corpus.max_seconds:
            kept.append(clip)
        else:
            findings.skip(clip.entry, *wrong_length(seconds, corpus))
    return kept


def check_room_for_text(
    clips: Sequence[PendingClip], states: int, mel: MelSettings, findings: Findings
) -> list[PendingClip]:
    """No alignment exists unless every state of every sound can have a frame."""
    kept = []
    for clip in clips:
        if mel.frames(clip.sound.samples) >= states * clip.sounds:
            kept.append(clip)
        else:
            seconds = clip.sound.samples / mel.sample_rate
            reason = f"The audio is too short for its {clip.sounds} sounds: {seconds:.2f} s."
            findings.skip(clip.entry, "short_for_text", reason, seconds)
    return kept


def check_duplicates(clips: Sequence[PendingClip], findings: Findings) -> list[PendingClip]:
    """Of clips with the same samples, keeps the first one whose text matches."""
    best: dict[str, PendingClip] = {}
    for clip in sorted(clips, key=lambda clip: clip.mismatch_score >= 1):
        first = best.setdefault(clip.sound.digest, clip)
        if first is not clip:
            reason = f"The audio is a duplicate of {first.entry.id} (line {first.entry.line})."
            findings.skip(clip.entry, "duplicate", reason)
    return [clip for clip in clips if best[clip.sound.digest] is clip]


def warn_of_quality(clips: Sequence[PendingClip], findings: Findings) -> None:
    """Sets each clip's `faults`, judged by fixed limits and against its speaker's other clips."""
    for own in by_speaker(clips).values():
        measured = {clip: clip.quality for clip in own if clip.quality}
        if not measured:
            continue
        usual = median_quality(list(measured.values()))
        for clip, quality in measured.items():
            clip.faults = tuple(find_faults(quality, usual))
            for fault in clip.faults:
                findings.warn(clip.entry, fault.kind, fault.reason)


def warn_of_sound(clips: Sequence[PendingClip], findings: Findings) -> None:
    for clip in clips:
        sound = clip.sound
        if (kind := sound.channels_left_out) in CHANNELS_LEFT_OUT:
            findings.warn(clip.entry, kind, CHANNELS_LEFT_OUT[kind])
        if sound.longest_pause > _LONG_PAUSE_SECONDS:
            reason = f"The audio has a long pause, of {sound.longest_pause:.1f} s."
            findings.warn(clip.entry, "long_pause", reason)


def warn_of_rates(clips: Sequence[PendingClip], mel: MelSettings, findings: Findings) -> None:
    for own in by_speaker(clips).values():
        rates = np.array([clip.sounds * mel.sample_rate / clip.sound.samples for clip in own])
        usual = np.median(rates)
        for clip, rate in zip(own, rates, strict=True):
            if any(fault.kind == "noisy" for fault in clip.faults):
                continue  # Noise hides where the speech starts and ends.
            # A word or two is mostly margin, and so always seems slow.
            room = usual * clip.sound.samples / mel.sample_rate
            if rate > _RATE_FACTOR * usual:
                length = "short"
            elif rate < usual / _RATE_FACTOR and room > _FEWEST_SOUNDS_FOR_RATE:
                length = "long"
            else:
                continue
            reason = (
                f"The audio seems too {length} for its text: {rate:.1f} sounds a second, "
                f"where this speaker usually says {usual:.1f}."
            )
            findings.warn(clip.entry, f"{length}_for_text", reason)
