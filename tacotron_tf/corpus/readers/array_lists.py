"""Lists that name arrays, not recordings: keithito's `train.txt`, its forks', and NVIDIA's."""

import json
import math
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path

from tacotron_tf.corpus.entries import Arrays, Entry
from tacotron_tf.corpus.readers.cells import Dialect
from tacotron_tf.corpus.readers.finder import FEATURE_SUFFIXES, stem
from tacotron_tf.corpus.readers.source import Listing, Source, first_lines, tidy
from tacotron_tf.errors import CorpusError

_FIRST_CELL = re.compile(r'\s*("?)[^|]*?\.(?:npy|pt)\1 *([|\t;,])', re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d*)?(e\+?\d+)?", re.IGNORECASE)
_STATISTICS = "pitch_char_stats__*.json"


def lists_arrays(source: Source, path: Path) -> bool:
    """Where the arrays are gone but their recordings are there, it lists the recordings."""
    if source.options.layout != "auto":
        return False
    lines = first_lines(path)
    names = [cells[0] for cells in map(_cells, lines) if len(cells) > 1 and _files(cells)]
    return len(names) > len(lines) / 4 and (
        any(_find(source, path, name) for name in names)
        or not any(source.finder.find(name, path.parent) for name in names)
    )


def read_array_list(source: Source, path: Path) -> Listing:
    rows = [(n, _cells(line)) for n, line in source.rows(path) if line.lstrip()[0] != "#"]
    shapes = Counter(_shape(cells) for _, cells in rows if _files(cells))
    if not shapes:
        raise CorpusError(f"No row of {path} names an array. Check its --encoding.")
    (files, counted, width), _ = shapes.most_common(1)[0]
    # The one fork whose last column is an emotion names its lists train-pos and train-neg.
    last = "label" if re.search(r"[-_](pos|neg)$", path.stem) else "speaker"
    roles = source.options.columns or (*["skip"] * (files + counted), "text", last)[:width]
    pitch = _pitch_statistics(source, required=files == 3 and not counted)

    entries = []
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
        name = stem(paths[0])
        entries.append(
            Entry(name, paths[0], text, str(path), number, speaker, label, arrays=arrays)
        )
    return Listing(
        entries, f"a list ({path.name}) of {'keithito' if counted else 'NVIDIA'}'s arrays"
    )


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
    name = name.replace("\\", "/")
    for folder in (source.finder.root, listed_in.parent, listed_in.parent.parent):
        try:
            if (folder / name).is_file():
                return str(folder / name)
        except OSError:  # Such as a name that is too long.
            break
    return ""


def _pitch_statistics(source: Source, required: bool) -> tuple[float, float] | None:
    path = source.options.pitch_statistics
    if path is None and required:
        found = sorted(source.finder.root.glob(_STATISTICS))
        found = [each for each in found if "train" in each.name] or found
        if len(found) != 1:
            raise CorpusError(
                "The list's pitch is standardised. Name the JSON file of its mean and deviation "
                f"({_STATISTICS}) with --pitch_statistics."
            )
        (path,) = found
    if path is None:
        return None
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
