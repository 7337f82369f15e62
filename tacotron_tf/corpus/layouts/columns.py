"""Deciding what each column of a list holds: from its header, or else from its values."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from statistics import mean

from tacotron_tf.corpus.layouts.finder import FEATURE_SUFFIXES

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


def is_heading(cell: str) -> bool:
    return _letters(cell) in _KNOWN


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
    roles = ["audio" if index == audio else "skip" for index in range(len(columns))]
    rest = [i for i, column in enumerate(columns) if i != audio and not _is_bookkeeping(column)]
    if len(rest) == 2 and mean(map(text_similarity, *(columns[index] for index in rest))) > 0.5:
        labels, texts = [], rest
    else:
        labels = [index for index in rest if len(rest) > 1 and _is_speakers(columns[index])]
        texts = [index for index in rest if index not in labels]
    if len(labels) > 1 or len(texts) > 2 or (rest and not texts):
        return None
    if len(texts) == 2 and mean(map(text_similarity, *(columns[index] for index in texts))) <= 0.5:
        return None
    for indices, names in ((labels, ["speaker"]), (texts, ["text", "normalized"])):
        for index, name in zip(indices, names, strict=False):
            roles[index] = name
    return tuple(roles)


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
