"""Character mode: a word's symbols are its letters, in lower case."""

import re
import unicodedata
from collections.abc import Sequence

from tacotron_tf.text.frontend.tokens import Sounds, Token
from tacotron_tf.text.g2p.notation import parse_arpabet
from tacotron_tf.text.language import table

_HANGUL_SYLLABLE = re.compile("[\uac00-\ud7a3]")
_HANGUL_FINAL = re.compile("[\u11a8-\u11c2]")
# A lone consonant would be sounded, and not named.
_LETTER_NAMES = {
    "de": table("""
        b be, c ze, d de, f eff, g ge, h ha, j jott, k ka, l ell, m emm, n enn, p pe, q ku, r err,
        s ess, t te, v fau, w we, x ix, y üpsilon, z zett"""),
    "nl": table("""
        a aa, b bee, c see, d dee, e ee, f ef, g gee, h haa, i ie, j jee, k kaa, l el, m em, n en,
        o oo, p pee, q kuu, r er, s es, t tee, u uu, v vee, w wee, x iks, y ij, z zet"""),
    "es": table("""
        b be, c ce, d de, f efe, g ge, h hache, j jota, k ka, l ele, m eme, n ene, ñ eñe, p pe,
        q cu, r erre, s ese, t te, v uve, w uvedoble, x equis, y ye, z zeta"""),
}


class CharacterPronouncer:
    """Hangul's 11,172 syllables are taken apart into their 67 letters.

    Args:
        language: Its code, without a region.
        known: The voice's symbols. One that was trained on whole syllables still gets those.
    """

    def __init__(self, language: str, known: Sequence[str] = ()) -> None:
        self._letter_names = _LETTER_NAMES.get(language, {})
        signs = "".join(known)
        self._keeps_syllables = _HANGUL_SYLLABLE.search(signs) and not _HANGUL_FINAL.search(signs)

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for token in tokens:
            letters = token.text.lower()
            if token.spelled:
                letters = (
                    self._letter_names.get(letters[0], letters[0]) + letters[1:].lstrip("'")
                    if self._letter_names
                    else letters
                )
            if not self._keeps_syllables:
                letters = _HANGUL_SYLLABLE.sub(
                    lambda m: unicodedata.normalize("NFD", m[0]), letters
                )
            token.symbols = token.symbols or tuple(letters)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """ARPAbet, which a voice can speak if its transcripts mixed that with letters."""
        return parse_arpabet(notation)
