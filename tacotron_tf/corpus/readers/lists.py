"""Choosing which of a folder's lists to read, and joining a validation list to them."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path

from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.readers.array_lists import lists_arrays, read_array_list
from tacotron_tf.corpus.readers.finder import stem
from tacotron_tf.corpus.readers.source import Listing, Source, first_lines
from tacotron_tf.corpus.readers.tables import HELD_OUT_NAMES, read_table
from tacotron_tf.errors import CorpusError

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".list", *_JSON_SUFFIXES)
_NORMALIZED_KEYS = ("normalized_text", "text_normalized")
_LIKELY_NAME = re.compile(r"(?i)(?:metadata|transcript).*|.*\.[ctp]sv")


def find_lists(source: Source) -> list[Path]:
    """The files at the top of a corpus that name its audio."""
    if source.path.is_file():
        return [source.path]
    return [
        path
        for path in _text_files(source)
        if not source.finder.find(path.stem, path.parent)  # That is one recording's text.
        and (
            path.name.lower() == "metadata.csv"
            or _mentions_audio(source, path)
            or lists_arrays(source, path)
        )
    ]


def find_likely_lists(source: Source) -> list[Path]:
    """Files that are lists by their names, though they do not name the audio in full."""
    return [path for path in _text_files(source) if _LIKELY_NAME.fullmatch(path.name)]


def read_lists(source: Source) -> Listing:
    """The corpus's main list, with its validation list if it has one."""
    paths = find_lists(source) or find_likely_lists(source)
    held = [path for path in paths if is_validation(path) and len(paths) > 1]
    main = [path for path in paths if path not in held]
    main = (
        [path for path in main if path.name.lower() == "metadata.csv"]
        or [path for path in main if path.stem.lower() == "metadata"]
        or [path for path in main if "train" in _words(path)]
        or main
    )
    if not paths:
        raise CorpusError(f"{source.path} has no list of clips. Give the list itself as --input.")
    if len(main) != 1 or len(held) > 1:
        raise CorpusError(
            f"{source.path} has several lists: {', '.join(path.name for path in paths[:6])}. "
            "Give the one you mean as --input, and any held-out one as --validation."
        )
    listing = read_list(source, main[0])
    if not held:
        return listing
    entries = with_validation(listing.entries, read_list(source, held[0]).entries)
    return Listing(entries, f"{listing.how}; {held[0].name} is held out")


def read_list(source: Source, path: Path) -> Listing:
    if path.suffix.lower() in _JSON_SUFFIXES or source.options.layout == "nemo":
        return _read_json_lines(source, path)
    if lists_arrays(source, path):
        return read_array_list(source, path)
    return read_table(source, path, quoted=True if source.options.layout == "csv" else None)


def is_validation(path: Path) -> bool:
    return not HELD_OUT_NAMES.isdisjoint(_words(path))


def with_validation(entries: list[Entry], listed: list[Entry]) -> list[Entry]:
    """Marks the listed clips as held out, and adds those that `entries` lacks."""
    files = {entry.audio for entry in listed if entry.text is None}
    places = {(entry.audio, entry.span) for entry in listed}
    known = {(entry.audio, entry.span) for entry in entries}
    known |= {(entry.audio, None) for entry in entries if entry.audio in files}
    marked = [
        replace(entry, held_out=entry.audio in files or (entry.audio, entry.span) in places)
        for entry in entries
    ]
    return marked + [replace(e, held_out=True) for e in listed if (e.audio, e.span) not in known]


def _text_files(source: Source) -> list[Path]:
    folders = (source.root, source.root / "filelists", source.root / "manifests")
    paths = (Path(path) for path in source.files if path.lower().endswith(_SUFFIXES))
    return [path for path in paths if path.parent in folders]


def _words(path: Path) -> list[str]:
    return re.findall("[a-z]+", path.stem.lower())


def _mentions_audio(source: Source, path: Path) -> bool:
    """Whether most of the first lines name an audio file, which tells a list from a README."""
    lines = first_lines(path)
    cells = ([line.split(" ")[0], *re.split(r'[|\t;,"]', line)] for line in lines)
    naming = sum(any(source.finder.find(c.strip(), path.parent) for c in row) for row in cells)
    return naming > len(lines) / 4


def _read_json_lines(source: Source, path: Path) -> Listing:
    """NeMo's manifest. `duration` describes the file, and cuts it only beside an `offset`."""
    entries = []
    for number, line in source.rows(path):
        try:
            record = json.loads(line)
            name = record["audio_filepath"]
            text = next(filter(None, map(record.get, _NORMALIZED_KEYS)), record.get("text"))
            span = None
            if record.get("offset") is not None:
                span = float(record["offset"]), float(record["duration"])
            if not (isinstance(name, str) and isinstance(text, str | None)):
                raise TypeError
            if span and not (0 <= span[0] < math.inf and 0 < span[1] < math.inf):
                raise ValueError
            speaker = "" if record.get("speaker") is None else str(record["speaker"])
            label = str(record.get("emotion", ""))
            f"{name}{text}{speaker}{label}".encode()  # JSON can spell half a character.
        except (ValueError, KeyError, TypeError, RecursionError):
            reason = (
                'Expected one JSON object a line, with "audio_filepath" and "text"; '
                'an "offset" needs a "duration", both in seconds.'
            )
            source.bad_row(path, number, f"line {number}", reason)
            continue
        for entry in source.entry(path, number, name, text, speaker):
            part = f"{stem(entry.audio)}@{span[0]:g}" if span and span[0] else entry.id
            entries.append(replace(entry, id=part, span=span, label=label))
    return Listing(entries, f"NeMo JSON lines ({path.name})")
