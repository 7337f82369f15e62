"""What only English writes so: "March 3", "the 1990s", "401(k)", "25 W 3rd Ave", "sooo"."""

import re
from itertools import product

from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.language import BROKEN_OFF, joined, rule
from tacotron_tf.text.normalization.codes import in_groups
from tacotron_tf.text.normalization.locale import Context, Locale, spell
from tacotron_tf.text.normalization.number_words import roman_value

_NO_NOUN = " *[\ufffc—–\\]]| +[-(]"
_MOST_RUNS = 4  # Of one letter, in a drawn-out word.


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


@rule(r"[Aa](?:'s{end}|(?!{letter}|'))", first=r"[Aa](?![A-Za-z])")
def letter_a(at: Context, say: Locale) -> str | None:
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


RULES = (
    *(_day_after_its_month, _plural_number, _section_of_a_law, _in_sport, _toll_free, _height),
    *(_compass_point, _optional_plural, _drawn_out, _stutter),
)
