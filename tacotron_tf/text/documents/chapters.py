"""Which headings start chapters, and which lines are headings where nothing marks them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from tacotron_tf.errors import SettingsError
from tacotron_tf.text.normalization.number_words import roman_value

LONGEST_TITLE = 200

_PARTS = "Part|Book|Volume|Teil|Buch|Band|Deel|Boek|Partie|Livre|Parte|Libro"
_CHAPTERS = "Chapter|Canto|Stave|Letter|Act|Kapitel|Hoofdstuk|Chapitre|Capítulo|Capitolo"
_ALONE = (
    "Prologue|Epilogue|Preface|Foreword|Afterword|Prolog|Epilog|Vorwort|Nachwort|Proloog|Epiloog|"
    "Voorwoord|Nawoord|Prólogo|Epílogo|Prefacio"
)
_ORDINAL = (
    r"(?i:\d+\.|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|"
    r"(?:ers|zwei|drit|vier|fünf|sechs|sieben|sieb|ach|neun|zehn|elf|zwölf|\w+zehn|\w+[zß]igs|letz)"
    r"te[sr]|(?:eerst|tweed|derd|vierd|vijfd|zesd|zevend|achtst|negend|elfd|twaalfd|\w*tiend"
    r"|\w+tigst)e)"
)


def _numbered(names: str) -> str:
    """As in "Chapter IV", "CHAPTER ONE", "Capítulo primero" and "Erstes Kapitel"."""
    number = r"(?:\d+|[IVXLC]+|[A-ZÀ-Ý][\w-]+|\w+(?=[^\S\n]*(?:\n[^\S\n]*\n|\Z)))"
    ordinal_first = rf"(?=[A-Z\d]){_ORDINAL} (?i:{names})(?![ ,]*\w)"
    return rf"(?:{names}|{names.upper()}) {number}\b(?! [a-z])|{ordinal_first}"


# Patterns stay strings until they are used, since compiling these would slow every start.
_PART = rf"{_numbered(_PARTS)}|第\w{{1,6}}[部卷]"
_CHAPTER = rf"{_numbered(_CHAPTERS)}|第\w{{1,6}}[章回]"
# "II. The Fog" and "II", but not "I went home".
NUMERAL = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?=[.:)]| ?[—–]| - |\s*\Z|\n)"
_TITLE = (
    rf"(?:{_PART}|{_CHAPTER}|(?:{_ALONE}|{_ALONE.upper()})\b)[^\n]{{0,80}}(?:\n[^\n]{{1,99}})?"
    rf"|{NUMERAL}[.:)]?(?:\s+(?:[^\W\d_]{{2}}|A )[^\n.]{{0,60}}\.?)?|\d{{1,3}}\.?"
)
_SHORT_PARAGRAPH = (
    r"(?:\A|\n[^\S\n]*\n)[^\S\n]*+(\S[^\n]{0,100}(?:\n[^\S\n]*+\S[^\n]{0,80})?)(?=\n[^\S\n]*\n)"
)


class Chapter(NamedTuple):
    title: str
    start: int  # In the source.


class Heading(NamedTuple):
    title: str
    start: int
    level: int = 1
    has_text: bool = True  # Before the next heading.


def check_numbers(numbers: Collection[int], count: int) -> None:
    if beyond := [number for number in numbers if not 1 <= number <= count]:
        raise SettingsError(
            f"There is no chapter {min(beyond)}: the text has {count}. "
            "`tacotron-tf text --list_chapters` shows them."
        )


def is_title(paragraph: str) -> bool:
    """Whether a paragraph looks like a chapter's heading."""
    return len(paragraph) < LONGEST_TITLE and bool(re.fullmatch(_TITLE, paragraph.strip()))


def plain_chapters(text: str) -> tuple[Chapter, ...]:
    found = (each for each in re.finditer(_SHORT_PARAGRAPH, text) if is_title(each[1]))
    return counted([Chapter(" ".join(each[1].split()), each.start(1)) for each in found])


def counted(titles: Sequence[Chapter]) -> tuple[Chapter, ...]:
    """Those that start chapters. Within chapters that are called so, bare numbers do not."""
    named = tuple(each for each in titles if number_of(each.title) is None)
    is_enough = sum(bool(re.match(_CHAPTER, each.title)) for each in named) > 1
    return named if is_enough else in_sequence(titles)


def in_sequence(titles: Sequence[Chapter]) -> tuple[Chapter, ...]:
    """Less any bare number that counts nothing, such as the initial in "C. Smith"."""
    numbers = [number_of(each.title) for each in titles]
    present = set(numbers)
    return tuple(
        title
        for title, number in zip(titles, numbers, strict=True)
        if number is None
        # Page numbers count too, but seldom from 1.
        or ({number - 1, number + 1} & present and (1 in present or title.title[0].isalpha()))
    )


def number_of(title: str) -> int | None:
    """The value of the Roman numeral that a title starts with, or of the number that it is."""
    if found := re.match(NUMERAL, title):
        return roman_value(found[0])
    return int(title.rstrip(".")) if re.fullmatch(r"\d{1,3}\.?", title) else None


def chapters_at(headings: Sequence[Heading]) -> list[Chapter]:
    """At the highest level that recurs, or at the next one if that level holds a book's parts."""
    counts = Counter(each.level for each in headings)
    top, *lower = sorted(level for level in counts if counts[level] > 1) or [max(counts, default=1)]
    deepest = top
    if lower:
        upper, below = ([each for each in headings if each.level == n] for n in (top, lower[0]))
        are_parts = sum(bool(re.match(_PART, each.title)) for each in upper) > 1
        are_chapters = sum(bool(re.match(_CHAPTER, each.title)) for each in below) > 1
        are_bare = not any(each.has_text or re.match(_CHAPTER, each.title) for each in upper)
        if are_parts or are_chapters or (are_bare and len(below) > len(upper)):
            deepest = lower[0]
    chapters: list[Chapter] = []
    part_start = None  # A part's bare heading is heard at the start of its first chapter.
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        start = heading.start if part_start is None else part_start
        if following and heading.level == top < following.level == deepest and not heading.has_text:
            part_start = start
        elif heading.level <= deepest:
            chapters.append(Chapter(heading.title, start))
            part_start = None
    return chapters
