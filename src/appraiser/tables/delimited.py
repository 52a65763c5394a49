"""CSV and TSV. Every cell stays text, spelled as in the file."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import limits
from appraiser.tables.columns import ColumnFilter, ShardReader
from appraiser.tables.files import Block, Text
from appraiser.tables.headers import Header, find_header, note_header
from appraiser.tables.layouts import has_linked_rows
from appraiser.tables.sheets import listings

_SEPARATORS = "\t;|,"
_ONE_COLUMN = "\x1f"  # a separator that text does not hold
_SAMPLE_ROWS = 100

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    #: A space follows each separator, as in a file typed by hand.
    is_spaced: bool = False

    def reader(self, content: bytes, **options: Any) -> Any:
        lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_spaced, **options)

    def rows_end(self, content: bytearray, limit: int) -> int:
        """Where the last whole row before `limit` ends. A line break in quotes ends none, and 5" opens no quotes."""
        if content.find(b'"', 0, limit) < 0:
            return content.rfind(b"\n", 0, limit) + 1
        inside_cell = rf"(?<=[^{self.separator}\n])" + (rf"(?<![{self.separator}] )" if self.is_spaced else "")
        rows = re.compile(rf'(?:(?:[^"\n]++|{inside_cell}"|"(?:[^"]++|"")*+")*+\n)*+'.encode()).match(content, 0, limit)
        return rows.end() if rows else 0


def shard_readers(text: Text, size: int) -> Iterator[ShardReader]:
    dialect = _dialect(text.head)
    rows = _sample(text.head, dialect)
    header = find_header(rows)
    position = header.end - 1
    if not header.cells:
        raise AppraiserError(f"{text.file} is empty.")
    limits.check_columns(len(header.cells), str(text.file))
    note_header(header, rows, str(text.file))

    reader = dialect.reader(text.head)
    list(islice(reader, position + 1))
    lines_above_rows = islice(io.TextIOWrapper(io.BytesIO(text.head), encoding="utf-8", newline=""), reader.line_num)
    skip = len("".join(lines_above_rows).encode())
    if skip == len(text.head) and (reader.line_num > position + 2 or skip > limits.CELL_BYTES):
        raise AppraiserError(f"{text.file}, line {position + 1}: the header never ends. Look for an unclosed quote.")
    # A variant needs its product's first row, so a shop's export stays in one piece.
    for block in text.blocks(limits.WHOLE_BYTES if has_linked_rows(header.cells) else size, dialect.rows_end, skip):
        yield partial(_parse, block, dialect, header)


def _sample(head: bytes, dialect: Dialect) -> list[list[str]]:
    return list(islice(dialect.reader(head), _SAMPLE_ROWS))


def _dialect(head: bytes) -> Dialect:
    """The dialect under which most rows are as wide as the header."""
    best, best_score = Dialect(_ONE_COLUMN), (0.0, 0)
    for dialect in map(Dialect, _SEPARATORS):
        rows = [row for row in _sample(head, dialect) if any(map(str.strip, row))]
        found = find_header(rows)
        position = found.end - len(found.rows)
        if len(header := found.cells) <= 1:
            continue
        if all(name.startswith(" ") for name in header[1:]):
            dialect = replace(dialect, is_spaced=True)
            rows = [row for row in _sample(head, dialect) if any(map(str.strip, row))]
        width = len(header)
        regular = sum(len(row) >= width and not any(row[width:]) for row in rows)
        if position and (dialect.is_spaced or regular < 0.8 * (len(rows) - position)):
            continue  # one column of text with commas in it, not a table under a title
        if (score := (regular / len(rows), width)) > best_score:
            best, best_score = dialect, score
    return best


def _parse(block: Block, dialect: Dialect, header: Header, _: ColumnFilter) -> pl.DataFrame:
    content, schema = block.read().rstrip(b"\r\n"), dict.fromkeys(header.names, pl.String)
    table = _parse_regular(content, dialect, schema)
    if table is None:
        table = pl.DataFrame(_checked_rows(content, block, dialect, len(schema)), schema, orient="row")
    table = table.select(pl.all().replace("", None))
    return listings(table, header, str(block.file))


def _parse_regular(content: bytes, dialect: Dialect, schema: dict[str, Any]) -> pl.DataFrame | None:
    """The rows at polars' speed, or None if any is irregular: polars pads short rows silently and names no lines."""
    if dialect.is_spaced or not content:
        return None
    with suppress(pl.exceptions.PolarsError):
        table = pl.read_csv(content, has_header=False, schema=schema, separator=dialect.separator)
        in_cells = sum(table.select(pl.all().str.count_matches(dialect.separator, literal=True).sum()).row(0))
        if content.count(dialect.separator.encode()) - in_cells == table.height * (table.width - 1):
            return table
    return None


def _checked_rows(content: bytes, block: Block, dialect: Dialect, width: int, **options: Any) -> list[list[str]]:
    reader = dialect.reader(content, strict=True, **options)
    rows, short, line = [], [], 0
    try:
        for row in reader:
            if any(map(str.strip, row[width:])):
                raise AppraiserError(
                    f"{block.line(line)}: the row has {len(row)} cells, and the header has {width}. "
                    f"Put quotes around any cell that holds {dialect.separator!r}."
                )
            if any(map(str.strip, row)):
                rows.append(row[:width] + [""] * (width - len(row)))
                if len(row) < width:
                    short.append(line)
            line = reader.line_num
    except csv.Error as error:
        if dialect.separator in ("\t", _ONE_COLUMN) and not options:  # such files are often written with no quoting
            return _checked_rows(content, block, dialect, width, quoting=csv.QUOTE_NONE)
        raise AppraiserError(
            f'{block.line(line)}: a quote is not closed, or one inside a quoted cell is not doubled as "".'
        ) from error
    if short:
        others = f" (and {len(short) - 1:,} more after it)" if len(short) > 1 else ""
        log.warning(f"{block.line(short[0])}{others}: the row has fewer than {width} cells. The rest count as empty.")
    return rows
