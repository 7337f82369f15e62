"""Walks through a passage, and accounts for every character: a word, a mark, or a reported drop."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.grouping import Draft
from tacotron_tf.text.frontend.lexicon import Lexicon, Pronouncer
from tacotron_tf.text.frontend.passage import LONGEST_NOTATION, Origin, Passage, Phonemes, SayAs
from tacotron_tf.text.language import BROKEN_OFF, Language
from tacotron_tf.text.sentence import COMMA, FULL_STOP, Dropped, Ends, Item, Mark, Sentence, Token

LONGEST_WORD = 48  # Longer runs of letters are spoken in pieces.

# Where to go on, and what was found: an item, a reading, or a <say-as> whose text does not fit it.
Step = tuple[int, Item | str | SayAs]

_BRACES = re.compile(rf"\{{([^{{}}]{{1,{LONGEST_NOTATION}}})\}}")
_STOP = re.compile(r"(?P<stop>[.?!](?: ?[.?!])*)(?P<closing>[\"')\]]*)(?= *(?P<next>.?))")
_DASH = re.compile(r"-{2,}|(?<= )-|-(?= )")
_APOSTROPHE_S = re.compile(r"(?<=\w)'[sS]\b")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_PIECE = re.compile(rf"[,.]|(?:[^ ,.-]|(?<=\d)[,.](?=\d)){{1,{LONGEST_WORD}}}")  # Of a reading.
_PAUSING = frozenset(",;:()[]{}—–|【】〔〕")
_UNSPOKEN = frozenset(" \"'-_*¿¡•‣◦·・")
_BRACKETS = ("Ps", "Pe", "Pi", "Pf")  # Unicode's categories.


class Scanner:
    """Reads by a language's rules, and by the lines of a `lexicon`, which come first."""

    def __init__(self, language: Language, pronouncer: Pronouncer, lexicon: Iterable[str]) -> None:
        self.language, self.pronouncer = language, pronouncer
        self.lexicon = Lexicon(lexicon, pronouncer, language.in_word)
        self._rules_for = lru_cache(maxsize=8192)(language.rules_for)

    def scan(self, passage: Passage) -> Iterator[Item]:
        stop = 0
        while (at := stop) < len(passage.text):
            if passage.text[at] == " ":
                stop += 1
                continue
            stop, found = (
                self._marked_up(passage, at)
                or self._lexicon_entry(passage, at)
                or self._rule(passage.text, at)
                or self._word(passage, at)
                or self._punctuation(passage.text, at)
            )
            if isinstance(found, str):
                yield from self._reading(found, passage.origin(at, stop))
            elif isinstance(found, SayAs):
                yield from self.scan(Passage().add(found.text, *passage.origins[at]))
            else:
                yield found

    def passes(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        """What the voice speaks in one pass: here, each sentence."""
        return drafts

    def punctuated(self, sentence: Sentence, tokens: Sequence[Token]) -> Sentence:
        """The sentence of these tokens, as the voice takes it: here, with our pauses."""
        return sentence

    def _marked_up(self, passage: Passage, at: int) -> Step | None:
        """An insert, or sounds in braces."""
        insert = passage.inserts.get(at)
        if isinstance(insert, Phonemes):
            if not (symbols := self.pronouncer.parse(insert.notation)):
                raise TextError(
                    f"This voice cannot read the phonemes {insert.notation!r}. "
                    "`tacotron-tf text --symbols` shows the kind that it uses."
                )
            written = insert.text or insert.notation
            return at + 1, Token(written, *passage.origins[at], symbols=symbols)
        if insert:
            return at + 1, (isinstance(insert, SayAs) and self.language.say_as(insert)) or insert
        found = _BRACES.match(passage.text, at)
        if not found or not (symbols := self.pronouncer.parse(found[1])):
            return None
        return found.end(), Token(found[0], *passage.origin(at, found.end()), symbols=symbols)

    def _lexicon_entry(self, passage: Passage, at: int) -> Step | None:
        if not (found := self.lexicon.match(passage.text, at)):
            return None
        stop, entry = found
        if isinstance(entry, str):
            return stop, entry
        return stop, Token(passage.text[at:stop], *passage.origin(at, stop), symbols=entry)

    def _rule(self, text: str, at: int) -> Step | None:
        for rule in self._rules_for(text[at : at + 2]):
            found = self.language.regex(rule.pattern).match(text, at)
            if found and (reading := self.language.apply(rule, found)) is not None:
                if reading[-1:].isalpha() and _APOSTROPHE_S.match(text, found.end()):
                    return found.end() + 2, reading + "'s"
                return found.end(), reading
        return None

    def _word(self, passage: Passage, at: int) -> Step | None:
        text, in_word, stop = passage.text[at : at + LONGEST_WORD], self.language.in_word, 0
        while stop < len(text) and (
            in_word(text[stop]) or (stop and text[stop] == "'" and text[stop + 1 :][:1].isalpha())
        ):
            stop += 1
        if not stop or not (word := self.language.respell(text[:stop])):
            return None
        return at + stop, Token(word, *passage.origin(at, at + stop))

    def _punctuation(self, text: str, at: int) -> Step:
        char = text[at]
        if found := _STOP.match(text, at):
            return found.end(), self._stop_mark(found)
        if found := _TERMINAL_COLOUR.match(text, at):
            return found.end(), ""
        if char in _PAUSING or _DASH.match(text, at):
            return at + 1, COMMA
        is_silent = char in _UNSPOKEN or unicodedata.category(char) in _BRACKETS
        return at + 1, self.language.signs.get(char) or ("" if is_silent else Dropped(char))

    def _stop_mark(self, found: re.Match[str]) -> Mark:
        """A sentence goes on after an ellipsis or a quotation, if a small letter follows."""
        symbol = next(symbol for symbol in "?!." if symbol in found["stop"])
        trails_off = found["stop"].count(".") > 1
        is_tagged = symbol != "." and (found["closing"] or found["next"] in ("–", "—"))
        if (
            found["next"] == ","
            or (found["next"].islower() and (trails_off or found["closing"]))
            or (is_tagged and self.language.runs_on(found))
        ):
            return COMMA if symbol == "." else Mark(symbol)
        return Mark(symbol, Ends.SENTENCE)

    def _reading(self, reading: str, origin: Origin) -> Iterator[Item]:
        for piece in _PIECE.findall(reading):
            if piece in ",.":
                yield COMMA if piece == "," else FULL_STOP
            elif word := self.language.respell(piece.removesuffix(BROKEN_OFF)):
                spelled = piece[0].isupper() and piece[1:] in ("", "'s")
                yield Token(word, *origin, spelled, broken_off=piece.endswith(BROKEN_OFF))
            else:
                yield Dropped(piece)
