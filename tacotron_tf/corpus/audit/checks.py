"""Judging clips by their text and their sound. Each check returns the clips that pass it."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tacotron_tf.audio.io.reading import CHANNELS_LEFT_OUT
from tacotron_tf.audio.quality import VERY_NOISY_SNR_DB, Fault, find_faults, median_quality
from tacotron_tf.corpus.alignment.aligner import LEAST_CONTRAST, deviations
from tacotron_tf.corpus.entries import Clips, Entry, Findings, PendingClip, by_speaker
from tacotron_tf.corpus.features.extraction import wrong_length
from tacotron_tf.corpus.store import content_key
from tacotron_tf.corpus.workspace import Preparation
from tacotron_tf.errors import CorpusError, TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.characters import warn_of_many_signs
from tacotron_tf.text.settings import TextSettings

MAX_CHARACTERS = 5000  # Twice what a fast reader says in the longest clip allowed.

# English has under a tenth of its words outside the dictionary. German has about half.
_FOREIGN_SHARE = 0.3
_FEWEST_WORDS_TO_JUDGE = 20

_LONG_PAUSE_SECONDS = 1.5
_RATE_FACTOR = 2.0  # Nobody reads this many times faster or slower than they usually do.
_FEWEST_SOUNDS_FOR_RATE = 20

_DEVIATIONS_LIMIT = 5.5  # The standard score that gives a mismatch score of 1.
_WRONG_SHARE = 0.9  # Of the shortfall with wrong words, which some stretch must also reach.
# With fewer, the aligner knows each clip by heart, and its score says little.
FEWEST_CLIPS_TO_SKIP = 30
# Noise or echo in all of a speaker's clips scatters their scores up to here.
_SCORE_THAT_NOISE_EXPLAINS = 2.0
_WORDS_AROUND = 1


def transcribe(entries: Sequence[Entry], settings: TextSettings, findings: Findings) -> Clips:
    """Returns a clip for each entry with something to say, or for all if none has any text."""
    if all(entry.text is None for entry in entries):
        return [PendingClip(entry) for entry in entries]
    front_end = FrontEnd(settings)
    clips, words, foreign = [], 0, 0
    for entry in entries:
        if not entry.text:
            findings.skip(entry, "no_text", "The transcript is missing or empty.")
            continue
        if len(entry.text) > MAX_CHARACTERS:
            reason = f"The text is too long: {len(entry.text)} characters, over {MAX_CHARACTERS}."
            findings.skip(entry, "text_too_long", reason)
            continue
        try:
            sentence = front_end.transcript(entry.text)
        except TextError as error:
            findings.skip(entry, "unknown_symbols", f"The text cannot be spoken. {error}")
            continue
        if sentence.dropped:
            unknown = " ".join(map(repr, dict.fromkeys(sentence.dropped)))
            findings.warn(entry, "unknown_symbols", f"Unknown symbols were left out: {unknown}.")
        unread = sum(any(map(str.isalpha, piece)) for piece in sentence.dropped)
        words += len(sentence.words) + unread
        foreign += len(sentence.guessed) + unread
        if not sentence.words:
            findings.skip(entry, "no_text", "The transcript holds nothing to say.")
            continue
        said = content_key([word.spoken.casefold() for word in sentence.words])
        clips.append(PendingClip(entry, tuple(map(sys.intern, sentence.symbols)), said))
    refuse_foreign(settings, words, foreign, nothing_read=not clips)
    warn_of_many_signs(settings, (symbol for clip in clips for symbol in clip.symbols))
    return clips


def refuse_foreign(
    settings: TextSettings, words: int, foreign: int, nothing_read: bool = False
) -> None:
    """Stops a corpus in another language from being read as English, which is the default."""
    assumed_english = settings.mode == "auto" and settings.resolved_mode == "phonemes"
    enough = words >= _FEWEST_WORDS_TO_JUDGE or nothing_read
    if assumed_english and enough and foreign > _FOREIGN_SHARE * words:
        raise CorpusError(
            f"{foreign / words:.0%} of the words are outside the English dictionary. Name the "
            "language with --language (such as de or zh); if it is English, add "
            "--hparams text.mode=phonemes."
        )


def check_lengths(clips: Clips, prep: Preparation) -> Clips:
    """Sets each clip's `seconds` and `frames`."""
    kept = []
    for clip in clips:
        clip.seconds = clip.sound.samples / prep.mel.sample_rate
        clip.frames = prep.mel.frames(clip.sound.samples)
        if prep.corpus.min_seconds <= clip.seconds <= prep.corpus.max_seconds:
            kept.append(clip)
        else:
            prep.findings.skip(clip.entry, *wrong_length(clip.seconds, prep.corpus).args)
    return kept


def check_room_for_text(clips: Clips, states: int, findings: Findings) -> Clips:
    """No alignment exists unless every state of every sound can have a frame."""
    kept = []
    for clip in clips:
        if clip.frames >= states * clip.sounds:
            kept.append(clip)
        else:
            reason = f"The audio is too short for its {clip.sounds} sounds: {clip.seconds:.2f} s."
            findings.skip(clip.entry, "short_for_text", reason, clip.seconds)
    return kept


