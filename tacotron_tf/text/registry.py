"""Picks the language rules and the pronouncer for a voice, importing only what it needs."""

import dataclasses

from tacotron_tf.text.frontend.lexicon import Lexicon
from tacotron_tf.text.frontend.passage import Pronouncer
from tacotron_tf.text.frontend.scanner import Scanner
from tacotron_tf.text.language import Language, is_letter
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

_MONTH_FIRST_REGIONS = ("", "us", "ca", "ph")


def choose_language(settings: TextSettings) -> Language:
    if settings.cleaners in ("basic_cleaners", "transliteration_cleaners") and not settings.nvidia:
        return Language(respell=str if settings.cleaners == "basic_cleaners" else _to_ascii)
    region = settings.language.lower()[3:]
    if settings.base_language == "en":
        from tacotron_tf.text.languages.en.language import english

        if settings.cleaners and not settings.nvidia:  # They transliterate any script.
            return dataclasses.replace(english(), in_word=is_letter)
        return english(day_first=region not in _MONTH_FIRST_REGIONS)
    if settings.base_language == "de":
        from tacotron_tf.text.german import GERMAN

        return GERMAN
    if settings.base_language == "nl":
        from tacotron_tf.text.dutch import DUTCH

        return DUTCH
    if settings.base_language == "es":
        from tacotron_tf.text.languages.es.language import spanish

        return spanish(region)
    if settings.base_language == "zh":
        from tacotron_tf.text.languages.zh.language import MANDARIN

        return MANDARIN
    from tacotron_tf.text.languages.others import other_language

    for_espeak = settings.resolved_mode == "espeak"
    return other_language(settings.language, settings.base_language, for_espeak)


def choose_pronouncer(settings: TextSettings, table: SymbolTable | None = None) -> Pronouncer:
    if settings.nvidia:
        from tacotron_tf.text.nvidia.scanner import NvidiaPronouncer

        return NvidiaPronouncer(settings.nvidia)
    if settings.resolved_mode == "phonemes":
        from tacotron_tf.text.g2p.english.pronouncer import EnglishPronouncer

        return EnglishPronouncer()
    if settings.resolved_mode == "pinyin":
        from tacotron_tf.text.g2p.pinyin import PinyinPronouncer

        return PinyinPronouncer()
    if settings.resolved_mode == "espeak":
        from tacotron_tf.text.g2p.espeak import EspeakPronouncer

        return EspeakPronouncer(settings.language)
    from tacotron_tf.text.g2p.characters import CharacterPronouncer

    return CharacterPronouncer(settings.base_language, table.symbols if table else ())


def choose_scanner(
    settings: TextSettings, language: Language, lexicon: Lexicon, pronouncer: Pronouncer
) -> Scanner:
    if settings.nvidia:
        from tacotron_tf.text.nvidia.scanner import NvidiaScanner

        cleaners = settings.cleaners or "english_cleaners"
        return NvidiaScanner(settings.nvidia, cleaners, lexicon, pronouncer)
    return Scanner(language, lexicon, pronouncer)


def _to_ascii(word: str) -> str:
    from anyascii import anyascii

    return "".join(char for char in anyascii(word) if char.isalnum() or char == "'")
