"""Lists with a row for each clip: LJ Speech, NVIDIA, Piper, Common Voice and spreadsheets."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest
from pathlib import Path

from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.readers import columns
from tacotron_tf.corpus.readers.cells import IN_PROSE, Dialect, Row, join_cells, unwrap_rows
from tacotron_tf.corpus.readers.columns import without_false_speakers
from tacotron_tf.corpus.readers.finder import NumberFinder
from tacotron_tf.corpus.readers.source import Listing, Source, tidy
from tacotron_tf.errors import CorpusError

MAX_LINE = 20_000
HELD_OUT_NAMES = {"val", "valid", "validation", "dev", "eval"}

_SEPARATORS = {"|": "pipes", "\t": "tabs", ";": "semicolons", ",": "commas", " ": "a space"}
_SAMPLE = 400  # Rows that decide how the file is read.


def read_table(source: Source, path: Path, quoted: bool | None = None) -> Listing:
    """Unless `quoted` says, quotation marks are text between pipes and wrap cells elsewhere."""
    rows = []
    for number, line in source.rows(path):
        if len(line) > MAX_LINE:
            reason = f"The line is too long: {len(line)} characters, over {MAX_LINE}."
            source.bad_row(path, number, re.split(r"[|\t;, ]", line, maxsplit=1)[0], reason)
        else:
            rows.append((number, line))
    table, unwrapped = _open_table(source, path, rows, quoted)
    if not any(table.names_audio(line) for _, line in unwrapped):
        by_number = source.with_finder(NumberFinder(source.root, source.finder.files))
        numbered, numbered_rows = _open_table(by_number, path, rows, quoted)
        if numbered.numbers_the_files(numbered_rows):
            table, unwrapped = numbered, numbered_rows
    rows = list(join_cells(unwrapped, table.dialect, table.is_audio))
    header, rows = table.take_header(rows)
    if not rows:
        return Listing([], f"a list ({path.name}) without rows")
    roles = source.options.columns or table.decide_roles(header, rows)
    entries = [entry for row in rows for entry in table.read_row(row, roles)]

    first = zip(roles, table.cells(rows[0][1], roles), strict=False)
    shown = ", ".join(f"{role}={_brief(cell)!r}" for role, cell in first if role != "skip")
    parted = _SEPARATORS.get(table.dialect.separator, repr(table.dialect.separator))
    return Listing(entries, f"a list ({path.name}) parted by {parted}; line {rows[0][0]}: {shown}")


def _open_table(
    source: Source, path: Path, rows: list[Row], quoted: bool | None
) -> tuple["_Table", list[Row]]:
    """The table, and its rows without the quotation marks that a spreadsheet put round them."""
    rows = list(unwrap_rows(rows, lambda cell: bool(source.finder.find(cell, path.parent))))
    return _Table(source, path, _choose_dialect(source, path, rows, quoted)), rows


def _brief(cell: str) -> str:
    return cell if len(cell) <= 40 else cell[:37] + "..."


def _sample(rows: list[Row]) -> list[Row]:
    return rows[:: 1 + len(rows) // _SAMPLE]


def _choose_dialect(source: Source, path: Path, rows: list[Row], quoted: bool | None) -> Dialect:
    """The separator that parts the most audio files' names from the rest of their rows."""
    lines = [line for _, line in _sample(rows)]
    ids_quoted = sum(bool(re.match(r'"[^"|]*"\|', line)) for line in lines) > len(lines) / 2

    def dialect(separator: str) -> Dialect:
        return Dialect(separator, (separator != "|" or ids_quoted) if quoted is None else quoted)

    def merit(candidate: Dialect) -> tuple[int, bool]:
        table = _Table(source, path, candidate)
        named = sum(map(table.names_audio, lines))
        common = sum(candidate.separator in line for line in lines) > len(lines) / 2
        # A space also parts the name from "| text", so it must do far better to be chosen.
        return named // 2 if candidate.separator == " " and named > 1 else named, common

    return max(map(dialect, source.options.separator or _SEPARATORS), key=merit)


