"""From written text to the sentences of symbols that a model speaks.

A voice's language rules and its pronouncer are imported only when it needs them.
"""

import dataclasses
import logging
import pkgutil
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from tacotron_tf.errors import TextError
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend import paragraphs
from tacotron_tf.text.frontend.grouping import Draft, as_one, as_sentences, stronger
from tacotron_tf.text.frontend.lexicon import Pronouncer
from tacotron_tf.text.frontend.passage import LONGEST_NOTATION, Passage
from tacotron_tf.text.frontend.scanner import Scanner
from tacotron_tf.text.g2p.characters import CharacterPronouncer
from tacotron_tf.text.language import Language, is_letter
from tacotron_tf.text.languages.identify import LanguageCheck, advice_on
from tacotron_tf.text.sentence import Item, Sentence, Token, Word
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.ssml import ssml_passages
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

Text = str | Iterable[str] | Document

_LONG_BRACES = re.compile(rf"\{{([^{{}}]{{{LONGEST_NOTATION}}})[^{{}}]")

# Each is a `Language`, or a function that gives one for a region such as "gb".
_LANGUAGES = {
    "en": "tacotron_tf.text.languages.en.language:english",
    "de": "tacotron_tf.text.german:GERMAN",
    "nl": "tacotron_tf.text.dutch:DUTCH",
    "es": "tacotron_tf.text.languages.es.language:spanish",
    "zh": "tacotron_tf.text.languages.zh.language:MANDARIN",
}


class NothingToSay(TextError):
    """The text has no word that the voice can read."""

    def __init__(self, dropped: Sequence[str] = ()) -> None:
        super().__init__(dropped)
        self.dropped = dropped

    def __str__(self) -> str:
        if not self.dropped:
            return "There is nothing to say: the text is empty or has no words."
        remedy = advice_on(self.dropped) or " Use words in its language."
        return f"There is nothing to say: this voice cannot read {_listed(self.dropped)}.{remedy}"


class FrontEnd:
    """Reads text as one voice does. Safe to share between threads.

    Args:
        settings: The language, the kind of symbols and the lexicon.
        table: The voice's symbols. With it, only symbols that it has ids for are returned.
        speakers: The names that SSML's <voice> may choose from.
    """

    def __init__(
        self, settings: TextSettings, table: SymbolTable | None = None, speakers: Sequence[str] = ()
    ) -> None:
        self.settings, self.table, self._speakers = settings, table, speakers
        self._scanner = _choose_scanner(settings, table)
        self._pronouncer, self.lexicon = self._scanner.pronouncer, self._scanner.lexicon

    def sentences(self, text: Text, ssml: bool = False, strict: bool = False) -> Iterator[Sentence]:
        """The text's sentences, made as they are asked for. It may come in chunks, like a file.

        What cannot be spoken is logged and listed in `Sentence.dropped`, or with `strict` refused.
        Raises `NothingToSay`, a `TextError`, if there is no word at all.
        """
        spoke = False
        unreported: list[str] = []
        language_check = LanguageCheck(self.settings.base_language)
        for draft in self._scanner.passes(self.drafts(text, ssml, strict)):
            draft.dropped[:0] = unreported
            sentence = self._finish(draft)
            language_check.add(word.spoken for word in sentence.words)
            unreported = [] if sentence.words else list(sentence.dropped)
            if sentence.words:
                report_dropped(sentence.dropped, strict)
                spoke = True
                yield sentence
        if not spoke:
            raise NothingToSay(unreported)
        report_dropped(unreported, strict)

    def drafts(self, text: Text, ssml: bool = False, strict: bool = False) -> Iterator[Draft]:
        """The text's sentences before they are pronounced."""
        return as_sentences(self._scan(text, ssml, strict), self._scanner.language.clause_openers)

    def transcript(self, text: str) -> Sentence:
        """A whole clip's text as one sentence, which may have no words. Nothing is logged."""
        return self._finish(as_one(self._scan(text, ssml=False, strict=False)))

    def _scan(self, text: Text, ssml: bool, strict: bool) -> Iterator[Item]:
        english = self.settings.base_language == "en"
        passages: Iterable[Passage]
        if isinstance(text, Document):
            passages = text.passages(english)
        elif ssml:
            passages = ssml_passages(text, self._speakers)
        else:
            passages = paragraphs.passages(text, english)
        for passage in passages:
            self._refuse_long_sounds(passage.text)
            if strict:
                self.lexicon.refuse_transliteration(passage.text)
            yield from self._scanner.scan(passage)

    def _refuse_long_sounds(self, text: str) -> None:
        """Past their limit, sounds in braces would be taken for words, and spelled out."""
        for found in _LONG_BRACES.finditer(text):
            head = found[1].strip().rsplit(" ", 1)[0]  # Less a symbol that was cut in two.
            if self._pronouncer.parse(head + "/" if head.startswith("/") else head):
                raise TextError(
                    f"The sounds in {{{head[:20]}...}} are over {LONGEST_NOTATION} characters. "
                    "Give each word its own braces."
                )

    def _finish(self, draft: Draft) -> Sentence:
        for token in draft.tokens:
            token.symbols = token.symbols or self.lexicon.sounds.get(token.text.lower())
        self._pronouncer.pronounce(draft.tokens, self.lexicon.sounds)
        kept: list[Token] = []
        for token in draft.tokens:
            token.symbols = self._in_table(token, draft.dropped)
            if token.symbols:
                kept.append(token)
            elif kept:
                kept[-1].mark = stronger(kept[-1].mark, token.mark)
        words = tuple(map(_as_word, kept))
        sentence = Sentence(words, draft.pause_before, draft.pause_after, tuple(draft.dropped))
        return self._scanner.punctuated(sentence, kept) if kept else sentence

    def _in_table(self, token: Token, dropped: list[str]) -> tuple[str, ...]:
        """The symbols that the voice can say. The rest are added to `dropped`."""
        if not token.symbols:
            dropped.append(token.text)
            return ()
        if self.table is None:
            return token.symbols
        nearest = [self.table.nearest(symbol) for symbol in token.symbols]
        dropped += (symbol for symbol, near in zip(token.symbols, nearest, strict=True) if not near)
        return tuple(chain.from_iterable(nearest))


def _as_word(token: Token) -> Word:
    spoken = token.text if token.text.startswith("{") else token.text.lower()
    symbols = token.symbols or ()
    return Word(token.start, token.end, spoken, symbols, token.mark, token.prosody, token.guessed)


def report_dropped(dropped: Sequence[str], strict: bool) -> None:
    if listed := _listed(dropped):
        advice = advice_on(dropped)
        if strict:
            raise TextError(f"This voice cannot read {listed}. Write that out in words.{advice}")
        message = "Left out %s, which this voice cannot read.%s"
        logger.warning(message, listed, advice, extra={"dropped": dropped})


def _listed(dropped: Iterable[str], most: int = 8) -> str:
    kinds = list(dict.fromkeys(dropped))
    more = f" and {len(kinds) - most} more" if len(kinds) > most else ""
    return ", ".join(map(repr, kinds[:most])) + more


def _choose_scanner(settings: TextSettings, table: SymbolTable | None) -> Scanner:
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
