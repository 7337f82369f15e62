"""Deciding what each column of a list holds: from its header, or else from its values."""

import itertools
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from statistics import correlation, mean, median

from tacotron_tf.corpus.readers.source import FEATURE_SUFFIXES, Source, seconds_of
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.language import words

# Header names by role, the most telling first, with everything but letters left out.
_NAMES = {
    "audio": "audiofilepath audiofile audiopath audiofilename wavfilename wavfile wavpath filepath "
    "filename path file audio wav clip clipid recording fileid uttid utteranceid id name",
    "normalized": "normalizedtext normalisedtext normalizedtranscription normalisedtranscription "
    "normalizedtranscript textnormalized normalized normalised",
    "text": "text transcript transcription sentence rawtext originaltext raw prompt utterance "
    "script words line",
    "speaker": "speaker speakername speakerid clientid spk spkid voice reader narrator",
    "label": "emotion style label",
    "split": "split",
}
_KNOWN = {name for names in _NAMES.values() for name in names.split()}
_MEASURE = re.compile(
    r"\d+[.,]\d+|\d+(?:[.,]\d+)? ?(?:s|ms|secs?|seconds?)|\d+(?::\d\d)+(?:[.,]\d+)?"
    r"|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}"
)

Column = Sequence[str]

log = logging.getLogger(__name__)

_REMARKS = words("""
    ok okay good great best fine fair poor bad clean clear unclear noise noisy hiss hum echo click
    pop breath cough laugh quiet loud fast slow long short clipped clipping cut mumbled stumble
    take retake redo again keep skip check checked unchecked verified approved rejected reviewed
    edited fixed final done todo pass fail yes no true false none too""")
_ROWS_COMPARED = 60


def is_header(cells: Sequence[str]) -> bool:
    """Not so a row like `audio_000|Words.`, whose file may only be missing."""
    known = len(_KNOWN.intersection(_letters(cell) for cell in cells if not re.search(r"\d", cell)))
    return known > 1 or (known == 1 and len(cells) == 2 and are_labels(cells))


def are_labels(cells: Sequence[str]) -> bool:
    """Whether the cells could name columns: the first is no id, and none is a sentence."""
    is_data = any(len(cell.split()) > 4 or re.search(r"^\d|\w{4}[.?!]$", cell) for cell in cells)
    return not (is_data or re.search(r"\d", cells[0]))


def from_header(header: Sequence[str], audio: int | None) -> tuple[str, ...] | None:
    """`audio` is the column whose values name files, if any does. None if no text is named."""
    names = [_letters(cell) for cell in header]
    roles = ["audio" if index == audio else "skip" for index in range(len(header))]
    for role, known in _NAMES.items():
        free = [i for name in known.split() for i, own in enumerate(names) if own == name]
        free = [index for index in free if roles[index] == "skip"]
        if free and role not in roles:
            roles[free[0]] = role
    return tuple(roles) if "audio" in roles and {"text", "normalized"} & set(roles) else None


def contradicts(header: Sequence[str], roles: Sequence[str]) -> bool:
    """Whether a column that is headed as the speaker's was taken for the text."""
    texts = (cell for cell, role in zip(header, roles, strict=False) if role == "text")
    return any(_letters(cell) in _NAMES["speaker"].split() for cell in texts)


def from_values(columns: Sequence[Column], audio: int) -> tuple[str, ...] | None:
    """None where the values allow more than one reading."""
    rest = [i for i, column in enumerate(columns) if i != audio and not _is_bookkeeping(column)]

    def is_one_text(indices: list[int]) -> bool:
        """Perhaps both as it is written and as it is said."""
        some = [columns[index] for index in indices]
        return len(some) == 1 or (len(some) == 2 and mean(map(text_similarity, *some)) > 0.5)

    speakers = [] if is_one_text(rest) else [i for i in rest if _is_speakers(columns[i])]
    texts = [index for index in rest if index not in speakers]
    if len(speakers) > 1 or (rest and not is_one_text(texts)):
        return None
    roles = dict(zip(texts, ("text", "normalized"), strict=False))
    roles |= {audio: "audio"} | dict.fromkeys(speakers, "speaker")
    return tuple(roles.get(index, "skip") for index in range(len(columns)))


