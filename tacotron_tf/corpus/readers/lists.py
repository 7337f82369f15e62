"""Choosing which of a folder's lists to read, and reading each by its kind."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from tacotron_tf.corpus.entries import Arrays, Entry
from tacotron_tf.corpus.readers.source import FEATURE_SUFFIXES, Source, first_lines, stem, tidy
from tacotron_tf.corpus.readers.tables import HELD_OUT_NAMES, Dialect, read_table
from tacotron_tf.errors import CorpusError

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".list", *_JSON_SUFFIXES)
_NORMALIZED_KEYS = ("normalized_text", "text_normalized")
_LIKELY_NAME = re.compile(r"(?i)(?:metadata|transcript).*|.*\.[ctp]sv")

# These are for lists of arrays.
_FIRST_CELL = re.compile(r'\s*("?)[^|]*?\.(?:npy|pt)\1 *([|\t;,])', re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d*)?(e\+?\d+)?", re.IGNORECASE)
_STATISTICS = "pitch_char_stats__*.json"


def find_lists(source: Source) -> list[Path]:
    """The files at the top of a corpus that name its audio."""
    if source.path.is_file():
        return [source.path]
    return [path for path in _text_files(source) if _is_list(source, path)]


def find_likely_lists(source: Source) -> list[Path]:
    """Files that are lists by their names, though they do not name the audio in full."""
    return [path for path in _text_files(source) if _LIKELY_NAME.fullmatch(path.name)]


def read_lists(source: Source) -> list[Entry]:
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
    entries = read_list(source, main[0])
    if not held:
        return entries
    source.forms[-1] += f"; {held[0].name} is held out"
    return with_validation(entries, read_list(source, held[0]))


def read_list(source: Source, path: Path) -> list[Entry]:
    if path.suffix.lower() in _JSON_SUFFIXES or source.options.layout == "nemo":
        return list(_read_json_lines(source, path))
    if _lists_arrays(source, path):
        return list(_read_array_list(source, path))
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


def _is_list(source: Source, path: Path) -> bool:
    """Many of a list's first lines name a file, which tells it from a README."""
    if source.finder.find(path.stem, path.parent):  # That is one recording's text.
        return False
    if path.name.lower() == "metadata.csv":
        return True
    lines = first_lines(path)
    cells = ([line.split(" ")[0], *re.split(r'[|\t;,"]', line)] for line in lines)
    naming = sum(any(source.finder.find(c.strip(), path.parent) for c in row) for row in cells)
    return naming > len(lines) / 4 or _lists_arrays(source, path)


def _read_json_lines(source: Source, path: Path) -> Iterator[Entry]:
    """NeMo's manifest. `duration` describes the file, and cuts it only beside an `offset`."""
    source.forms.append(f"NeMo JSON lines ({path.name})")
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
            given = {key: str(value) for key, value in record.items() if value is not None}
            speaker, label = given.get("speaker", ""), given.get("emotion", "")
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
            yield replace(entry, id=part, span=span, label=label)


def _lists_arrays(source: Source, path: Path) -> bool:
    """Where the arrays are gone but their recordings are there, it lists the recordings."""
    if source.options.layout != "auto":
        return False
    lines = first_lines(path)
    names = [cells[0] for cells in map(_cells, lines) if len(cells) > 1 and _files(cells)]
    return len(names) > len(lines) / 4 and (
        any(_find(source, path, name) for name in names)
        or not any(source.finder.find(name, path.parent) for name in names)
    )


def _read_array_list(source: Source, path: Path) -> Iterator[Entry]:
    """keithito's `train.txt`, its forks' and NVIDIA's name arrays, not recordings."""
    rows = [(n, _cells(line)) for n, line in source.rows(path) if line.lstrip()[0] != "#"]
    shapes = Counter(_shape(cells) for _, cells in rows if _files(cells))
    if not shapes:
        raise CorpusError(f"No row of {path} names an array. Check its --encoding.")
    (files, counted, width), _ = shapes.most_common(1)[0]
    # The one fork whose last column is an emotion names its lists train-pos and train-neg.
    last = "label" if re.search(r"[-_](pos|neg)$", path.stem) else "speaker"
    roles = source.options.columns or (*["skip"] * (files + counted), "text", last)[:width]
    pitch = _pitch_statistics(source, required=files == 3 and not counted)
    source.forms.append(f"a list ({path.name}) of {'keithito' if counted else 'NVIDIA'}'s arrays")

    for number, cells in rows:
        names, value = _files(cells), dict(zip(roles, cells, strict=False))
        if len(names) != files or len(cells) != len(roles):
            reason = f"Expected {len(roles)} columns, of which {files} name arrays."
            source.bad_row(path, number, "".join(cells[:1]), reason)
            continue
        paths = [_find(source, path, name) for name in names]
        if not all(paths):
            reason = (
                f"{names[paths.index('')][:200]} is missing: it is not under {source.root}. "
                "If the list's paths start elsewhere, name that folder with --corpus_root."
            )
            source.findings.skip_line(path, number, stem(names[0])[:200], "missing", reason)
            continue
        text, speaker, label = (tidy(value.get(role, "")) for role in ("text", "speaker", "label"))
        if speaker and counted:  # These forks number each corpus's speakers from the start.
            speaker = f"{path.parent.name}-{speaker}"
        arrays = Arrays("keithito" if counted else "nvidia", tuple(paths), pitch)
        audio = paths[0]
        yield Entry(stem(audio), audio, text, str(path), number, speaker, label, arrays=arrays)


def _cells(line: str) -> list[str]:
    """The scripts write pipes. A list that has been through a spreadsheet may have anything."""
    quote, separator = match.groups() if (match := _FIRST_CELL.match(line)) else ("", "|")
    return Dialect(separator, quoted=bool(quote) or separator != "|").split(line)


def _files(cells: list[str]) -> list[str]:
    return list(takewhile(lambda cell: cell.lower().endswith(FEATURE_SUFFIXES), cells))


def _shape(cells: list[str]) -> tuple[int, bool, int]:
    """How many arrays a row names, whether a count of frames follows them, and all its cells."""
    files = len(_files(cells))
    return files, len(cells) > files and bool(_NUMBER.fullmatch(cells[files])), len(cells)


def _find(source: Source, listed_in: Path, name: str) -> str:
    """The file's path, or "" if there is none."""
    folders = source.finder.root, listed_in.parent, listed_in.parent.parent
    paths = (str(folder / name.replace("\\", "/")) for folder in folders)
    return next(filter(os.path.isfile, paths), "")  # Unlike `Path`'s, it takes any name.


def _pitch_statistics(source: Source, required: bool) -> tuple[float, float] | None:
    path = source.options.pitch_statistics
    if path is None:
        if not required:
            return None
        found = sorted(source.finder.root.glob(_STATISTICS))
        found = [each for each in found if "train" in each.name] or found
        if len(found) != 1:
            raise CorpusError(
                "The list's pitch is standardised. Name the JSON file of its mean and deviation "
                f"({_STATISTICS}) with --pitch_statistics."
            )
        (path,) = found
    try:
        record = json.loads(path.read_bytes())
        mean, deviation = float(record["mean"]), float(record["std"])
        if 0 < mean < math.inf and 0 < deviation < math.inf:
            return mean, deviation
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass
    raise CorpusError(f'{path} holds no pitch statistics. Write {{"mean": 218.1, "std": 67.2}}.')
