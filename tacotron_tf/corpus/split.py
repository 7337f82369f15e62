"""Choosing the clips that are held out for validation, and recording which were not."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from tacotron_tf.corpus.entries import Clips, Findings, PendingClip
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.errors import CorpusError


def hold_out(clips: Clips, settings: CorpusSettings, findings: Findings) -> set[PendingClip]:
    """The user's own list, or else whole sentences, so that none is on both sides.

    Sentences go in the order of their hashes, so the choice barely moves as a corpus grows.
    """
    if listed := {clip for clip in clips if clip.entry.held_out}:
        if len(listed) == len(clips):
            raise CorpusError("Every clip is on the validation list. Leave some for training.")
        trained = {clip.sentence for clip in clips if clip not in listed} - {""}
        for clip in clips:
            if clip in listed and clip.sentence in trained:
                reason = "Held out as listed, but a training clip has the same sentence."
                findings.warn(clip.entry, "sentence_in_training", reason)
        return listed

    sentences = defaultdict(list)
    for clip in clips:
        sentences[clip.sentence or clip.sound.digest].append(clip)
    share = max(1, round(settings.validation_share * len(clips)))
    wanted = min(share, settings.max_validation_clips) if settings.validation_share else 0
    in_training = Counter(clip.entry.speaker for clip in clips)
    held: set[PendingClip] = set()
    for _, group in sorted(sentences.items()):
        speakers = Counter(clip.entry.speaker for clip in group)
        fits = len(held) + len(group) <= (wanted if held else len(clips) // 2)
        if wanted and fits and all(in_training[name] > n for name, n in speakers.items()):
            in_training.subtract(speakers)
            held.update(group)
    return held


def sentence_hash(text: str) -> str:
    """Names a sentence without giving it away, whatever its case and punctuation."""
    letters = "".join(filter(str.isalnum, text.casefold()))
    return f"{zlib.crc32(letters.encode()):08x}"


def trained_on(texts: Iterable[str], earlier: str = "") -> str:
    """What a voice records of the sentences that it has learnt: their hashes, parted by spaces."""
    return " ".join(sorted({*map(sentence_hash, filter(None, texts)), *earlier.split()}))
