"""From each entry's text to its symbols."""

import sys
from collections.abc import Sequence

from tacotron_tf.corpus.entries import Clips, Entry, Findings, PendingClip
from tacotron_tf.corpus.streams import content_key
from tacotron_tf.errors import CorpusError, TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.characters import warn_of_many_signs
from tacotron_tf.text.settings import TextSettings

MAX_CHARACTERS = 5000  # Twice what a fast reader says in the longest clip allowed.

# English has under a tenth of its words outside the dictionary. German has about half.
_FOREIGN_SHARE = 0.3
_FEWEST_WORDS_TO_JUDGE = 20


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
