"""Character mode: a word's symbols are its letters, in lower case, if its script has few enough."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from tacotron_tf.text.g2p.notation import parse_arpabet
from tacotron_tf.text.language import read_data, table
from tacotron_tf.text.sentence import Sounds, Token
from tacotron_tf.text.settings import TextSettings

_SYLLABLE = re.compile("[\uac00-\ud7a3]")  # Of Hangul.
_FINAL_CONSONANT = re.compile("[\u11a8-\u11c2]")

logger = logging.getLogger(__name__)

_MOST_SIGNS = 200  # Of one script. Both kinds of kana, and Vietnamese, stay well under this.
_MOST_BY_SCRIPT = {"CJK": 5, "HANGUL": 67}  # Hangul has so many letters; more are syllables.
_REMEDIES = {
    "ja": "Write the transcripts, and the text to be spoken, in kana.",
    "ko": "Prepare the recordings again, which takes Hangul apart, and write any Hanja in Hangul.",
    "zh": "Leave out text.mode and text.cleaners, so that they are read as pinyin.",
}
_HAN_REMEDY = "For Mandarin, give --language zh. Else write the sounds, as in Jyutping or kana."
_REMEDY = "Use text.mode=espeak, or text.cleaners=transliteration_cleaners."


class CharacterPronouncer:
    """Hangul's 11,172 syllables are taken apart into their 67 letters.

    Args:
        language: Its code, without a region.
        known: The voice's symbols. One that was trained on whole syllables still gets those.
    """

    def __init__(self, language: str, known: Sequence[str] = ()) -> None:
        self._letter_names = table(read_data("g2p/letters.toml")["names"].get(language, ""))
        signs = "".join(known)
        self._keeps_syllables = _SYLLABLE.search(signs) and not _FINAL_CONSONANT.search(signs)

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for token in tokens:
            letters = token.text.lower()
            if token.spelled and letters[0] in self._letter_names:
                letters = self._letter_names[letters[0]] + letters[1:].lstrip("'")
            if not self._keeps_syllables:
                letters = _SYLLABLE.sub(lambda m: unicodedata.normalize("NFD", m[0]), letters)
            token.symbols = token.symbols or tuple(letters)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """ARPAbet, which a voice can speak if its transcripts mixed that with letters."""
        return parse_arpabet(notation)


def script_of(char: str) -> str:
    """The first word of its Unicode name: LATIN, CYRILLIC, HANGUL, or CJK for Han."""
    return unicodedata.name(char, "").partition(" ")[0]


def warn_of_many_signs(settings: TextSettings, symbols: Iterable[str]) -> None:
    """It is no refusal, because a run that began so must be able to go on."""
    if settings.resolved_mode != "characters":
        return
    for script, count in Counter(script_of(symbol[0]) for symbol in set(symbols)).items():
        if count > _MOST_BY_SCRIPT.get(script, _MOST_SIGNS):
            logger.warning(
                "Each of %d %s signs is a symbol of its own. Most are heard too seldom to be "
                "learnt, and the voice cannot read any that the corpus lacks. %s",
                count,
                "Han" if script == "CJK" else script.title(),
                _REMEDIES.get(settings.base_language, _HAN_REMEDY if script == "CJK" else _REMEDY),
            )
