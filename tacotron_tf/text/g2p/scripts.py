"""Writing systems, and those that have too many signs for each to be a symbol."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable

from tacotron_tf.text.settings import TextSettings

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
