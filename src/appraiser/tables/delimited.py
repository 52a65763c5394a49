"""CSV and TSV. Every cell stays text, spelled as in the file."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import limits
from appraiser.tables.columns import ColumnFilter, ShardReader
from appraiser.tables.decoding import Block, Text
from appraiser.tables.headers import Header, find_header, note_header
from appraiser.tables.layouts import has_linked_rows
from appraiser.tables.quoting import ONE_COLUMN, Dialect, Row
from appraiser.tables.separators import SAMPLE_ROWS, find_dialect
from appraiser.tables.sheets import listing_rows, listings

#: Totals are found within a block, so reading and writing back must cut a file at the same places.
_BLOCK_BYTES = 4 * limits.MB
_split_figure = re.compile(r"(?:^|,)[^\w,]*[0-9]+,[0-9]{2,3}(?:\.[0-9]+)?[^\w,]*,").search
_has_cents = re.compile(r"\W?[0-9]+\.[0-9]{2}").fullmatch
_is_in_thousands = re.compile(r"[^\w\"]?[0-9]{1,3},[0-9]{3}\.[0-9]{2}").fullmatch


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: Header
    #: The header's rows and all above them.
    top: Sequence[Row]

    @classmethod
    def of(cls, text: Text) -> "Layout":
        head = text.head.decode()
        dialect = find_dialect(head, str(text.file))
        rows = list(islice(dialect.rows(head), SAMPLE_ROWS))
        header = find_header([row.cells for row in rows])
        if not header.cells:
            raise AppraiserError(f"{text.file} is empty.")
        limits.check_columns(len(header.cells), str(text.file))
        if any(cell.startswith('"') and cell.count('"') == 1 for cell in header.cells):
            raise AppraiserError(f"{text.file}, line {header.end}: a quote in the header is not closed.")
        if sum(row.length for row in rows[: header.end]) > limits.CELL_BYTES:
            raise AppraiserError(f"{text.file}, line {header.end}: the header never ends. Look for an unclosed quote.")
        return cls(dialect, header, rows[: header.end])

    @property
    def width(self) -> int:
        return len(self.header.cells)

    def blocks(self, text: Text, size: int = _BLOCK_BYTES) -> Iterator[Block]:
        skip = sum(len((self.dialect.separator.join(row.spellings) + row.line_end).encode()) for row in self.top)
        # A variant needs its product's first row, so a shop's export stays in one piece.
        size = limits.WHOLE_BYTES if has_linked_rows(self.header.cells) else min(size, _BLOCK_BYTES)
        return text.blocks(size, self.dialect.rows_end, skip)

    def rows(self, block: Block) -> list[Row]:
        return list(self.dialect.rows(block.read().decode(), self.width))

    def table(self, rows: Sequence[Row]) -> pl.DataFrame:
        """One row for each of `rows`, listing or not."""
        width = self.width
        cells = [row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width] for row in rows]
        table = pl.DataFrame(cells, dict.fromkeys(self.header.names, pl.String), orient="row")
        return table.select(pl.all().replace("", None))


def shard_readers(text: Text, size: int) -> Iterator[ShardReader]:
    layout = Layout.of(text)
    note_header(layout.header, [row.cells for row in layout.top], str(text.file))
    for block in layout.blocks(text, size):
        yield partial(_parse, block, layout)


def _parse(block: Block, layout: Layout, _: ColumnFilter) -> pl.DataFrame:
    table = _parse_regular(block.read().rstrip(b"\r\n"), layout)
    if table is None:
        rows = layout.rows(block)
        _check(rows, block, layout)
        table = layout.table(rows)
    return listings(table, layout.header, str(block.file))


def listing_numbers(text: Text) -> np.ndarray:
    """Each listing's row as a spreadsheet numbers it."""
    layout = Layout.of(text)
    numbers, first = [np.arange(0)], layout.header.end + 1
    for block in layout.blocks(text):
        content = block.read().removesuffix(b"\n").removesuffix(b"\r")
        # Empty rows at the end count too, and polars would not show them all.
        rows = None if content.endswith((b"\r", b"\n")) else _parse_regular(content, layout)
        rows = layout.table(layout.rows(block)) if rows is None else rows
        numbers.append(first + listing_rows(rows, layout.header))
        first += len(rows)
    return np.concatenate(numbers)


