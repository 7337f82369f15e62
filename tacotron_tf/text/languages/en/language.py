"""English: its number words, its grammar for the shared rules, and what only it writes so."""

import dataclasses
import re
import unicodedata
from functools import cache
from itertools import product

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.english.dictionary import word_class
from tacotron_tf.text.g2p.english.pronouncer import letter_name
from tacotron_tf.text.language import BROKEN_OFF, Language, joined, rule, rules_in, table
from tacotron_tf.text.normalization.codes import in_groups
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale, spell
from tacotron_tf.text.normalization.number_words import NumberWords, roman_value
from tacotron_tf.text.normalization.rules import language_of

_MONTH_FIRST_REGIONS = ("", "us", "ca", "ph")

_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ("", "thousand", "million", "billion", "trillion", "quadrillion")

_ORDINALS = table("""
    one first, two second, three third, five fifth, eight eighth, nine ninth, twelve twelfth""")

_ONSET = "(?:[BCFGP][LR]|[DT]R|S[CKLMNPTW]|[CSTPW]H|S[CPT]R|TW|QU|[^AEIOU])"
_CODA = "(?:[LNRS][CDKPT]|[CST]H|CK|NG|MP|[CFP]T|R[MN]|LL|FF|[^AEIOUHJQ])?S?"
_SAYABLE = rf"{_ONSET}?[AEIOUY]{{1,2}}(?:[LMNRS]?{_ONSET}[AEIOUY]{{1,2}})*{_CODA}"
_SIZE = r"[\d.,/]+(?: ?[\w\"']{0,2} ?[x×-] ?[\d.,]+){0,2} ?"  # "5 ", "20 cm x 30 "
_NOUN = r"(?<!\.){noun_after_a_unit}"

_NO_NOUN = " *[\ufffc—–\\]]| +[-(]"
_MOST_RUNS = 4  # Of one letter, in a drawn-out word.