def check_duplicates(clips: Clips, findings: Findings) -> Clips:
    """Of clips with the same samples, keeps the first one whose text matches."""
    best: dict[str, PendingClip] = {}
    for clip in sorted(clips, key=lambda clip: clip.mismatch_score >= 1):
        first = best.setdefault(clip.sound.digest, clip)
        if first is not clip:
            reason = f"The audio is a duplicate of {first.entry.id} (line {first.entry.line})."
            findings.skip(clip.entry, "duplicate", reason)
    return [clip for clip in clips if best[clip.sound.digest] is clip]


def warn_of_sound(clips: Clips, findings: Findings) -> None:
    """Sets each clip's `faults`, judged by fixed limits and against its speaker's other clips."""
    for own in by_speaker(clip for clip in clips if clip.quality).values():
        measured = {clip: clip.quality for clip in own if clip.quality}
        usual = median_quality(list(measured.values()))
        for clip, quality in measured.items():
            clip.faults = tuple(find_faults(quality, usual))
            for fault in clip.faults:
                findings.warn(clip.entry, fault.kind, fault.reason)
    for clip in clips:
        if (kind := clip.sound.channels_left_out) in CHANNELS_LEFT_OUT:
            findings.warn(clip.entry, kind, CHANNELS_LEFT_OUT[kind])
        if clip.sound.longest_pause > _LONG_PAUSE_SECONDS:
            reason = f"The audio has a long pause, of {clip.sound.longest_pause:.1f} s."
            findings.warn(clip.entry, "long_pause", reason)


def warn_of_rates(clips: Clips, findings: Findings) -> None:
    for own in by_speaker(clips).values():
        usual = np.median([clip.sounds / clip.seconds for clip in own])
        for clip in own:
            rate = clip.sounds / clip.seconds
            # A word or two is mostly margin, and so always seems slow.
            is_slow = rate < usual / _RATE_FACTOR and usual * clip.seconds > _FEWEST_SOUNDS_FOR_RATE
            # Noise hides where the speech starts and ends.
            is_noisy = any(fault.kind == "noisy" for fault in clip.faults)
            if (is_slow or rate > _RATE_FACTOR * usual) and not is_noisy:
                length = "long" if is_slow else "short"
                reason = (
                    f"The audio seems too {length} for its text: {rate:.1f} sounds a second, "
                    f"where this speaker usually says {usual:.1f}."
                )
                findings.warn(clip.entry, f"{length}_for_text", reason)


def check_transcripts(clips: Clips, contrast: float, prep: Preparation) -> Clips:
    """Sets each clip's `mismatch_score`, by how well it aligns with its transcript.

    The score alone decides, since a clip that aligns badly has wrong durations whatever the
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

    skipping = prep.corpus.skip_mismatched and len(clips) >= FEWEST_CLIPS_TO_SKIP
    front_end = FrontEnd(prep.recipe.text)
    usual = {speaker: _usual_faults(own) for speaker, own in by_speaker(clips).items()}
    for clip in (clip for clip in clips if clip.mismatch_score >= 1):
        kind: str
        if fault := _fault_to_blame(clip, usual[clip.entry.speaker]):
            kind, reason = fault.kind, f"{fault.reason} That is likely why it could not be aligned."
        else:
            kind, reason = "mismatched", _describe_mismatch(clip, front_end, prep)
        if skipping:
            prep.findings.skip(clip.entry, kind, reason, clip.seconds)
        elif not fault:  # It has had a warning of that already.
            prep.findings.warn(clip.entry, kind, reason)
    return [clip for clip in clips if clip.mismatch_score < 1 or not skipping]


def warn_of_whole_corpus(clips: Clips, contrast: float, findings: Findings) -> None:
    """When nearly all transcripts are wrong, none stands out from the rest."""
    if contrast < LEAST_CONTRAST and not _usual_faults(clips) & {"noisy", "echo"}:
        reason = (
            f"The transcripts as a whole fit only {contrast:.1f} times better than wrong ones. "
            "Listen to a few: the rows may be out of order, or the language wrong."
        )
        findings.warn(replace(clips[0].entry, id="all clips", audio=""), "all_mismatched", reason)


def _usual_faults(clips: Clips) -> set[str]:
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


def _describe_mismatch(clip: PendingClip, front_end: FrontEnd, prep: Preparation) -> str:
    sentence = front_end.transcript(clip.entry.text or "")
    ends = np.cumsum(prep.streams.read("durations", clip.keys["durations"])) / prep.mel.frame_rate
    symbol = np.searchsorted(ends, clip.fit.worst_at)
    word = max(sum(first <= symbol for first, _ in sentence.word_ranges) - 1, 0)
    near = sentence.words[max(word - _WORDS_AROUND, 0) : word + _WORDS_AROUND + 1]
    return (
        f"The transcript may not match the audio (mismatch score {clip.mismatch_score:.1f}), most "
        f'likely near "{" ".join(each.spoken for each in near)}", {clip.fit.worst_at:.1f} s into '
        f'the speech. The text was read as "{sentence.spoken}"'
    )
