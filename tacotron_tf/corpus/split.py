"""Choosing the clips that are held out for validation."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tacotron_tf.corpus.clips import Take
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.errors import CorpusError


def hold_out(takes: Sequence[Take], settings: CorpusSettings, findings: Findings) -> set[Take]:
    """The user's own list, or else whole sentences, so that none is on both sides.

    Sentences go in the order of their hashes, so the choice barely moves as a corpus grows.
    """
    if listed := {take for take in takes if take.entry.held_out}:
        _check_own_list(takes, listed, findings)
        return listed

    sentences = defaultdict(list)
    for take in takes:
        sentences[take.sentence or take.sound.digest].append(take)
    share = max(1, round(settings.validation_share * len(takes)))
    wanted = min(share, settings.max_validation_clips) if settings.validation_share else 0
    in_training = Counter(take.entry.speaker for take in takes)
    held: set[Take] = set()
    for _, group in sorted(sentences.items()):
        speakers = Counter(take.entry.speaker for take in group)
        fits = len(held) + len(group) <= (wanted if held else len(takes) // 2)
        if wanted and fits and all(in_training[name] > n for name, n in speakers.items()):
            in_training.subtract(speakers)
            held.update(group)
    return held


def _check_own_list(takes: Sequence[Take], listed: set[Take], findings: Findings) -> None:
    if len(listed) == len(takes):
        raise CorpusError("Every clip is on the validation list. Leave some for training.")
    trained = {take.sentence for take in takes if take not in listed}
    for take in takes:
        if take in listed and take.sentence and take.sentence in trained:
            reason = "Held out as listed, but a training clip has the same sentence."
            findings.warn(take.entry, "sentence_in_training", reason)
