"""Finds the words in cleaned text, with the punctuation between them as it was written.

A word's symbols are its letters, or ARPAbet with NVIDIA's "@" before each phoneme.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from tacotron_tf.text.frontend.grouping import Draft
from tacotron_tf.text.frontend.passage import Passage, SayAs
from tacotron_tf.text.frontend.scanner import LONGEST_WORD, Scanner
from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.notation import is_ipa, parse_arpabet, parse_ipa
from tacotron_tf.text.language import Language
from tacotron_tf.text.languages.en.language import english
from tacotron_tf.text.nvidia.cleaners import clean
from tacotron_tf.text.sentence import COMMA, Dropped, Ends, Item, Mark, Sentence, Sounds, Token
from tacotron_tf.text.settings import NvidiaText, TextSettings
from tacotron_tf.text.symbols import GAP, NVIDIA_SYMBOLS

LONGEST_PASS = 200  # Characters. LJ Speech's clips are all shorter.

_MOST_MARKS = 16  # Between two words.
_WORD = re.compile(rf"[^\W_](?:'?[^\W_]){{0,{LONGEST_WORD - 1}}}")
_UNSPOKEN = frozenset(' "[]{}_*')  # No table needs these, so their loss is no news.

Piece = Item | str  # Text is whatever stands between words.


class NvidiaScanner(Scanner):
    def __init__(self, language: Language, settings: NvidiaText, text: TextSettings) -> None:
        self._settings, self._cleaners = settings, text.cleaners or "english_cleaners"
        self._known = frozenset((settings.symbols or NVIDIA_SYMBOLS)[1:])  # The first is padding.
        pronouncer = _NvidiaPronouncer(settings, self._known)
        super().__init__(replace(language, say_as=english().say_as), pronouncer, text.lexicon)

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

    def passes(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        """The original spoke a whole line in one pass, as we do if it is of a length it knew."""
        held = next(drafts)
        for draft in drafts:
            tokens = held.tokens + draft.tokens
            size = sum(len(token.text) + len(token.after) for token in tokens)
            speakers = {token.prosody.speaker for token in tokens}
            if held.pause_after or size > LONGEST_PASS or len(speakers) > 1:
                yield held
                held = draft
            else:
                held.tokens, held.pause_after = tokens, draft.pause_after
                held.dropped += draft.dropped
        yield held

    def punctuated(self, sentence: Sentence, tokens: Sequence[Token]) -> Sentence:
        """With the tokens' own punctuation in place of our pauses, and nothing added."""
        between = [word.after + following.before for word, following in pairwise(tokens)]
        between.append(tokens[-1].after.rstrip() + GAP * self._settings.trailing_space)
        marked = zip(sentence.words, map(self._marks, between), strict=True)
        words = tuple(replace(word, written_after=marks) for word, marks in marked)
        opening = self._marks(GAP * self._settings.leading_space + tokens[0].before.lstrip())
        return replace(sentence, words=words, opening=opening)

    def _marks(self, text: str) -> tuple[str, ...]:
        return tuple(char for char in re.sub(" +", GAP, text) if char in self._known)[:_MOST_MARKS]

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
        return (Dropped(char) for char in text if char not in self._known and char not in _UNSPOKEN)

    def _pieces(self, passage: Passage) -> Iterator[Piece]:
        """Markup, braces and the lexicon come first. The cleaners get the rest."""
        plain, at = Passage(), 0
        while at < len(passage.text):
            step = self._marked_up(passage, at)
            if not step and not passage.text[at - 1 : at].isalnum():
                step = self._lexicon_entry(passage, at)
            stop, found = step or (at + 1, passage.text[at])
            special = found.text if isinstance(found, SayAs) else found
            if isinstance(special, str):
                plain.text += special
                plain.origins += [passage.origin(at, stop)] * len(special)
            else:
                yield from self._words(plain)
                yield special
                plain = Passage()
                if self._settings.version > 1.0 and passage.text[at] == "{":
                    yield " "
            at = stop
        yield from self._words(plain)

    def _words(self, plain: Passage) -> Iterator[Piece]:
        cleaned, at = clean(plain, self._cleaners, self._settings.version), 0
        for found in _WORD.finditer(cleaned.text):
            if self._known.intersection(found[0].replace("'", "")):
                yield cleaned.text[at : found.start()]
                yield Token(found[0], *cleaned.origin(*found.span()))
                yield "".join(each.text for each in self._dropped(found[0]))
                at = found.end()
        yield cleaned.text[at:]


class _NvidiaPronouncer:
    def __init__(self, settings: NvidiaText, known: frozenset[str]) -> None:
        self._arpabet, self._known = settings.arpabet, known
        entries = (line.split() for line in settings.words)
        self._exceptions = {entry[0]: tuple(entry[1:]) for entry in entries if entry}

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for token in tokens:
            token.symbols = token.symbols or self._symbols(token.text)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        names = notation.replace("@", "").split()
        if names and all(f"@{name}" in self._known for name in names):
            return _marked(names)
        parse = parse_ipa if is_ipa(notation) else parse_arpabet
        return _marked(parse(" ".join(names)) or ()) or None

    def _symbols(self, word: str) -> tuple[str, ...]:
        symbols: list[str] = []
        for part in re.findall(r"[a-z]+(?:'[a-z]{1,2})?|.", word):
            symbols += (self._arpabet and _marked(self._phonemes(part))) or part
        return tuple(symbol for symbol in symbols if symbol in self._known)

    def _phonemes(self, word: str) -> tuple[str, ...]:
        """Empty where the word is to stay in letters."""
        if word in self._exceptions:
            return self._exceptions[word]
        if found := dictionary.variants(word):
            return found[0] if len(found) == 1 else ()
        stem = re.fullmatch("(.+?)'?s", word)
        phonemes = self._phonemes(stem[1]) if stem else ()
        return (*phonemes, "Z") if phonemes else ()


def _marked(phonemes: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"@{name}" for name in phonemes)
