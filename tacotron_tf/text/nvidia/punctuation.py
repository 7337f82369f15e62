"""Lays a sentence out as the original would: nothing added, and short sentences kept together."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from tacotron_tf.text.frontend.grouping import Draft
from tacotron_tf.text.frontend.tokens import Token
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.text.settings import NvidiaText
from tacotron_tf.text.symbols import GAP, NVIDIA_SYMBOLS

LONGEST_PASS = 200  # Characters. LJ Speech's clips are all shorter.
_MOST_MARKS = 16  # Between two words.


def joined(drafts: Iterable[Draft]) -> Iterator[Draft]:
    """The original spoke a whole line in one pass, and so do we if it is of a length it knew."""
    held: Draft | None = None
    for draft in drafts:
        if held is None:
            held = draft
        elif (
            held.pause_after
            or _size(held) + _size(draft) > LONGEST_PASS
            or len(_speakers(held, draft)) > 1
        ):
            yield held
            held = draft
        else:
            held.tokens += draft.tokens
            held.dropped += draft.dropped
            held.pause_after = draft.pause_after
    if held:
        yield held


def as_written(sentence: Sentence, tokens: Sequence[Token], settings: NvidiaText) -> Sentence:
    """The sentence of these tokens, with their own punctuation in place of our pauses."""
    if not tokens:
        return sentence
    known = (settings.symbols or NVIDIA_SYMBOLS)[1:]

    def symbols(written: str) -> tuple[str, ...]:
        return tuple(char for char in re.sub(" +", GAP, written) if char in known)[:_MOST_MARKS]

    between = [word.after + following.before for word, following in itertools.pairwise(tokens)]
    between.append(tokens[-1].after.rstrip() + GAP * settings.trailing_space)
    words = tuple(
        dataclasses.replace(word, written_after=symbols(written))
        for word, written in zip(sentence.words, between, strict=True)
    )
    opening = symbols(GAP * settings.leading_space + tokens[0].before.lstrip())
    return dataclasses.replace(sentence, words=words, opening=opening)


def _size(draft: Draft) -> int:
    return sum(len(token.text) + len(token.after) for token in draft.tokens)


def _speakers(*drafts: Draft) -> set[str | None]:
    return {token.prosody.speaker for draft in drafts for token in draft.tokens}
