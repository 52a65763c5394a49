"""What people put around a table in a spreadsheet: titles above it, empty rows in it, and a total below it."""

import re
from collections.abc import Sequence
from statistics import median_high

import polars as pl

from appraiser.runtime.progress import log

_MOST_TITLE_ROWS = 30
_is_figure = re.compile(r"\W*\d[\d\W]*").fullmatch
_is_total = re.compile(r"(?i)(grand )?(totals?|totale|totaal|sum|summe|gesamt|合计|合計|итого):?").fullmatch


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """Which of a sheet's first rows names the columns: the first with text, unless a much fuller one follows."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    header = next((index for index, cells in enumerate(filled) if cells), 0)
    for index in range(header + 1, min(len(rows), _MOST_TITLE_ROWS)):
        names, above = filled[index], max(map(len, filled[:index]))
        below = [len(row) for row, cells in zip(rows[index + 1 :], filled[index + 1 :], strict=True) if cells]
        if above < len(names) and above <= max(2, len(names) // 2) and below and len(names) <= median_high(below):
            figures = sum(bool(_is_figure(name)) for name in names)
            if figures == 0 or (above == 1 and 2 * figures < len(names)):
                header = index
    return header


def note_titles(rows_above: Sequence[Sequence[str]], name: str) -> None:
    if any(cell.strip() for row in rows_above for cell in row):
        log.info(f"{name}: the column names are in row {len(rows_above) + 1}, and what is above them is skipped.")


def trim(table: pl.DataFrame, header: Sequence[str], name: str, *, is_last: bool) -> pl.DataFrame:
    """Drop empty rows, columns with neither a name nor a value, and a closing row of totals."""
    unnamed = (column for column, cell in zip(table, header, strict=True) if not cell.strip())
    table = table.drop(column.name for column in unnamed if column.null_count() == table.height)
    if table.is_empty():
        return table
    text = pl.selectors.string()
    table = table.filter(pl.any_horizontal(text.str.strip_chars() != "", (~text).is_not_null()))
    if is_last and table.height > 1 and table.width > 1 and _is_row_of_totals(table.row(-1)):
        log.warning(f"{name}: the last row holds totals, not a listing, and is left out.")
        return table.head(-1)
    return table


def _is_row_of_totals(row: Sequence[object]) -> bool:
    words = [cell.strip() for cell in row if isinstance(cell, str) and cell.strip() and not _is_figure(cell)]
    return len(words) == 1 and bool(_is_total(words[0]))
