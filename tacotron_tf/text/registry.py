"""Picks the language rules and the pronouncer for a voice, importing only what it needs."""

from tacotron_tf.text.language import Language
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.tokens import Pronouncer


def choose_language(settings: TextSettings) -> Language:
    if settings.base_language == "en":
        from tacotron_tf.text.english.language import english

        return english(day_first=settings.language.lower()[3:] not in ("", "us", "ca", "ph"))
    return Language()


def choose_pronouncer(settings: TextSettings) -> Pronouncer:
    if settings.resolved_mode == "phonemes":
        from tacotron_tf.text.english.pronouncer import EnglishPronouncer

        return EnglishPronouncer()
    if settings.resolved_mode == "espeak":
        from tacotron_tf.text.espeak import EspeakPronouncer

        return EspeakPronouncer(settings.language)
    from tacotron_tf.text.characters import CharacterPronouncer

    return CharacterPronouncer()
