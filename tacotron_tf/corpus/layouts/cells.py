"""Splitting a row into cells. Unlike `csv`, an unclosed quotation mark is only text."""

import re
from dataclasses import dataclass
from functools import cached_property

# Separators that prose has too, so that a spare one belongs to the transcript.
IN_PROSE = (",", ";", " ")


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
