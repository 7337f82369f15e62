"""Lengths and remarks repeat down a column as speakers do, and must not be taken for them."""

import contextlib
import itertools
import logging
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from tacotron_tf.audio.files import open_audio
from tacotron_tf.corpus.layouts.columns import Column
from tacotron_tf.corpus.layouts.source import Source
from tacotron_tf.errors import AudioError, CorpusError
from tacotron_tf.text.language import words

log = logging.getLogger(__name__)

_REMARKS = words("""
    ok okay good great best fine fair poor bad clean clear unclear noise noisy hiss hum echo click
    pop breath cough laugh quiet loud fast slow long short clipped clipping cut mumbled stumble
    take retake redo again keep skip check checked unchecked verified approved rejected reviewed
    edited fixed final done todo pass fail yes no true false none too""")
_ROWS_COMPARED = 60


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
    seconds = (_seconds(source, name, path.parent) for name in by_role["audio"])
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
    usual = statistics.median(ratios)
    near = sum(abs(ratio - usual) <= 0.35 * usual for ratio in ratios)
    return near >= 0.8 * len(ratios) and statistics.correlation(numbers, measured) > 0.7


def _seconds(source: Source, name: str, base: Path) -> float:
    with contextlib.suppress(AudioError):
        for path in source.finder.find(name, base):
            with open_audio(Path(path)) as audio:
                return audio.seconds
    return 0.0
