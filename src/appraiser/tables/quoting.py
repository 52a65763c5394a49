"""Splitting delimited text into rows and cells. A stray quote joins no rows, and each cell keeps its spelling."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from appraiser.tables.headers import is_figure

ONE_COLUMN = "\x1f"  # a separator that text does not hold
_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r|)")
_needs_quotes = re.compile(r'["\r\n]').search
# What stands between a cell's quotes, by how its own quotes are written: "", \" or just ".
_DOUBLED, _BACKSLASHED, _BARE = r'(?:[^"]++|"")*+', r'(?:[^"\\]++|\\[\s\S])*+', r'(?:[^"]++|(?<!{0})"(?!{0}|\Z))*+'


class Row(NamedTuple):
    cells: list[str]
    #: The cells as the file has them. Joined by the separator and followed by `line_end`, they are the row's text.
    spellings: list[str]
    line_end: str
    #: A cell opens with a quote that does not enclose it, and which is therefore part of its text.
    has_stray_quote: bool = False

    @property
    def length(self) -> int:
        return sum(map(len, self.spellings)) + len(self.spellings) - 1 + len(self.line_end)

    @property
    def line_count(self) -> int:
        return 1 + sum(spelling.count("\n") for spelling in self.spellings)


@dataclass(frozen=True)
class Dialect:
    separator: str
    #: A space follows each separator, as in a file typed by hand.
    is_spaced: bool = False

    def rows(self, text: str, width: int | None = None) -> Iterator[Row]:
        """Every row, empty ones too. The header's `width` settles what an irregular quote means."""
        start = 0
        while start < len(text) and (match := _LINE.match(text, start)):
            line, line_end = match.groups()
            if '"' not in line:
                spellings = line.split(self.separator)
                row = Row(
                    [cell.lstrip(" ") for cell in spellings] if self.is_spaced else spellings, spellings, line_end
                )
                start = match.end()
            elif regular := self._regular_row(line, line_end):
                row, start = regular, match.end()
            else:
                row = self._quoted_row(text, start, start + len(line), width)
                start += row.length
            yield row

    def rows_end(self, content: bytearray, limit: int) -> int:
        """Where the last whole row before `limit` ends. A line break in quotes ends none, and 5" opens no quotes."""
        if content.find(b'"', 0, limit) < 0:
            return content.rfind(b"\n", 0, limit) + 1
        mark = re.escape(self.separator)
        inside_cell = rf"(?<=[^{mark}\n])" + (rf"(?<![{mark}] )" if self.is_spaced else "")
        quoted, stray = rf'"{_DOUBLED}"(?= *[{mark}\r\n])', rf'"(?={_DOUBLED}" *+[^{mark}\r\n])'
        rows = re.compile(rf'(?:(?:[^"\n]++|{inside_cell}"|{quoted}|{stray})*+\n)*+'.encode()).match(content, 0, limit)
        return rows.end() if rows else 0

    def spelled(self, cell: str, is_quoted: bool = False) -> str:
        """A new cell as the file must have it."""
        if is_quoted or self.separator in cell or _needs_quotes(cell):
            return '"' + cell.replace('"', '""') + '"'
        return cell

    def _regular_row(self, line: str, line_end: str) -> Row | None:
        """A whole row whose quotes are all standard, as nearly every row's are, split in one call."""
        if self.is_spaced or '\\"' in line:
            return None
        spellings = _regular_cells(self.separator).findall(line + self.separator)
        if self.separator.join(spellings) != line:
            return None
        return Row([cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in spellings], spellings, line_end)

    def _quoted_row(self, text: str, start: int, line_stop: int, width: int | None) -> Row:
        """The standard reading if it is sound, else one with backslashes, else the line alone."""

        def fits(row: Row) -> bool:
            return not row.has_stray_quote and width in (None, len(row.cells))

        standard = self._row(text, start, len(text), _DOUBLED)
        is_one_line = start + standard.length - len(standard.line_end) == line_stop
        if '\\"' in text[start:line_stop] and not (is_one_line and fits(standard)):
            backslashed = self._row(text, start, line_stop if fits(standard) else len(text), _BACKSLASHED)
            if fits(backslashed):
                return backslashed
        if not standard.has_stray_quote and (is_one_line or not self._joins_rows(standard, width)):
            return standard
        bare = self._row(text, start, line_stop, _BARE)
        return bare if fits(bare) else self._row(text, start, line_stop, _DOUBLED)

    def _row(self, text: str, start: int, stop: int, inner: str) -> Row:
        pattern, cells, spellings, has_stray_quote = _cell_pattern(self, inner), [], [], False
        while match := pattern.match(text, start, stop):
            spelling, quoted, plain, separator = match.groups()
            if quoted is None:
                has_stray_quote |= plain.startswith('"')
                cells.append(plain)
            else:
                cells.append(
                    re.sub(r'\\(["\\])', r"\1", quoted) if inner is _BACKSLASHED else quoted.replace('""', '"')
                )
            spellings.append(spelling)
            start = match.end()
            if not separator:
                break
        line_end = "\r\n" if text.startswith("\r\n", start) else text[start : start + 1]
        return Row(cells, spellings, line_end, has_stray_quote)

    def _joins_rows(self, row: Row, width: int | None) -> bool:
        """Whether the lines of a row are rows themselves, between a stray quote and a later inch mark."""
        if width is None or width == 1:
            return False
        lines = [line for line in re.split(r"[\r\n]+", self.separator.join(row.spellings)) if line.strip()]
        split = [self._row(line, 0, len(line), _DOUBLED).cells for line in lines]
        whole = [cells for cells in split if len(cells) == width]
        if len(whole) < max(2, 0.8 * len(split)) or len(split[0]) != width or len(split[-1]) != width:
            return False
        figures = (sum(bool(is_figure(cell)) for cell in column) for column in zip(*whole, strict=True))
        is_prose = not self.is_spaced and any(cell.startswith(" ") for cells in whole for cell in cells)
        return max(figures) > 0.7 * len(whole) or (len(whole) > 4 and not is_prose)


@cache
def _regular_cells(separator: str) -> re.Pattern[str]:
    """A cell before a separator. An irregular one takes the rest of the line, and is not captured."""
    mark = re.escape(separator)
    return re.compile(rf'("{_DOUBLED}"|[^"{mark}]*+){mark}|.+')


@cache
def _cell_pattern(dialect: Dialect, inner: str) -> re.Pattern[str]:
    """A cell's spelling, its text if it is quoted, its text if it is not, and the separator after it."""
    mark, space = re.escape(dialect.separator), " *+" if dialect.is_spaced else ""
    return re.compile(rf'({space}(?:"({inner.format(mark)})" *(?=[{mark}\r\n]|\Z)|([^{mark}\r\n]*)))({mark}?)')
