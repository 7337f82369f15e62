"""Cuts a text into words, numbers and marks."""

import re
from collections.abc import Iterable, Iterator

import tensorflow as tf

from tacotron_tf.export.saved_model.text.strings import Lookup, any_of, matches, rewrite
from tacotron_tf.text.frontend.passage import normalise
from tacotron_tf.text.language import Language
from tacotron_tf.text.languages.en.money import CURRENCIES

PARAGRAPH, LIST_ITEM = "\f", "\n"
WHOLE = r"(?:[1-9]\d{0,2}(?:,\d{3})+\b|[1-9]\d?(?:,\d\d)+,\d{3}\b|\d+)"
NUMBER = rf"(?:{WHOLE}(?:\.\d+)?|\B\.\d+)"
ORDINAL = r"\d+(?:,\d{3})*(?:st|nd|rd|th)"
DOTTED_LETTERS = r"(?:[A-Za-z]\.){2,}"
STOP = r"""[.?!](?: ?[.?!])*["')\]]*"""
WORD = r"[A-Za-z]+(?:'[A-Za-z]+)*"

# Every script's digits, accents and compatibility forms lie here, but for the mathematical ones.
FOLDED = [chr(code) for code in (*range(0x3400), *range(0xFB00, 0x10000))]

_LINE_ENDS = dict.fromkeys("\n\r\x85\u2028", "\n") | dict.fromkeys("\f\u2029", PARAGRAPH)
_LAYOUT = (
    (r"\n *\n", PARAGRAPH),
    (r"\n *((?:[-*•‣◦]|\d\d?[.)]|#+) )", "\r\\1"),
    (r"\n", " "),
    (r"\r", LIST_ITEM),
    (r"(^|[\n\f]) *#+ ", r"\1"),  # A heading.
)
_DASHES = (
    (r"(\d)(?:[-–]| [-–] )([$€£]?\d)", r"\1 to \2"),
    (r"(^|[^\w)%-])[-–]([$€£]?\.?\d)", r"\1 minus \2"),
    (r"--+| -|- ", " — "),
)


def fold(text: str, language: Language) -> str:
    """As the graph sees it: one form for each character, and no accents."""
    return "".join(language.respell(c) if language.in_word(c) else c for c in normalise(text))


class Tokenizer(tf.Module):
    def __init__(self, language: Language, phrases: Iterable[str], dotted: Iterable[str]) -> None:
        """`phrases`, in any case, and `dotted` abbreviations each stay one token."""
        super().__init__()
        forms = {char: fold(char, language) for char in FOLDED} | _LINE_ENDS
        # The "=" tells a character that vanishes from one that is not in the table.
        self.forms = Lookup({char: f"={form}" for char, form in forms.items() if form != char})
        self._pattern = "|".join(
            [
                *(
                    f"(?i:{re.escape(p)})" + r"\b" * p[-1].isalnum()
                    for p in _longest_first(phrases)
                ),
                DOTTED_LETTERS,
                any_of(dotted),
                r"(?:[01]?\d|2[0-3]):[0-5]\d\b|(?:1[5-9]|20)?[1-9]0s\b",  # Times and decades.
                *(rf"{ORDINAL}\b", NUMBER, WORD, STOP, "[^ ]"),
            ]
        )

    def __call__(self, text: tf.Tensor) -> tf.Tensor:
        """One string -> [N] tokens."""
        characters = tf.strings.unicode_split(rewrite(text, (r"\r\n", "\n"))[None], "UTF-8").values
        forms = self.forms(characters)
        characters = tf.where(forms == "", characters, rewrite(forms, ("^=", "")))
        text = rewrite(tf.strings.reduce_join(characters), *_LAYOUT, *_DASHES, *_prices())
        tokens = tf.strings.split(rewrite(text, (f" *({self._pattern})", "\\1\t")), "\t")
        return tf.boolean_mask(tokens, ~matches(tokens, " *"))


def _longest_first(phrases: Iterable[str]) -> list[str]:
    return sorted(phrases, key=lambda phrase: (-len(phrase), phrase))


def _prices() -> Iterator[tuple[str, str]]:
    """Moves each sign after its amount, as a word."""
    for currency in "$€£":
        sign, (one, many, cent, cents) = re.escape(currency), CURRENCIES[currency]
        yield rf"{sign}({NUMBER} (?:thousand|[mb]illion|trillion))\b", rf" \1 {many}"
        yield rf"({sign}{WHOLE})\.00\b", r"\1"
        yield rf"({sign}{WHOLE}?)\.01\b", rf"\1 and one {cent}"
        yield rf"({sign}{WHOLE}?)\.(?:0(\d)|(\d\d))\b", rf"\1 and \2\3 {cents}"
        yield rf"{sign}0? and (\w+ (?:{cent}|{cents}))\b", r" \1"
        yield rf"{sign}1([.,]?(?:[^\d.,]|$))", rf" one {one} \1"
        yield rf"{sign}({NUMBER})", rf" \1 {many} "
