"""Lists with a row for each clip: LJ Speech, NVIDIA, Piper, Common Voice and spreadsheets."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile, zip_longest
from pathlib import Path

from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.readers import columns
from tacotron_tf.corpus.readers.source import NumberFinder, Source, tidy
from tacotron_tf.errors import CorpusError

_MAX_LINE = 20_000
HELD_OUT_NAMES = {"val", "valid", "validation", "dev", "eval"}

_SEPARATORS = {"|": "pipes", "\t": "tabs", ";": "semicolons", ",": "commas", " ": "a space"}
# Separators that prose has too, so that a spare one belongs to the transcript.
_IN_PROSE = (",", ";", " ")
_SAMPLE = 400  # Rows that decide how the file is read.
_LINES_IN_A_CELL = 10
_ANY_SEPARATOR = re.compile(r"[|\t;,]")
_WHOLE_ROW = re.compile(r'"((?:[^"]|"")*+)"[,;\t ]*')
# Only a CSV writer doubles the quotation marks within a cell.
_DOUBLED_QUOTES = re.compile(r'(?<=\|)"([^"|]*(?:""[^"|]*)+)"(?=\||$)')

Row = tuple[int, str]  # A line's number, and its text.
IsAudio = Callable[[str], bool]


def read_table(source: Source, path: Path, quoted: bool | None = None) -> list[Entry]:
    """Unless `quoted` says, quotation marks are text between pipes and wrap cells elsewhere."""
    rows = []
    for number, line in source.rows(path):
        if len(line) > _MAX_LINE:
            reason = f"The line is too long: {len(line)} characters, over {_MAX_LINE}."
            source.bad_row(path, number, re.split(r"[|\t;, ]", line, maxsplit=1)[0], reason)
        else:
            rows.append((number, line))
    table = _Table(source, path, rows, quoted)
    if not any(table.names_audio(line) for _, line in table.rows):
        by_number = replace(source, given_finder=NumberFinder(source.root, source.finder.files))
        if (numbered := _Table(by_number, path, rows, quoted)).numbers_the_files():
            table = numbered
    header, rows = table.header_and_rows()
    if not rows:
        source.forms.append(f"a list ({path.name}) without rows")
        return []
    roles = source.options.columns or table.decide_roles(header, rows)
    first = zip(roles, table.cells(rows[0][1], roles), strict=False)
    shown = ", ".join(f"{role}={_brief(cell)!r}" for role, cell in first if role != "skip")
    parted = _SEPARATORS.get(table.dialect.separator, repr(table.dialect.separator))
    source.forms.append(f"a list ({path.name}) parted by {parted}; line {rows[0][0]}: {shown}")
    return [entry for row in rows for entry in table.read_row(row, roles)]


def _brief(cell: str) -> str:
    return cell if len(cell) <= 40 else cell[:37] + "..."


def _sample(rows: list[Row]) -> list[Row]:
    return rows[:: 1 + len(rows) // _SAMPLE]


@dataclass(frozen=True)
class Dialect:
    """Splits rows into cells. Unlike in `csv`, an unclosed quotation mark is only text."""

    separator: str
    quoted: bool  # Whether a cell may be wrapped in quotation marks, as spreadsheets do.

    def split(self, line: str, most: int | None = None) -> list[str]:
        """Trimmed cells, less any empty ones at the end. With `most`, the last takes the rest."""
        if self.separator == " ":
            return line.strip().split(maxsplit=1)
        line = line.rstrip(self.separator + " \t")
        cells: list[str] = []
        start = 0
        while start <= len(line):
            last = len(cells) + 1 == most
            match = self.quoted_cell.match(line, start) if self.quoted else None
            if match and (not last or match.end() == len(line)):
                doubled, escaped = match.groups("")
                cell, stop = doubled.replace('""', '"') or escaped.replace('\\"', '"'), match.end()
            else:
                stop = -1 if last else line.find(self.separator, start)
                stop = len(line) if stop < 0 else stop
                cell = line[start:stop]
            cells.append(cell.strip())
            start = stop + 1
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def open_cell(self, line: str) -> str | None:
        """The end of the line, if that is a quoted cell which it leaves open."""
        if not self.quoted or line.count('"') % 2 == 0:
            return None
        match = re.search(rf'(?:^|{re.escape(self.separator)})( *"(?:[^"]|"")*+)$', line)
        return match[1] if match else None

    @cached_property
    def quoted_cell(self) -> re.Pattern[str]:
        doubled, escaped = r'"((?:[^"]|"")*+)"', r'"((?:[^"\\]|\\.)*+)"'
        return re.compile(rf" *(?:{doubled}|{escaped}) *(?={re.escape(self.separator)}|$)")


class _Table:
    def __init__(self, source: Source, path: Path, rows: list[Row], quoted: bool | None) -> None:
        self.source, self.path = source, path
        self.rows = list(_unwrap_rows(rows, self.is_audio))
        self.dialect = self._choose_dialect(quoted)

    def is_audio(self, cell: str) -> bool:
        return bool(self.source.finder.find(cell, self.path.parent))

    def names_audio(self, line: str) -> bool:
        return any(map(self.is_audio, self.dialect.split(line)))

    def numbers_the_files(self) -> bool:
        """Whether the first column, or the one named by --columns, counts the recordings off."""
        column = (self.source.options.columns or ("audio",)).index("audio")
        ids = ["".join(self.dialect.split(line)[column : column + 1]) for _, line in self.rows]
        found = list(filter(self.is_audio, ids))
        is_shifted = "0" in ids and "0" not in found  # Each text would meet the wrong recording.
        return len(set(found)) > len(found) / 2 and not is_shifted

    def header_and_rows(self) -> tuple[list[str], list[Row]]:
        """The header's cells, and the rows without it, its repeats, titles and comments."""
        joined = _join_cells(self.rows, self.dialect, self.is_audio)
        rows = [row for row in joined if row[1].lstrip()[0] != "#" or self.names_audio(row[1])]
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
        prose = self.dialect.separator in _IN_PROSE
        width = widths[len(widths) // 20] if prose else Counter(widths).most_common(1)[0][0]
        cells = [self.dialect.split(line, width if prose else None) for _, line in sample]
        values = list(zip(*(row for row in cells if len(row) == width), strict=True))
        roles = columns.from_values(values, audio) if values else None
        if roles and not columns.contradicts(header, roles):
            return columns.without_false_speakers(roles, values, self.source, self.path)
        if prose and audio == 0 and not header and self._commas_are_prose(sample):
            return "audio", "text"
        number, line = sample[0]
        raise CorpusError(
            f"Cannot tell what the columns of {self.path} hold; line {number} is {_brief(line)!r}."
            "\nName them with --columns, such as audio,text,speaker or audio,skip,text."
        )

    def cells(self, line: str, roles: tuple[str, ...]) -> list[str]:
        rest_is_text = self.dialect.separator in _IN_PROSE and roles[-1] == "text"
        return self.dialect.split(line, len(roles) if rest_is_text else None)

    def read_row(self, row: Row, roles: tuple[str, ...]) -> Iterator[Entry]:
        number, line = row
        cells, source = self.cells(line, roles), self.source
        has_spare_cell = roles == ("audio", "text") and len(cells) == 3
        if has_spare_cell and columns.text_similarity(*cells[1:]) > 0.7:
            roles += ("normalized",)  # Only some rows needed spelling out.
        value = dict(zip_longest(roles, cells[: len(roles)], fillvalue=""))
        if fault := self._fault(cells, roles, value):
            source.bad_row(self.path, number, value["audio"] or line, fault)
            return
        raw, normalized = value.get("text"), value.get("normalized")
        text = normalized or (normalized if raw is None else raw)
        held_out = value.get("split", "").lower() in HELD_OUT_NAMES
        speaker = value.get("speaker", "")
        for entry in source.entry(self.path, number, value["audio"], text, speaker):
            if raw and text and text != raw and columns.text_similarity(raw, text) < 0.5:
                reason = "The two texts differ greatly, and only the second is used"
                source.findings.warn(entry, "texts_differ", f"{reason}: {_brief(raw)!r}.")
            yield replace(entry, held_out=held_out, label=tidy(value.get("label", "")))

    def _choose_dialect(self, quoted: bool | None) -> Dialect:
        """The separator that parts the most audio files' names from the rest of their rows."""
        lines = [line for _, line in _sample(self.rows)]
        ids_quoted = sum(bool(re.match(r'"[^"|]*"\|', line)) for line in lines) > len(lines) / 2

        def merit(dialect: Dialect) -> tuple[int, bool]:
            named = sum(any(map(self.is_audio, dialect.split(line))) for line in lines)
            common = sum(dialect.separator in line for line in lines) > len(lines) / 2
            # A space also parts the name from "| text", so it must do far better to be chosen.
            return named // 2 if dialect.separator == " " and named > 1 else named, common

        candidates = (
            Dialect(separator, (separator != "|" or ids_quoted) if quoted is None else quoted)
            for separator in self.source.options.separator or _SEPARATORS
        )
        return max(candidates, key=merit)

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


def _unwrap_rows(rows: list[Row], is_audio: IsAudio) -> Iterator[Row]:
    """A list that was saved from one column has each row that holds a comma in quotation marks."""

    def names_audio(line: str) -> bool:
        return any(is_audio(cell.strip(' "')) for cell in _ANY_SEPARATOR.split(line))

    rest = deque(rows)
    while rest:
        number, line = rest.popleft()
        is_wrapped = re.match(r'"[^"|\t;,]*[|\t;,]', line) and names_audio(line)
        whole = is_wrapped and _continued(line, rest, names_audio, _WHOLE_ROW.fullmatch)
        yield number, whole[1].replace('""', '"') if whole else line


def _join_cells(rows: list[Row], dialect: Dialect, is_audio: IsAudio) -> Iterator[Row]:
    """Joins the lines of a quoted cell, but never swallows a line that is a clip's own."""
    # Between pipes a quotation mark is text, unless it holds a cell together over several lines.
    has_bare_pipes = dialect == Dialect("|", quoted=False)
    quoting = Dialect("|", quoted=True) if has_bare_pipes else dialect

    def starts_a_clip(line: str) -> bool:
        return is_audio(line.split(dialect.separator)[0].strip(' "'))

    rest = deque(rows)
    while rest:
        number, line = rest.popleft()
        opened = quoting.open_cell(line)
        if cell := opened and _continued(opened, rest, starts_a_clip, quoting.quoted_cell.match):
            joined = "|".join(quoting.split(cell.string)) if has_bare_pipes else cell.string
            line = line.removesuffix(opened) + joined
        if has_bare_pipes:
            line = _DOUBLED_QUOTES.sub(lambda each: each[1].replace('""', '"'), line)
        if dialect.split(line):
            yield number, line


def _continued(
    text: str, rest: deque[Row], is_own: IsAudio, match: Callable[[str], re.Match[str] | None]
) -> re.Match[str] | None:
    """The first match of `text` with ever more of the next lines, which it takes from `rest`."""
    taken: list[Row] = []
    while not (found := match(" ".join([text, *(line for _, line in taken)]))):
        if len(taken) == _LINES_IN_A_CELL or not rest or is_own(rest[0][1]):
            rest.extendleft(reversed(taken))
            break
        taken.append(rest.popleft())
    return found
