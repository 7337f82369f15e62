"""Gathers words into sentences that are short enough for a model to speak in one pass."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tacotron_tf.text.sentence import Dropped, Ends, Item, Mark, Silence, Token
from tacotron_tf.text.symbols import GAP

LONGEST_SENTENCE = 300  # in letters, about 20 seconds
PARAGRAPH_PAUSE = 0.6  # seconds

_MOST_DROPPED = 10_000  # listed for one sentence, since a whole book may be in the wrong script
_STRENGTH = (GAP, ",", ".", "!", "?")


@dataclass
class Draft:
    """A sentence that is not yet pronounced."""

    tokens: list[Token] = field(default_factory=list)
    pause_before: float = 0.0
    pause_after: float = 0.0
    dropped: list[str] = field(default_factory=list)
    ends: Ends = Ends.NOTHING
    runs_on: bool = False  # No pause is wanted before the next word, whatever the punctuation.

    def take(self, item: Item) -> None:
        if isinstance(item, Token):
            self.tokens.append(item)
            self.runs_on = False
        elif isinstance(item, Dropped):
            self.dropped += [item.text] * (len(self.dropped) < _MOST_DROPPED)
        elif not self.tokens:
            self.pause_before += item.seconds if isinstance(item, Silence) else 0
        elif item == Silence(0.0):
            self.runs_on = True
        elif isinstance(item, Silence):
            self.pause_after += item.seconds
            self.take(Mark(","))
        else:
            self.tokens[-1].mark = stronger(self.tokens[-1].mark, item.symbol)
            self.ends = max(self.ends, item.ends)


def stronger(first: str, second: str) -> str:
    """The mark that is heard when two stand together."""
    return max(first, second, key=_STRENGTH.index)


def as_one(items: Iterable[Item]) -> Draft:
    draft = Draft()
    for item in items:
        draft.take(item)
    draft.take(Mark("."))
    return draft


def as_sentences(items: Iterable[Item], clause_openers: Collection[str]) -> Iterator[Draft]:
    """Yields each sentence once the next word shows that nothing more belongs to it."""
    draft, size = Draft(), 0
    for item in items:
        if isinstance(item, Token):
            if draft.runs_on and not draft.pause_after:
                draft.tokens[-1].mark = draft.tokens[-1].after = GAP
                draft.ends = Ends.NOTHING
            if draft.tokens and draft.tokens[-1].prosody.speaker != item.prosody.speaker:
                draft.take(Mark(",", Ends.SENTENCE))
            if draft.ends or draft.pause_after:
                draft.pause_after += PARAGRAPH_PAUSE * (draft.ends is Ends.PARAGRAPH)
                yield draft
                draft, size = Draft(), 0
            while draft.tokens and size + _size(item) > LONGEST_SENTENCE:
                cut = _best_cut(draft.tokens, clause_openers)
                rest, draft.tokens = draft.tokens[cut:], draft.tokens[:cut]
                draft.take(Mark(","))
                yield draft
                draft, size = Draft(rest), sum(map(_size, rest))
            size += _size(item)
        draft.take(item)
    draft.take(Mark("."))
    yield draft


def _size(token: Token) -> int:
    return max(len(token.symbols or token.text), 3) + 1  # A lone Hanzi or letter is a syllable.


def _best_cut(tokens: list[Token], clause_openers: Collection[str]) -> int:
    """After a mark, else before a clause, else between words; and as near the middle as can be."""

    def merit(cut: int) -> tuple[bool, bool, bool, float]:
        last, following = tokens[cut - 1], tokens[cut]
        opens_clause = following.text.lower() in clause_openers
        return last.mark != GAP, opens_clause, last.end <= following.start, -abs(cut - middle)

    middle = 0.6 * len(tokens)
    return max(range(len(tokens) // 6 + 1, len(tokens)), key=merit, default=1)