class _EnglishNumbers(NumberWords):
    """In American style. They are written here because num2words is slow to import."""

    most_digits = 3 * len(_SCALES)

    @property
    def pattern(self) -> str:
        """Thousands may be grouped as in India too: 1,00,000."""
        whole = r"[1-9]\d{0,2}(?:,\d{3})+(?!\d)|[1-9]\d?(?:,\d\d)+,\d{3}(?!\d)|\d+"
        return rf"(?:(?:{whole})(?:\.\d+)?|(?<![\w.])\.\d+)"

    def whole(self, written: str, kind: str = "cardinal") -> str:
        if kind == "year" and re.fullmatch(r"0\d", written):
            return self.digits(written).replace("zero", "oh")
        return super().whole(written, kind)

    def _say(self, value: int, kind: str) -> str:
        if kind == "ordinal":
            *rest, last = self._say(value, "cardinal").split()
            return " ".join([*rest, _ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"])
        if kind == "year" and 1000 < value < 10_000 and value % 1000 >= 10:
            pair = self.whole(f"{value % 100:02}", "year") if value % 100 else "hundred"
            return f"{_below_1000(value // 100)} {pair}"
        groups = reversed(list(enumerate(reversed(f"{value:,}".split(",")))))
        named = (f"{_below_1000(int(group))} {_SCALES[at]}" for at, group in groups if int(group))
        return " ".join(named).strip() or "zero"


NUMBERS = _EnglishNumbers("en", ".")


def _below_1000(value: int) -> str:
    hundreds, rest = divmod(value, 100)
    words = [_ONES[hundreds], "hundred"] if hundreds else []
    if rest >= 20:
        words.append(_TENS[rest // 10])
        rest %= 10
    return " ".join([*words, _ONES[rest]] if rest else words)


class _English(Locale):
    def is_singular(self, at: Context) -> bool:
        """Also as an adjective: "a 5 km run", "the 5-km run"."""
        if super().is_singular(at) or at.follows(rf"-|(?:\ban?|(?<!\w )\bAn?) {_SIZE}"):
            return True
        if at.follows(f"{{determiner}} {_SIZE}") and _noun_follows(at):
            return True
        is_a_size = at[0] in ("mm", "cm", "in", '"') and at.precedes(" {plural}")  # "3 cm chunks"
        if (is_a_size or at.follows(r"[x×] ?\d+ ?")) and at.precedes(_NOUN):
            return True
        return bool(at.precedes(r"\)? {described}"))

    def describes(self, at: Context) -> bool:
        if at.previous.lower() in ("a", "an"):
            return at.following.isalpha() and at.following not in self.words("not_nouns")
        is_cued = at.follows(r"{determiner} (?:{adjective},? )?-?|\b[Aa]n? {adjective},? ")
        is_priced = at.precedes("(?:{noun_after_a_unit})? {priced}")
        return bool(is_priced or (is_cued and _noun_follows(at)))

    def fraction(self, value: Fraction, at: Context | None) -> str:
        name = {"2": "half", "4": "quarter"}.get(value.denominator)
        name = name or NUMBERS.whole(value.denominator, "ordinal").removeprefix("one ")
        if value.numerator != "1":
            part = f"{NUMBERS.whole(value.numerator)} {name.replace('half', 'halve')}s"
        else:
            part = f"{('an' if name[0] == 'e' else 'a') if value.whole else 'one'} {name}"
        return joined(value.whole and f"{NUMBERS.whole(value.whole)} and", part)

    def day(self, number: str, at: Context | None) -> str:
        return NUMBERS.whole(number, "ordinal")

    def date(self, day: str, month: str, at: Context | None, day_first: bool) -> str:
        said = self.day(day, at)
        return f"the {said} of {month}" if day_first else f"{month} {said}"

    def clock(self, hour: str, minute: str, at: Context) -> str:
        said = NUMBERS.whole(str(int(hour)))
        if minute != "00":
            return f"{said} {NUMBERS.whole(minute, 'year')}"
        if at.precedes(r" ?(?:[-–]|to) ?[\d:]+ ?{meridiem}| o'clock| noon"):
            return said
        if int(hour) in (0, 24):
            return "midnight"
        return said + (" o'clock" if int(hour) <= 12 else " hundred")

    def is_word(self, letters: str) -> bool:
        return bool(dictionary.look_up(letters.lower()))

    def is_spelled(self, capitals: str) -> bool:
        if capitals in self.words("not_spelled") or not capitals.isascii():
            return False
        if capitals in self.words("spelled") or re.fullmatch("..|[^AEIOUY]+", capitals):
            return True
        if phonemes := dictionary.look_up(capitals.lower()):
            names = (phoneme for letter in capitals.lower() for phoneme in letter_name(letter))
            return re.sub(r"\d", "", " ".join(phonemes)) == re.sub(r"\d", "", " ".join(names))
        if len(capitals) == 3 or (len(capitals) == 4 and capitals[0] in "AEIOU"):
            return True
        return len(capitals) < 7 and not re.fullmatch(_SAYABLE, capitals)


def _noun_follows(at: Context) -> bool:
    """As in "the $40 deal", unlike "the $40 covers it"."""
    return bool(at.precedes(_NOUN)) and word_class(at.following) not in ("past", "plural or verb")


@cache
def english(region: str = "") -> Language:
    """`region`, such as "gb", settles dates like 3/4/2021."""
    locale = _English("en", NUMBERS)
    locale.day_first = region not in _MONTH_FIRST_REGIONS
    language = language_of(locale, rules_in(globals()))
    return dataclasses.replace(language, in_word=_is_latin, respell=_without_accents)


def _is_latin(char: str) -> bool:
    if char.isascii():
        return char.isalpha()
    is_accent = "\u0300" <= char <= "\u036f"
    return is_accent or (char.isalpha() and unicodedata.name(char, "").startswith("LATIN"))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    from anyascii import anyascii

    return "".join(char for char in anyascii(word) if char.isalpha() or char == "'")


def plural(words: str) -> str:
    return re.sub("y$", "ie", words) + ("es" if words.endswith("x") else "s")


@rule(r"({day}){day_suffix}?(?: ?[-–] ?({day}){day_suffix}?)?{number_end}")
def _day_after_its_month(at: Context, say: Locale) -> str | None:
    if not at.follows(r"[A-Za-z]\.? ") or not at.follows(r"{month}\.? "):
        return None
    is_dated = at.follows(r"{before_a_date} \w+\.? ") or at.precedes(r",?[ -]\d{4}")
    if at.follows(r"{no_month}\.? ") and not is_dated:
        return None  # "They march 3 abreast."
    return " to ".join(say.day(day.lstrip("0"), at) for day in (at[1], at[2]) if day)


@rule(r"(\d{1,3}0|\d\d?)('?)s{end}")
def _plural_number(at: Context, say: Locale) -> str | None:
    """As in "the 1990s" and "two 7s". In "wait 30s" the s is for seconds."""
    is_a_decade = at[1][1:].endswith("0") and (len(at[1]) > 2 or not at.follows("{before_seconds}"))
    if is_a_decade and len(at[1]) == 3 and at.follows("{before_seconds}") and at[1] != "100":
        return None
    if not is_a_decade and (at[2] or not at.follows("{before_a_plural_number}")):
        return None
    said = say.numbers.whole(at[1], "year")
    return plural(said.removeprefix("one ") if at[1] in ("100", "1000") else said)


@rule(
    r"([1-9])(\d\d)(?: ?\(([A-Za-z])\)|(?<=401|403|457|501)-?([kKbBcC]))(?:\(?(\d)\)?)?(s)?(?!\w)"
)
def _section_of_a_law(at: Context, say: Locale) -> str | None:
    """As in "401(k)", "403b" and "501(c)(3)"."""
    if at[4] and at.precedes(" (?:{people}|miles)"):
        return None
    pair = "hundred" if at[2] == "00" else say.numbers.whole(at[2], "year")
    letter = (at[3] or at[4]).upper() + "'s" * bool(at[6] and not at[5])
    return joined(say.numbers.whole(at[1]), pair, letter, say.numbers.whole(at[5]))


@rule(r"(\d\d?)(?:(ers){end}|x(?= {titles_won}))")
def _in_sport(at: Context, say: Locale) -> str:
    """As in "the 49ers" and "a 3x champion"."""
    said = say.numbers.whole(at[1])
    return said.removesuffix("e") + "ers" if at[2] else f"{said} time"


@rule(r"1-8\d\d(?=-[A-Z])", first="1-")
def _toll_free(at: Context, say: Locale) -> str:
    return in_groups(at[0], say)


@rule(r"(\d)['′] ?(\d\d?)(?:\"|″|''|(?![\w']))", first=r"\d['′]")
def _height(at: Context, say: Locale) -> str:
    feet, inches = say.unit("′"), say.unit("″")
    if say.describes(at):
        feet, inches = feet.as_adjective(), inches.as_adjective()
    return joined(say.count(at[1], feet), say.count(at[2], inches))


@rule(r"([NS]\.?[EW]|[NSEW])(?![\w'&/-]|\.\w)\.?", first=r"[NSEW](?![a-z])")
def _compass_point(at: Context, say: Locale) -> str | None:
    """As in "25 W 3rd Ave", "Park Rd NW" and "I-95 S"; but not "a 60 W Osram bulb"."""
    name = "".join(say.table("compass")[letter] for letter in at[1] if letter != ".")
    if at.follows(r"\w {road}\.?,? |\b(?:I-|US-|Route |Highway |Hwy )\d+ ?"):
        return None if at.name_follows and "," in at.before[-2:] else name + at.full_stop()
    if at.follows(r"\d ?(?:km|mi|miles) ") and at.following == "of":
        return name
    if at.follows(r"[^\W_]|\b(?:[Aa]n?|[Ii]n) \d+ "):
        return None
    if at.precedes(r" (?:(?:[A-Z][\w'.]*|\d+{day_suffix}) ){1,4}{road}"):
        is_an_initial = at.follows(r"\b(?!{openers}|Cross|Follow|Visit|Turn|Try)[A-Z][a-z]+ ")
        return None if is_an_initial else name  # "John F. Kennedy Blvd"
    has_a_number = at.follows(r"(?:^|\b(?:at|to|on|is|from) |[,:] )\d+ ")
    is_a_street = has_a_number and at.name_follows and at.precedes(" [A-Z][a-z]")
    return name if is_a_street or at.precedes(r" \d+{day_suffix}") else None


@rule(r"([A-Za-z]{2,})\(((?i:e?s|ies|ren))\)", first="[A-Za-z]{2}")
def _optional_plural(at: Context, say: Locale) -> str:
    """ "file(s)", "party(ies)" and "URL(s)" are read as the plural, unless there is one."""
    word, ending = at[1], "" if at.previous.lower() in ("1", "one") else at[2].lower()
    if word.isupper() and say.is_spelled(word):
        return spell(word) + "'s" * bool(ending)
    return (word.lower().removesuffix("y") if ending == "ies" else word.lower()) + ending


@rule(r"(?i:(?=[a-z]*?([a-z])\1\1)[a-z]+){end}", first="[A-Za-z]{2}")
def _drawn_out(at: Context, say: Locale) -> str | None:
    """No English word has a letter three times in a row."""
    written = at[0]
    is_an_acronym = written in say.words("spelled") or written == written[0].upper() * len(written)
    if is_an_acronym or (roman_value(written.upper()) and written.lower() != "mmm"):
        return None
    pieces = re.findall(r"((.)\2\2+|.)", written.lower())
    choices = [(letter * 2, letter) if letter else (run,) for run, letter in pieces]
    if sum(len(choice) > 1 for choice in choices) > _MOST_RUNS:
        return None
    spellings = ["".join(letters) for letters in product(*choices)]  # The longest first.
    if meant := say.table("drawn_out").get(spellings[0]):
        return meant
    known = [word for word in spellings if len(word) > 1 and dictionary.look_up(word)]
    # The dictionary is full of names, such as "Heey", but those take no endings.
    inflected = (word for word in known if any(dictionary.look_up(word + e) for e in ("ing", "ly")))
    return next(inflected, known[-1] if known else None)


@rule(
    r"(?i:([b-df-hj-np-tv-z]{1,3}|[aeiou])-(?=(?:\1-){0,8}(\1[a-z']+){end}))",
    first="[A-Za-z](?i:[-b-df-hj-np-tv-z])",
)
def _stutter(at: Context, say: Locale) -> str | None:
    start, word = at[1], at[2].lower()
    is_repeated = at.after[len(start)] == "-" or at.before.endswith("-")
    # In mid-sentence, a stutter has a capital only if its word does.
    is_a_letter = start.isupper() and at[2].islower() and at.follows("[a-z] ")
    if not is_repeated and (is_a_letter or word in say.words("named_by_a_letter") or start == "e"):
        return None
    return start.lower() + BROKEN_OFF


@rule(r"[Aa](?:'s{end}|(?!{letter}|'))", first=r"[Aa](?![A-Za-z])", priority=-1)
def _letter_a(at: Context, say: Locale) -> str | None:
    """Of all the letters, only this one is also a word that sounds different."""
    if len(at[0]) > 1 or at.precedes(r"\d|[+,;:)?!/&=]|\.(?!\.)| [+=<>]|$"):
        return at[0].capitalize()
    ends_a_line = not at.after.strip()
    if at[0] == "a":  # A line of wrapped text may end in the article.
        return "A" if ends_a_line and say.label(at.before) else None
    mid_sentence = at.follows(r"\w +|[\d&/-]")
    # No noun follows, as when a line break stands for a full stop.
    stands_alone = at.following.lower() in say.words("openers") or at.precedes(_NO_NOUN)
    is_a_name = say.label(at.before) and not (at.before.isupper() or at.before.istitle())
    names_it = at.precedes(r""" +(?:{after_the_letter_a}|[A-Z]\b)(?!')|-|"(?!\w)""")
    is_named = mid_sentence and (stands_alone or is_a_name or at.following.islower())
    return "A" if ends_a_line or names_it or is_named else None
