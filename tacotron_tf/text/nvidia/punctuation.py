"""Lays a sentence out as the original would: nothing added, and short sentences kept together."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence

from tacotron_tf.text.frontend.grouping import Draft
from tacotron_tf.text.sentence import Sentence, Token
from tacotron_tf.text.settings import NvidiaText
from tacotron_tf.text.symbols import GAP, NVIDIA_SYMBOLS

LONGEST_PASS = 200  # Characters. LJ Speech's clips are all shorter.
_MOST_MARKS = 16  # Between two words.


def known_symbols(settings: NvidiaText) -> frozenset[str]:
    return frozenset((settings.symbols or NVIDIA_SYMBOLS)[1:])  # The first is padding.


def joined(drafts: Iterator[Draft]) -> Iterator[Draft]:
    """The original spoke a whole line in one pass, and so do we if it is of a length it knew."""
    held = next(drafts)
    for draft in drafts:
        tokens = held.tokens + draft.tokens
        size = sum(len(token.text) + len(token.after) for token in tokens)
        if held.pause_after or size > LONGEST_PASS or len({t.prosody.speaker for t in tokens}) > 1:
            yield held
            held = draft
        else:
            held.tokens, held.pause_after = tokens, draft.pause_after
            held.dropped += draft.dropped
    yield held


def as_written(sentence: Sentence, tokens: Sequence[Token], settings: NvidiaText) -> Sentence:
    """The sentence of these tokens, with their own punctuation in place of our pauses."""
    if not tokens:
        return sentence
    known = known_symbols(settings)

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
