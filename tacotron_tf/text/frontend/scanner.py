"""Walks through a passage, and accounts for every character: a word, a mark, or a reported drop."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.lexicon import Lexicon
from tacotron_tf.text.frontend.passage import (
    COMMA,
    FULL_STOP,
    LONGEST_NOTATION,
    Dropped,
    Ends,
    Item,
    Mark,
    Origin,
    Passage,
    Phonemes,
    Pronouncer,
    SayAs,
    Token,
)
from tacotron_tf.text.language import BROKEN_OFF, Language

LONGEST_WORD = 48  # Longer runs of letters are spoken in pieces.

Step = tuple[int, list[Item]]  # where to go on, and what was read

_BRACES = re.compile(rf"\{{([^{{}}]{{1,{LONGEST_NOTATION}}})\}}")
_STOP = re.compile(r"(?P<stop>[.?!](?: ?[.?!])*)(?P<closing>[\"')\]]*)(?= *(?P<next>.?))")
_DASH = re.compile(r"-{2,}|(?<= )-|-(?= )")
_APOSTROPHE_S = re.compile(r"(?<=\w)'[sS]\b")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_PIECE = re.compile(rf"[,.]|(?:[^ ,.-]|(?<=\d)[,.](?=\d)){{1,{LONGEST_WORD}}}")  # Of a reading.
_PAUSING = frozenset(",;:()[]{}—–|【】〔〕")
_UNSPOKEN = frozenset(" \"'-_*¿¡•‣◦·・")


class Scanner:
    def __init__(self, language: Language, lexicon: Lexicon, pronouncer: Pronouncer) -> None:
        self._language, self._lexicon, self._pronouncer = language, lexicon, pronouncer
        self._rules_for = lru_cache(maxsize=8192)(language.rules_for)

    def scan(self, passage: Passage) -> Iterator[Item]:
        at = 0
        while at < len(passage.text):
            if passage.text[at] == " ":
                at += 1
                continue
            at, items = (
                self._sounds(passage, at)
                or self._insert(passage, at)
                or self._lexicon_entry(passage, at)
                or self._rule(passage, at)
                or self._word(passage, at)
                or self._punctuation(passage, at)
            )
            yield from items

    def _sounds(self, passage: Passage, at: int) -> Step | None:
        """A word whose sounds are written out, in a tag or in braces."""
        if isinstance(tag := passage.inserts.get(at), Phonemes):
            if not (symbols := self._pronouncer.parse(tag.notation)):
                raise TextError(
                    f"This voice cannot read the phonemes {tag.notation!r}. "
                    "`tacotron-tf text --symbols` shows the kind that it uses."
                )
            return at + 1, [Token(tag.text or tag.notation, *passage.origins[at], symbols=symbols)]
        found = _BRACES.match(passage.text, at)
        if not found or not (symbols := self._pronouncer.parse(found[1])):
            return None
        return found.end(), [Token(found[0], *passage.origin(at, found.end()), symbols=symbols)]

    def _insert(self, passage: Passage, at: int) -> Step | None:
        insert, origin = passage.inserts.get(at), passage.origins[at]
        if not isinstance(insert, SayAs):
            return (at + 1, [insert]) if isinstance(insert, Item) else None
        if reading := self._language.say_as(insert):
            return at + 1, self._reading(reading, origin)
        return at + 1, list(self.scan(Passage().add(insert.text, *origin)))

    def _lexicon_entry(self, passage: Passage, at: int) -> Step | None:
        if not (found := self._lexicon.match(passage.text, at)):
            return None
        stop, entry = found
        if isinstance(entry, str):
            return stop, self._reading(entry, passage.origin(at, stop))
        return stop, [Token(passage.text[at:stop], *passage.origin(at, stop), symbols=entry)]

    def _rule(self, passage: Passage, at: int) -> Step | None:
        for rule in self._rules_for(passage.text[at : at + 2]):
            found = rule.compiled.match(passage.text, at)
            if found and (reading := rule.read(found)) is not None:
                stop = found.end()
                if reading[-1:].isalpha() and _APOSTROPHE_S.match(passage.text, stop):
                    reading, stop = reading + "'s", stop + 2
                return stop, self._reading(reading, passage.origin(at, stop))
        return None

    def _word(self, passage: Passage, at: int) -> Step | None:
        text, in_word, stop = passage.text[at : at + LONGEST_WORD], self._language.in_word, 0
        while stop < len(text) and (
            in_word(text[stop]) or (stop and text[stop] == "'" and text[stop + 1 :][:1].isalpha())
        ):
            stop += 1
        if not stop or not (word := self._language.respell(text[:stop])):
            return None
        return at + stop, [Token(word, *passage.origin(at, at + stop))]

    def _punctuation(self, passage: Passage, at: int) -> Step:
        char = passage.text[at]
        if found := _STOP.match(passage.text, at):
            return found.end(), [self._stop_mark(found)]
        if found := _TERMINAL_COLOUR.match(passage.text, at):
            return found.end(), []
        if char in _PAUSING or _DASH.match(passage.text, at):
            return at + 1, [COMMA]
        if reading := self._language.signs.get(char):
            return at + 1, self._reading(reading, passage.origins[at])
        is_bracket = unicodedata.category(char) in ("Ps", "Pe", "Pi", "Pf")
        return at + 1, [] if char in _UNSPOKEN or is_bracket else [Dropped(char)]

    def _stop_mark(self, found: re.Match[str]) -> Mark:
        """A sentence goes on after an ellipsis or a quotation, if a small letter follows."""
        symbol = next(symbol for symbol in "?!." if symbol in found["stop"])
        trails_off = found["stop"].count(".") > 1
        is_tagged = symbol != "." and (found["closing"] or found["next"] in ("–", "—"))
        if (
            found["next"] == ","
            or (found["next"].islower() and (trails_off or found["closing"]))
            or (is_tagged and self._language.runs_on(found))
        ):
            return COMMA if symbol == "." else Mark(symbol)
        return Mark(symbol, Ends.SENTENCE)

    def _reading(self, reading: str, origin: Origin) -> list[Item]:
        items: list[Item] = []
        for piece in _PIECE.findall(reading):
            if piece in ",.":
                items.append(COMMA if piece == "," else FULL_STOP)
            else:
                spelled = piece[0].isupper() and piece[1:] in ("", "'s")
                word = self._language.respell(piece.removesuffix(BROKEN_OFF))
                items.append(Token(word, *origin, spelled, broken_off=piece.endswith(BROKEN_OFF)))
        return items
