"""Mandarin syllables as an initial and a final with its tone: "zhong1" is zh, ong1."""

import re
from collections.abc import Sequence
from itertools import compress, groupby

from tacotron_tf.text.language import read_data, table
from tacotron_tf.text.sentence import Sounds, Token
from tacotron_tf.text.symbols import GAP

HANZI = "[〇\u3400-\u9fff\U00020000-\U0003134f]"
_INITIAL = "[zcs]h|[bpmfdtnlgkhjqxrzcsyw]"
_FINAL = (
    "i[ao]ng|uang|[aeio]ng|[iuv]an|iao|uai|[aeiuv]n|[aeu]i|[au]o|[oi]u|[iu]a|[iuv]e|er|[aeiouv]|ng?"
)
SYLLABLE = f"(?:{_INITIAL})?(?:{_FINAL})r?"

_LETTERS = table(read_data("g2p/letters.toml")["names"]["zh"])
_NUMERALS = "零一二三四五六七八九十"


class PinyinPronouncer:
    """Hanzi get their tone changes; pinyin is taken as it is written."""

    def pronounce(self, tokens: Sequence[Token], lexicon: Sounds) -> None:
        for is_hanzi, group in groupby(tokens, _is_open_hanzi):
            run = list(group)
            readings = _read(run) if is_hanzi else map(_as_pinyin, run)
            for token, pinyin in zip(run, readings, strict=True):
                token.symbols = token.symbols or self.parse(pinyin)

    def parse(self, notation: str) -> tuple[str, ...] | None:
        """Syllables with tone digits, or the symbols themselves."""
        symbols: list[str] = []
        for name in notation.lower().replace("ü", "v").split():
            if re.fullmatch(_INITIAL, name):
                symbols.append(name)
            elif found := re.fullmatch(f"({_INITIAL})??({_FINAL})(r?)([1-5])", name):
                initial, final, erhua, tone = found.groups()
                if initial in ("j", "q", "x", "y"):  # After these, u is written for ü.
                    final = re.sub("^u", "v", final)
                symbols += filter(None, (initial, final + tone, erhua and "er5"))
            else:
                return None
        return tuple(symbols) if re.search("[1-5]", notation) else None


def _is_open_hanzi(token: Token) -> bool:
    return token.symbols is None and bool(re.fullmatch(f"{HANZI}+", token.text))


def _as_pinyin(token: Token) -> str:
    text = token.text.lower()
    if token.spelled and text in _LETTERS:
        return _LETTERS[text]
    return text + "5" if re.fullmatch(SYLLABLE, text) else text


def _read(run: list[Token]) -> list[str]:
    """The pinyin of each token, read a phrase at a time since many Hanzi have several sounds."""
    from pypinyin import Style, lazy_pinyin  # Its dictionaries are slow to load.

    text = "".join(token.text + "," * (token.mark != GAP) for token in run)
    # `list` gives an unknown character a place of its own, which keeps the two in step.
    syllables = lazy_pinyin(text, Style.TONE3, errors=list, neutral_tone_with_five=True)  # type: ignore[arg-type]
    changed = compress(_sandhi(text, syllables), (char != "," for char in text))
    return [" ".join(next(changed) for _ in token.text) for token in run]


def _sandhi(text: str, syllables: list[str]) -> list[str]:
    changed = list(syllables)
    for index, char in enumerate(text[:-1]):
        if text[index + 1] == ",":
            continue
        tone, next_tone = syllables[index][-1], syllables[index + 1][-1]
        ends_a_word = text[index - 1 : index] in (*_NUMERALS, *"第初统唯之万")
        counts = ends_a_word or text[index + 1] in _NUMERALS + "月日号"
        if char == "不" and tone == next_tone == "4":
            changed[index] = "bu2"
        elif char == "一" and counts and text[index + 1] not in "百千":
            changed[index] = "yi1"
        elif char == "一" and tone == "1":
            changed[index] = "yi2" if next_tone in "45" else "yi4"
        elif tone == next_tone == "3":
            changed[index] = syllables[index][:-1] + "2"
    return changed
