"""Picks the language rules and the pronouncer for a voice, importing only what it needs."""

import dataclasses
import pkgutil

from tacotron_tf.text.frontend.lexicon import Pronouncer
from tacotron_tf.text.frontend.scanner import Scanner
from tacotron_tf.text.g2p.characters import CharacterPronouncer
from tacotron_tf.text.language import Language, is_letter
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

# Each is a `Language`, or a function that gives one for a region such as "gb".
_LANGUAGES = {
    "en": "tacotron_tf.text.languages.en.language:english",
    "de": "tacotron_tf.text.german:GERMAN",
    "nl": "tacotron_tf.text.dutch:DUTCH",
    "es": "tacotron_tf.text.languages.es.language:spanish",
    "zh": "tacotron_tf.text.languages.zh.language:MANDARIN",
}


def choose_scanner(settings: TextSettings, table: SymbolTable | None) -> Scanner:
    if settings.nvidia:
        from tacotron_tf.text.nvidia.scanner import NvidiaScanner

        return NvidiaScanner(_language(settings), settings.nvidia, settings)
    return Scanner(_language(settings), _pronouncer(settings, table), settings.lexicon)


def _language(settings: TextSettings) -> Language:
    cleaners = "" if settings.nvidia else settings.cleaners
    if cleaners in ("basic_cleaners", "transliteration_cleaners"):
        return Language(respell=str if cleaners == "basic_cleaners" else _to_ascii)
    if settings.base_language not in _LANGUAGES:
        from tacotron_tf.text.languages.others import other_language

        return other_language(settings)
    found = pkgutil.resolve_name(_LANGUAGES[settings.base_language])
    if cleaners:  # The English ones, which transliterate any script.
        return dataclasses.replace(found(""), in_word=is_letter)
    return found if isinstance(found, Language) else found(settings.language.lower()[3:])


def _pronouncer(settings: TextSettings, table: SymbolTable | None) -> Pronouncer:
    if settings.resolved_mode == "phonemes":
        from tacotron_tf.text.g2p.english.pronouncer import EnglishPronouncer

        return EnglishPronouncer()
    if settings.resolved_mode == "pinyin":
        from tacotron_tf.text.g2p.pinyin import PinyinPronouncer

        return PinyinPronouncer()
    if settings.resolved_mode == "espeak":
        from tacotron_tf.text.g2p.espeak import EspeakPronouncer

        return EspeakPronouncer(settings.language)
    return CharacterPronouncer(settings.base_language, table.symbols if table else ())


def _to_ascii(word: str) -> str:
    from anyascii import anyascii

    return "".join(char for char in anyascii(word) if char.isalnum() or char == "'")
