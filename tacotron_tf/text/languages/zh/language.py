"""How Mandarin text is cut into syllables, and its numbers written in Hanzi."""

import re
import unicodedata

from tacotron_tf.text.frontend.passage import SayAs
from tacotron_tf.text.g2p.pinyin import HANZI, SYLLABLE
from tacotron_tf.text.language import Found, Language, is_letter, rule, rules_in, table

_DIGITS = "零一二三四五六七八九"
_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_MEASURE_WORDS = "个只本张条件位次天岁点种台辆杯块元名家双份周斤米倍万亿千百人"
_CURRENCIES = table("¥ 元, $ 美元, € 欧元, £ 英镑")
_UNITS = table("km 公里, kg 公斤, cm 厘米, mm 毫米, ml 毫升, m 米, g 克, °C 摄氏度, ° 度")
_SIGNS = table("+ 加, − 减, × 乘, ÷ 除 以, = 等 于, & 和, ° 度")
_TONES = {"\u0304": "1", "\u0301": "2", "\u030c": "3", "\u0300": "4"}

_apart = " ".join  # In a reading, each Hanzi is a word.


def digits(written: str) -> str:
    return "".join(_DIGITS[int(char)] for char in written if char.isdigit())


def number(written: str) -> str:
    whole, point, fraction = written.replace(",", "").partition(".")
    if whole.startswith("0") or len(whole) > 16:
        spoken = digits(whole)
    else:
        spoken = re.sub("(?<![十零])二(?=[千万亿])", "两", _whole(int(whole)))
        spoken = re.sub("^一十", "十", spoken)
    return spoken + "点" * bool(point) + digits(fraction)


def _whole(value: int) -> str:
    for size, name in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if value >= size:
            count, rest = divmod(value, size)
            gap = "零" * (0 < rest < size // 10)
            return _whole(count) + name + gap + (_whole(rest) if rest else "")
    return _DIGITS[value]


@rule(HANZI, first=HANZI)
def _character(at: Found) -> str:
    return at[0]


@rule(r"#[1-4]", first="#")
def _prosody_label(at: Found) -> str:
    """BZNSYP's marks of phrasing."""
    return ""


@rule(r"(?i)(?:[a-zü]|u:){1,7}[0-5](?!\d)", first="[A-Za-z]")
def _numbered_pinyin(at: Found) -> str | None:
    syllable = re.sub("ü|u:", "v", at[0].lower()).replace("0", "5")
    return syllable if re.fullmatch(SYLLABLE, syllable[:-1]) else None


@rule(r"[A-Za-zÀ-ǜ]{1,24}", first="[A-Za-zÀ-ǜ]")
def _accented_pinyin(at: Found) -> str | None:
    """ "nǐhǎo" is "ni3 hao3"."""
    letters, tones = "", {}
    for char in unicodedata.normalize("NFD", at[0].lower()).replace("u\u0308", "v"):
        if char in _TONES:
            tones[len(letters) - 1] = _TONES[char]
        else:
            letters += char
    found = list(re.finditer(f"{SYLLABLE}(?![aeiouv])", letters))
    if not tones or "".join(syllable[0] for syllable in found) != letters:
        return None
    return " ".join(
        syllable[0] + next((tones[at] for at in range(*syllable.span()) if at in tones), "5")
        for syllable in found
    )


@rule(r"[A-Z]+(?![a-z])", first="[A-Z]")
def _capitals(at: Found) -> str:
    return _apart(at[0])


@rule(r"(\d{4})([-/.])(1[0-2]|0?[1-9])\2([0-3]?\d)(?!\d)")
def _date(at: Found) -> str:
    month, day = (number(str(int(part))) for part in (at[3], at[4]))
    return _apart(f"{digits(at[1])}年{month}月{day}日")


@rule(r"([01]?\d|2[0-4]):([0-5]\d)(?![\d:])")
def _time(at: Found) -> str:
    hour = "两" if int(at[1]) == 2 else number(str(int(at[1])))
    return _apart(f"{hour}点" + (f"{number(at[2])}分" if int(at[2]) else ""))


@rule(r"(\d{1,4})/(\d{1,4})(?![\d/])")
def _fraction(at: Found) -> str:
    return _apart(f"{number(at[2])}分之{number(at[1])}")


@rule(r"1[3-9]\d{9}(?!\d)|0\d{2,3}-\d{7,8}")
def _telephone(at: Found) -> str:
    return _apart(digits(at[0]).replace("一", "幺"))


@rule(rf"([¥$€£])?({_NUMBER})([万亿]*) ?(%|°C?|[a-z]{{1,2}}(?![a-z]))?", first=r"[\d¥$€£]")
def _amount(at: Found) -> str:
    currency, written, scale, unit = at.match.groups()
    following = scale or _UNITS.get(unit) or at.after[:1]
    if len(written) == 4 and written.isdigit() and re.match(r"年|[-~–至到]\d{4}年", at.after):
        spoken = digits(written)
    elif written == "2" and (unit in _UNITS or (following and following in _MEASURE_WORDS)):
        spoken = "二" if at.before.endswith("第") else "两"
    else:
        spoken = number(written.lstrip("0") or "0" if following in ("月", "日", "号") else written)
    if unit == "%":
        return _apart(f"百分之{spoken}{scale}")
    name = _UNITS.get(unit) or (unit or "").upper()
    return _apart(spoken + scale + name + _CURRENCIES.get(currency, ""))


@rule(r"[-–~−](?=\d)", first="[-–~−]")
def _dash(at: Found) -> str | None:
    if re.search(r"[\d%]$", at.before):
        return "减" if "=" in at.after else "到"
    return "负" if at[0] in "-−" and not re.search("[A-Za-z]$", at.before) else None


def _say_as(request: SayAs) -> str | None:
    if not re.fullmatch(r"\d[\d -]*", request.text):
        return None
    if request.kind in ("digits", "characters", "telephone"):
        return _apart(digits(request.text))
    if request.kind in ("cardinal", "ordinal") and request.text.isdigit():
        return _apart("第" * (request.kind == "ordinal") + number(request.text))
    return None


def _in_word(char: str) -> bool:
    return is_letter(char) and not re.match(HANZI, char)


MANDARIN = Language(rules_in(globals()), _SIGNS, _say_as, _in_word)