@dataclass(frozen=True)
class _Table:
    source: Source
    path: Path
    dialect: Dialect

    def names_audio(self, line: str) -> bool:
        return any(map(self.is_audio, self.dialect.split(line)))

    def numbers_the_files(self, rows: list[Row]) -> bool:
        """Whether the first column, or the one named by --columns, counts the recordings off."""
        column = (self.source.options.columns or ("audio",)).index("audio")
        ids = ["".join(self.dialect.split(line)[column : column + 1]) for _, line in rows]
        found = list(filter(self.is_audio, ids))
        is_shifted = "0" in ids and "0" not in found  # Each text would meet the wrong recording.
        return len(set(found)) > len(found) / 2 and not is_shifted

    def take_header(self, rows: list[Row]) -> tuple[list[str], list[Row]]:
        """The header's cells, and the rows without it, its repeats, titles and comments."""
        rows = [row for row in rows if row[1].lstrip()[0] != "#" or self.names_audio(row[1])]
        lead = next((i for i, (_, line) in enumerate(rows[:20]) if self.names_audio(line)), None)
        top = [self.dialect.split(line) for _, line in rows[: 20 if lead is None else lead]]
        # Where the columns are known otherwise, a header may be in the user's own words.
        is_free = self.source.options.columns or isinstance(self.source.finder, NumberFinder)
        for index, cells in reversed(list(enumerate(top))):
            is_own = is_free and index + 1 == lead and len(cells) > 1 and columns.are_labels(cells)
            if is_own or columns.is_header(cells):
                repeat = rows[index][1]
                return cells, [row for row in rows[index + 1 :] if row[1] != repeat]
        is_title = (len(cells) == 1 and not re.fullmatch(r"\S*\d\S*", cells[0]) for cells in top)
        titles = len(list(takewhile(bool, is_title)))
        return [], rows if lead is None and titles == len(top) else rows[titles:]

    def decide_roles(self, header: list[str], rows: list[Row]) -> tuple[str, ...]:
        sample = _sample(rows)
        sample = [row for row in sample if self.names_audio(row[1])] or sample
        split = [self.dialect.split(line) for _, line in sample]
        files = [len(set(filter(self.is_audio, c))) for c in zip_longest(*split, fillvalue="")]
        audio = files.index(max(files))
        if roles := columns.from_header(header, audio if any(files) else None):
            return roles

        widths = sorted(max(len(cells), audio + 1) for cells in split if len(cells) > 1) or [1]
        prose = self.dialect.separator in IN_PROSE
        width = widths[len(widths) // 20] if prose else Counter(widths).most_common(1)[0][0]
        cells = [self.dialect.split(line, width if prose else None) for _, line in sample]
        values = list(zip(*(row for row in cells if len(row) == width), strict=True))
        roles = columns.from_values(values, audio) if values else None
        if roles and not columns.contradicts(header, roles):
            return without_false_speakers(roles, values, self.source, self.path)
        if prose and audio == 0 and not header and self._commas_are_prose(sample):
            return "audio", "text"
        number, line = sample[0]
        raise CorpusError(
            f"Cannot tell what the columns of {self.path} hold; line {number} is {_brief(line)!r}."
            "\nName them with --columns, such as audio,text,speaker or audio,skip,text."
        )

    def cells(self, line: str, roles: tuple[str, ...]) -> list[str]:
        rest_is_text = self.dialect.separator in IN_PROSE and roles[-1] == "text"
        return self.dialect.split(line, len(roles) if rest_is_text else None)

    def read_row(self, row: Row, roles: tuple[str, ...]) -> list[Entry]:
        number, line = row
        cells = self.cells(line, roles)
        if (
            roles == ("audio", "text")
            and len(cells) == 3
            and columns.text_similarity(*cells[1:]) > 0.7
        ):
            roles += ("normalized",)  # Only some rows needed spelling out.
        value = dict(zip_longest(roles, cells[: len(roles)], fillvalue=""))
        if fault := self._fault(cells, roles, value):
            self.source.bad_row(self.path, number, value["audio"] or line, fault)
            return []
        raw, normalized = value.get("text"), value.get("normalized")
        text = normalized or (normalized if raw is None else raw)
        found = self.source.entry(self.path, number, value["audio"], text, value.get("speaker", ""))
        if (
            found
            and raw
            and normalized not in (None, raw)
            and columns.text_similarity(raw, text or "") < 0.5
        ):
            reason = f"The two texts differ greatly, and only the second is used: {_brief(raw)!r}."
            self.source.findings.warn(found[0], "texts_differ", reason)
        held_out = value.get("split", "").lower() in HELD_OUT_NAMES
        return [replace(e, held_out=held_out, label=tidy(value.get("label", ""))) for e in found]

    def _fault(self, cells: list[str], roles: tuple[str, ...], value: dict[str, str]) -> str:
        separator = self.dialect.separator
        if len(cells) > len(roles):
            return (
                f"The row has {len(cells)} columns, not {len(roles)}. "
                f"Remove the spare {separator!r}, or name the columns with --columns."
            )
        if len(cells) == 1 < len(roles) and not self.is_audio(cells[0]):
            return f"The row has no {separator!r}. Write each clip on one line."
        if not value["audio"]:
            return "The row names no audio file."
        if value.get("speaker") == "":
            return "The row names no speaker, though the list has a column for one."
        return ""

    def _commas_are_prose(self, rows: list[Row]) -> bool:
        """In "a,Well, yes" the first separator is bare, and the others have a space after them."""
        mark = re.escape(self.dialect.separator)
        return all(re.fullmatch(rf"[^{mark}]+{mark}(?! )([^{mark}]|{mark} )+", r[1]) for r in rows)

    def is_audio(self, cell: str) -> bool:
        return bool(self.source.finder.find(cell, self.path.parent))
