"""keithito's three cleaners, which all lead to lower-case characters."""

import dataclasses

from anyascii import anyascii

from tacotron_tf.text.language import Language, is_letter
from tacotron_tf.text.languages.en.language import english


def cleaner_language(name: str) -> Language:
    if name == "english_cleaners":
        return dataclasses.replace(english(), in_word=is_letter, respell=_to_letters)
    return Language(respell=_to_ascii) if name == "transliteration_cleaners" else Language()


def _to_ascii(word: str) -> str:
    return "".join(char for char in anyascii(word) if char.isalnum() or char == "'")


def _to_letters(word: str) -> str:
    return "".join(char for char in _to_ascii(word) if not char.isdigit())
