"""Finds the words in cleaned text, and keeps the punctuation between them as it was written."""

import re
from collections.abc import Iterator

from tacotron_tf.text.frontend.lexicon import Lexicon
from tacotron_tf.text.frontend.passage import Passage, Phonemes, SayAs
from tacotron_tf.text.frontend.scanner import BRACES, LONGEST_WORD, written_sounds
from tacotron_tf.text.frontend.tokens import COMMA, Dropped, Ends, Item, Mark, Silence, Token
from tacotron_tf.text.languages.en.language import english
from tacotron_tf.text.nvidia.cleaners import clean
from tacotron_tf.text.nvidia.pronouncer import NvidiaPronouncer
from tacotron_tf.text.settings import NvidiaText

_WORD = re.compile(rf"[^\W_](?:'?[^\W_]){{0,{LONGEST_WORD - 1}}}")
_UNSPOKEN = frozenset(' "[]{}_*')  # No table needs these, so their loss is no news.

Piece = Token | Mark | Silence | Dropped | str  # Text is whatever stands between words.


class NvidiaScanner:
    def __init__(self, settings: NvidiaText, cleaners: str, lexicon: Lexicon) -> None:
        self._version, self._cleaners = settings.version, cleaners
        self._lexicon, self._pronouncer = lexicon, NvidiaPronouncer(settings)

    def scan(self, passage: Passage) -> Iterator[Item]:
        last: Token | None = None
        between = ""
        for piece in self._pieces(passage):
            if isinstance(piece, str):
                between += piece
            elif isinstance(piece, Token):
                # What touches a word's start, such as a bracket, goes with it to a new sentence.
                cut = (between.rfind(" ") + 1 or len(between)) if last else 0
                yield from self._close(last, between[:cut])
                yield from self._dropped(between[cut:])
                piece.before, last, between = between[cut:], piece, ""
                yield piece
            else:
                if isinstance(piece, Mark) and not re.search(r"[,.:;?!]", between):
                    between = between.rstrip() + piece.symbol
                yield from self._close(last, between + " ")
                last, between = None, ""
                yield piece
        yield from self._close(last, between)

    def _close(self, word: Token | None, after: str) -> Iterator[Item]:
        yield from self._dropped(after)
        if word is None:
            return
        word.after = after
        if (stop := re.search(r"([.?!])[\"')]* ", after)) and len(word.text) > 1:
            yield Mark(stop[1], Ends.SENTENCE)
        elif re.search(r"[,;:()]|--", after):
            yield COMMA

    def _dropped(self, text: str) -> Iterator[Dropped]:
        known = self._pronouncer.known
        return (Dropped(char) for char in text if char not in known and char not in _UNSPOKEN)

    def _pieces(self, passage: Passage) -> Iterator[Piece]:
        """Markup, braces and the lexicon come first. The cleaners get the rest."""
        plain, at = Passage(), 0
        while at < len(passage.text):
            stop, special = self._special(passage, at)
            if isinstance(special, str):
                plain.text += special
                plain.origins += [passage.origin(at, stop)] * len(special)
            else:
                yield from self._words(plain)
                yield special
                plain = Passage()
                if self._version > 1.0 and passage.text[at] == "{":
                    yield " "
            at = stop
        yield from self._words(plain)

    def _special(self, passage: Passage, at: int) -> tuple[int, Piece]:
        """Where to go on, and what stands at `at`: at the least, its one character."""

        def token(stop: int, text: str, symbols: tuple[str, ...]) -> tuple[int, Token]:
            start, end, prosody = passage.origin(at, stop)
            return stop, Token(start, end, text, prosody, symbols=symbols)

        text, insert = passage.text, passage.inserts.get(at)
        if isinstance(insert, Phonemes):
            sounds = written_sounds(insert, self._pronouncer)
            return token(at + 1, insert.text or insert.notation, sounds)
        if isinstance(insert, SayAs):
            return at + 1, english().say_as(insert) or insert.text
        if insert:
            return at + 1, insert
        if (found := BRACES.match(text, at)) and (symbols := self._pronouncer.parse(found[1])):
            return token(found.end(), found[0], symbols)
        if not text[at - 1 : at].isalnum() and (listed := self._lexicon.match(text, at)):
            stop, entry = listed
            return (stop, entry) if isinstance(entry, str) else token(stop, text[at:stop], entry)
        return at + 1, text[at]

    def _words(self, plain: Passage) -> Iterator[Piece]:
        cleaned, at = clean(plain, self._cleaners, self._version), 0
        for found in _WORD.finditer(cleaned.text):
            if self._pronouncer.known.intersection(found[0].replace("'", "")):
                yield cleaned.text[at : found.start()]
                start, end, prosody = cleaned.origin(*found.span())
                yield Token(start, end, found[0], prosody)
                yield "".join(each.text for each in self._dropped(found[0]))
                at = found.end()
        yield cleaned.text[at:]
