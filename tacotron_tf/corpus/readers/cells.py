"""Splitting rows into cells. Unlike `csv`, an unclosed quotation mark is only text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

# Separators that prose has too, so that a spare one belongs to the transcript.
IN_PROSE = (",", ";", " ")

_LINES_IN_A_CELL = 10
_SEPARATOR = re.compile(r"[|\t;,]")
_WHOLE_ROW = re.compile(r'"((?:[^"]|"")*+)"[,;\t ]*')
# Only a CSV writer doubles the quotation marks within a cell.
_DOUBLED_QUOTES = re.compile(r'(?<=\|)"([^"|]*(?:""[^"|]*)+)"(?=\||$)')

Row = tuple[int, str]  # A line's number, and its text.
IsAudio = Callable[[str], bool]


@dataclass(frozen=True)
class Dialect:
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
            match = self._quoted_cell.match(line, start) if self.quoted else None
            if match and (not last or match.end() == len(line)):
                cell = match[1].replace('""', '"') if match[1] else _unescape(match[2] or "")
                stop = match.end()
            else:
                stop = -1 if last else line.find(self.separator, start)
                stop = len(line) if stop < 0 else stop
                cell = line[start:stop]
            cells.append(cell.strip())
            start = stop + 1
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def open_cell(self, line: str) -> int | None:
        """Where a quoted cell begins that the line leaves open, if there is one."""
        if not self.quoted or line.count('"') % 2 == 0:
            return None
        match = re.search(rf'(?:^|{re.escape(self.separator)})( *"(?:[^"]|"")*+)$', line)
        return match.start(1) if match else None

    def is_quoted_cell(self, line: str, start: int) -> bool:
        return bool(self._quoted_cell.match(line, start))

    @cached_property
    def _quoted_cell(self) -> re.Pattern[str]:
        doubled, escaped = r'"((?:[^"]|"")*+)"', r'"((?:[^"\\]|\\.)*+)"'
        return re.compile(rf" *(?:{doubled}|{escaped}) *(?={re.escape(self.separator)}|$)")


def _unescape(cell: str) -> str:
    return cell.replace('\\"', '"')


def unwrap_rows(rows: list[Row], is_audio: IsAudio) -> Iterator[Row]:
    """A list that was saved from one column has each row that holds a comma in quotation marks."""

    def names_audio(line: str) -> bool:
        return any(is_audio(cell.strip(' "')) for cell in _SEPARATOR.split(line))

    index = 0
    while index < len(rows):
        number, line = rows[index]
        if re.match(r'"[^"|\t;,]*[|\t;,]', line) and names_audio(line):
            for last, joined in _continuations(rows, index, names_audio):
                if found := _WHOLE_ROW.fullmatch(joined):
                    line, index = found[1].replace('""', '"'), last
                    break
        index += 1
        yield number, line


def join_cells(rows: list[Row], dialect: Dialect, is_audio: IsAudio) -> Iterator[Row]:
    """Joins the lines of a quoted cell, but never swallows a line that is a clip's own."""
    # Between pipes a quotation mark is text, unless it holds a cell together over several lines.
    quoting = Dialect("|", quoted=True) if dialect.separator == "|" else dialect

    def starts_a_clip(line: str) -> bool:
        return is_audio(line.split(dialect.separator)[0].strip(' "'))

    index = 0
    while index < len(rows):
        number, line = rows[index]
        if (start := quoting.open_cell(line)) is not None:
            for last, joined in _continuations(rows, index, starts_a_clip):
                if quoting.is_quoted_cell(joined, start):
                    line, index = joined, last
                    if not dialect.quoted:
                        line = line[:start] + "|".join(quoting.split(line[start:]))
                    break
        index += 1
        if quoting is not dialect and not dialect.quoted:
            line = _DOUBLED_QUOTES.sub(lambda cell: cell[1].replace('""', '"'), line)
        if dialect.split(line):
            yield number, line


def _continuations(rows: list[Row], index: int, is_own: Callable[[str], bool]) -> Iterator[Row]:
    """The row at `index` with ever more of the next ones, each with the index of its last."""
    joined = rows[index][1]
    yield index, joined
    for last, (_, line) in enumerate(rows[index + 1 : index + 1 + _LINES_IN_A_CELL], index + 1):
        if is_own(line):
            return
        joined += " " + line
        yield last, joined