def text_similarity(raw: str, normalized: str) -> float:
    """From 0 to 1: how well one text could be the other with its numbers spelt out."""
    if not normalized:
        return 1.0
    written, spoken = _letters(raw)[:300], _letters(normalized)[:600]
    if not written:  # "1984" may well be "nineteen eighty-four", but a speaker's number is not.
        return 0.5
    matcher = SequenceMatcher(None, written, spoken, autojunk=False)
    if not re.search(r"\d", raw) or " " not in raw:
        return matcher.ratio()
    return sum(block.size for block in matcher.get_matching_blocks()) / len(written)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def _all(column: Column, test: Callable[[str], object]) -> bool:
    return all(test(cell) for cell in column if cell)


def _is_bookkeeping(column: Column) -> bool:
    """Empty cells, lengths, dates, or the paths of another toolkit's features."""
    if _all(column, lambda cell: cell.endswith(FEATURE_SUFFIXES) or _MEASURE.fullmatch(cell)):
        return True
    # A spreadsheet writes 3.0 as 3. Whole numbers alone may be speakers.
    is_mixed = _all(column, lambda cell: cell.isdecimal() or _MEASURE.fullmatch(cell))
    return is_mixed and sum(bool(_MEASURE.fullmatch(cell)) for cell in column) > len(column) / 4


def _is_speakers(column: Column) -> bool:
    distinct = len(set(column))
    if distinct <= max(1, len(column) / 2):
        return _all(column, lambda cell: len(cell.split()) <= 3 and cell[-1] not in ".?!。")
    single_words = _all(column, lambda cell: re.fullmatch(r"[\w-]{1,40}", cell, re.ASCII))
    return single_words and (distinct < len(column) or distinct < 10)


def without_false_speakers(
    roles: tuple[str, ...], columns: Sequence[Column], source: Source, path: Path
) -> tuple[str, ...]:
    """For roles that were told from the values. Lengths are skipped, and remarks refused."""
    if "speaker" not in roles:
        return roles
    by_role = dict(zip(roles, columns, strict=True))
    column, where = by_role["speaker"], f"Column {roles.index('speaker') + 1} of {path}"
    skipping = tuple("skip" if role == "speaker" else role for role in roles)
    if _are_remarks(column):
        examples = ", ".join(map(repr, list(dict.fromkeys(column))[:3]))
        raise CorpusError(
            f"{where} looks like remarks, not speakers: {examples}.\n"
            f"Say which with --columns {','.join(skipping)} or --columns {','.join(roles)}."
        )
    files = (source.finder.find(name, path.parent) for name in by_role["audio"])
    seconds = (seconds_of(found[0]) if found else 0.0 for found in files)
    characters = map(len, by_role["text"])
    word_counts = (len(text.split()) for text in by_role["text"])
    if any(_follows(column, lengths) for lengths in (characters, word_counts, seconds)):
        remedy = f"If it names speakers, give --columns {','.join(roles)}."
        log.warning("%s holds the clips' lengths, so it is skipped. %s", where, remedy)
        return skipping
    return roles


def _are_remarks(column: Column) -> bool:
    """By their words; or because they are phrases of every length, which names are not."""
    kinds = set(filter(None, column))
    known = sum(not _REMARKS.isdisjoint(re.split(r"[\s,\d]+", kind.lower())) for kind in kinds)
    phrases = [kind for kind in kinds if re.fullmatch(r"[A-Za-z']+(?:,? [a-z']{2,})+", kind)]
    are_varied = len({len(kind.split()) for kind in kinds}) > 1
    return known >= len(kinds) / 2 > 0 or (are_varied and len(phrases) > max(len(kinds) / 3, 1))


def _follows(column: Column, lengths: Iterable[float]) -> bool:
    """Whether the column's numbers are in proportion to `lengths`."""
    if not all(re.fullmatch(r"[0-9]{1,12}", cell) for cell in column):
        return False
    numbers = [int(cell) for cell in column[:_ROWS_COMPARED]]
    is_numbering = sorted(numbers) == list(range(1, len(numbers) + 1))
    if len(set(numbers)) < 3 or is_numbering:
        return False
    measured = list(itertools.islice(lengths, len(numbers)))
    if len(set(measured)) < 2 or not all(measured):
        return False
    ratios = [number / length for number, length in zip(numbers, measured, strict=True)]
    usual = median(ratios)
    near = sum(abs(ratio - usual) <= 0.35 * usual for ratio in ratios)
    return near >= 0.8 * len(ratios) and correlation(numbers, measured) > 0.7
