"""Judging clips by what was measured. Each check returns the takes that pass it."""

from collections.abc import Sequence

import numpy as np

from tacotron_tf.audio.quality import find_faults, median_quality
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.clips import Take, by_speaker
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.extraction import too_long, too_short
from tacotron_tf.corpus.settings import CorpusSettings

_LONG_PAUSE_SECONDS = 1.5
_RATE_FACTOR = 2.0  # Nobody reads this many times faster or slower than they usually do.
_FEWEST_SOUNDS_FOR_RATE = 20


def check_lengths(
    takes: Sequence[Take], mel: MelSettings, corpus: CorpusSettings, findings: Findings
) -> list[Take]:
    kept = []
    for take in takes:
        seconds = take.sound.samples / mel.sample_rate
        if seconds > corpus.max_seconds:
            findings.skip(take.entry, "too_long", too_long(seconds, corpus), seconds)
        elif seconds < corpus.min_seconds:
            findings.skip(take.entry, "too_short", too_short(seconds, corpus), seconds)
        else:
            kept.append(take)
    return kept


def check_room_for_text(
    takes: Sequence[Take], states: int, mel: MelSettings, findings: Findings
) -> list[Take]:
    """No alignment exists unless every state of every sound can have a frame."""
    kept = []
    for take in takes:
        if mel.frames(take.sound.samples) >= states * take.sounds:
            kept.append(take)
        else:
            seconds = take.sound.samples / mel.sample_rate
            reason = (
                f"The audio is too short for its text: {take.sounds} sounds in {seconds:.2f} s."
            )
            findings.skip(take.entry, "short_for_text", reason, seconds)
    return kept


def check_duplicates(takes: Sequence[Take], findings: Findings) -> list[Take]:
    """Of clips with the same samples, keeps the first one whose text matches."""
    best: dict[str, Take] = {}
    for take in sorted(takes, key=lambda take: take.mismatch_score >= 1):
        first = best.setdefault(take.sound.digest, take)
        if first is not take:
            reason = f"The audio is a duplicate of {first.entry.id} (line {first.entry.line})."
            findings.skip(take.entry, "duplicate", reason)
    return [take for take in takes if best[take.sound.digest] is take]


def warn_of_quality(takes: Sequence[Take], findings: Findings) -> None:
    """Sets each take's `faults`, judged by fixed limits and against its speaker's other clips."""
    for own in by_speaker(takes).values():
        measured = {take: take.quality for take in own if take.quality}
        if not measured:
            continue
        usual = median_quality(list(measured.values()))
        for take, quality in measured.items():
            take.faults = tuple(find_faults(quality, usual))
            for fault in take.faults:
                findings.warn(take.entry, fault.kind, fault.reason)


def warn_of_sound(takes: Sequence[Take], findings: Findings) -> None:
    for take in takes:
        sound = take.sound
        if sound.channels_cancel:
            reason = "The channels cancel each other when mixed, so only the loudest was used."
            findings.warn(take.entry, "channels_cancel", reason)
        if sound.longest_pause > _LONG_PAUSE_SECONDS:
            reason = f"The audio has a long pause, of {sound.longest_pause:.1f} s."
            findings.warn(take.entry, "long_pause", reason)


def warn_of_rates(takes: Sequence[Take], mel: MelSettings, findings: Findings) -> None:
    for own in by_speaker(takes).values():
        rates = np.array([take.sounds * mel.sample_rate / take.sound.samples for take in own])
        usual = np.median(rates)
        for take, rate in zip(own, rates, strict=True):
            if any(fault.kind == "noisy" for fault in take.faults):
                continue  # Noise hides where the speech starts and ends.
            # A word or two is mostly margin, and so always seems slow.
            room = usual * take.sound.samples / mel.sample_rate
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
            findings.warn(take.entry, f"{length}_for_text", reason)