def _parse_regular(content: bytes, layout: Layout) -> pl.DataFrame | None:
    """The rows at polars' speed, or None if any is irregular: polars pads short rows silently and names no lines."""
    separator, gaps = layout.dialect.separator, layout.width - 1
    if layout.dialect.is_spaced or not content or not _has_standard_quotes(content, separator):
        return None
    if content.startswith(codecs.BOM_UTF8):  # polars would drop it, though this is not the file's start
        return None
    with suppress(pl.exceptions.PolarsError):
        schema = dict.fromkeys(layout.header.names, pl.String)
        table = pl.read_csv(content, has_header=False, schema=schema, separator=separator)
        inner, breaks = (pl.all().str.count_matches(mark, literal=True) for mark in (separator, "\n"))
        if content.count(separator.encode()) - sum(table.select(inner.sum()).row(0)) != table.height * gaps:
            return None
        # A cell with a row's worth of separators for each of its line breaks may be rows that a stray quote joined.
        may_join_rows = pl.any_horizontal((breaks > 0) & (inner >= gaps) & (4 * inner >= breaks * gaps)).any()
        if content.count(b"\n") < table.height or not table.select(may_join_rows).item():
            return table.select(pl.all().replace("", None))
    return None


def _has_standard_quotes(content: bytes, separator: str) -> bool:
    if b'"' not in content and b"\r" not in content:
        return True
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r\n]*)'
    return bool(pl.Series([content.decode()]).str.contains(rf"\A{cell}(?:(?:{mark}|\r?\n){cell})*\z").item())


def _check(rows: Sequence[Row], block: Block, layout: Layout) -> None:
    """Refuse rows whose cells cannot be told apart, and name those that were read in spite of a fault."""
    separator, width = layout.dialect.separator, layout.width
    filled = {index: row for index, row in enumerate(rows) if any(map(str.strip, row.cells))}
    usual = max(width, min((len(row.cells) for row in filled.values()), default=0))

    def place(index: int) -> str:
        return block.line(sum(row.line_count for row in rows[:index]))

    def warn(indices: list[int], fault: str) -> None:
        if indices:
            others = f" (and {len(indices) - 1:,} more after it)" if len(indices) > 1 else ""
            log.warning(f"{place(indices[0])}{others}: {fault}")

    # Files with tabs, and plain lists, are often written with no quoting at all.
    stray = [index for index, row in filled.items() if row.has_stray_quote and separator not in ("\t", ONE_COLUMN)]
    if misquoted := [index for index in stray if len(rows[index].cells) != usual]:
        raise AppraiserError(
            f'{place(misquoted[0])}: a quote is not closed, or one inside a quoted cell is not doubled as "".'
        )
    for index, row in filled.items():
        # An unquoted 1,299 can push an empty cell, and nothing else, over the edge.
        is_shifted = len(row.cells) > usual and separator == "," and _split_figure(",".join(row.spellings))
        if is_shifted or any(map(str.strip, row.cells[width:])):
            raise AppraiserError(
                f"{place(index)}: the row has {len(row.cells)} cells, and the header has {width}. "
                f"Put quotes around any cell that holds {separator!r}, or name another separator with --sep."
            )
    short = [index for index, row in filled.items() if len(row.cells) < width]
    if separator == "," and short:
        # Where rows leave out their empty last cells, the second half of 1,299.00 takes the place of one.
        with_cents = {at for index in short for at, cell in enumerate(rows[index].cells) if _has_cents(cell)}
        for index, row in filled.items():
            if any(_is_in_thousands(",".join(row.spellings[at : at + 2])) for at in with_cents if row.cells[at + 1 :]):
                raise AppraiserError(f"{place(index)}: a comma splits a figure into two cells. Put quotes around it.")
    warn(stray, "a cell starts with a quote that does not enclose it. The quote is read as part of the text.")
    warn(short, f"the row has fewer than {width} cells. The rest count as empty.")
