"""English as the scanner sees it."""

import unicodedata

from tacotron_tf.text.english import numbers
from tacotron_tf.text.language import Language, Rule, table


def _is_latin(char: str) -> bool:
    if char.isascii():
        return char.isalpha()
    return char.isalpha() and unicodedata.name(char, "").startswith("LATIN")


ENGLISH = Language(
    rules=(
        Rule("M", r"Mrs\b\.?", lambda match: "missus"),
        Rule("M", r"Mr\b\.?", lambda match: "mister"),
        Rule(r"\d", numbers.NUMBER, lambda match: numbers.decimal(match[0])),
    ),
    signs=table("& and, % percent, + plus"),
    in_word=_is_latin,
    respell=lambda word: unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode(),
)
