"""Asks the Python front end how it reads abbreviations, signs and the lexicon."""

import unicodedata
from collections.abc import Iterator

from tacotron_tf.export.saved_model.text.strings import SENTENCE_END, coded
from tacotron_tf.export.saved_model.text.tokens import FOLDED, fold
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.language import Language
from tacotron_tf.text.languages.en import abbreviations
from tacotron_tf.text.symbols import LETTERS, SymbolTable

# What may come next, each standing for its kind: a word, a sentence, a name, a number, and so on.
WORD, OPENER, NAME, NUMBER, MARK, NOTHING = " then", " The", " Smith", " 5", ", so", ""
SILENT = " "  # The reading of a sign that is neither a word nor a pause.

_LEAD = '"go" '  # A word for a leading mark to land on; the quotes keep rules from looking back.


class Readings:
    def __init__(self, front_end: FrontEnd, language: Language, table: SymbolTable) -> None:
        self._front_end, self._language, self._table = front_end, language, table

    def lexicon(self) -> dict[str, str]:
        """By folded, lower-case spelling."""
        lexicon = self._front_end.lexicon
        entries = [*lexicon.sounds, *lexicon.respellings]
        entries += [f"{entry}'s" for entry in entries if entry.isalpha()]
        return {fold(entry, self._language).lower(): self._read(entry).strip() for entry in entries}

    def signs(self) -> dict[str, str]:
        """Single characters. Those that Python cannot read are absent."""
        signs = (c for c in FOLDED if unicodedata.category(c)[0] in "PSN" and c not in ".?!")
        kept = (c for c in signs if not c.isdecimal() and fold(c, self._language) == c)
        readings = {sign: reading for sign in kept if (reading := self._read(sign))}
        return readings | {"-": SILENT}  # The tokenizer has told dashes from hyphens.

    def amounts(self) -> dict[str, str]:
        """Times of day and decades."""
        hours = {*map(str, range(24)), *(f"{hour:02}" for hour in range(10))}
        times = (f"{hour}:{minute:02}" for hour in sorted(hours) for minute in range(60))
        decades = (f"{start}s" for start in (*range(10, 100, 10), *range(1500, 2100, 10)))
        return {written: self._read(written) for written in (*times, *decades)}

    def in_context(self) -> dict[str, str]:
        """By the token and what follows it, such as "St. Smith", with a tab between."""
        return {
            f"{written}\t{following}": self._read(written, following)
            for written in ("a", "A", *abbreviated())
            for following in (WORD, OPENER, NAME, NUMBER, MARK, NOTHING)
        }

    def _read(self, written: str, following: str = WORD) -> str:
        """Coded words and their marks; "" if any of it cannot be read."""
        sentence = self._front_end.transcript(_LEAD + written + following)
        reading = ""
        for word in sentence.words:
            if word.start < len(_LEAD + written):
                sounds = coded(word.symbols, self._table) if word.start >= len(_LEAD) else ""
                reading += sounds + word.mark + SENTENCE_END * (word.mark in ".?!")
        return "" if sentence.dropped else reading


def abbreviated() -> Iterator[str]:
    """With and without the dot, and in each case that people write."""
    tables = (abbreviations.TITLES, abbreviations.ANYWHERE, abbreviations.LINKS)
    for key in (
        *(key.rstrip(".") for table in tables for key in table),
        *abbreviations.BEFORE_A_NAME,
    ):
        for form in dict.fromkeys((key, key.capitalize(), key.title(), key.upper())):
            yield from (form, f"{form}.")
    yield from (f"{letter.upper()}." for letter in LETTERS if letter not in "'i")  # Initials.
