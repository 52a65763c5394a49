"""Which of a sheet's numbers show a currency, and which cells are merged, in each kind of workbook."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import limits
from appraiser.tables.xlsx import markup
from appraiser.tables.xlsx.grid import Grid
from appraiser.tables.xlsx.markup import Range, attribute, elements
from appraiser.tables.xlsx.package import Package
from appraiser.tables.xlsx.styles import Styles, currency_shown

_AMOUNTS = {"row": pl.Int64, "column": pl.Int64, "currency": pl.String}


class Formatted(NamedTuple):
    #: The `row` and `column`, counted from 0, and the `currency` of each number that shows one.
    amounts: pl.DataFrame
    merged: list[Range]


def in_xlsx(package: Package, grid: Grid) -> Formatted:
    amounts = pl.DataFrame(schema=_AMOUNTS)
    if by_style := Styles(package.text(package.styles)).currencies():
        numbers = grid.cells.filter("is_number", "has_value", pl.col("style").is_in(list(by_style)))
        amounts = numbers.select("row", "column", currency=pl.col("style").replace_strict(by_style))
    return Formatted(amounts, grid.merged)


def in_xls(content: bytes, sheet_name: str, name: str) -> Formatted:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
        sheet = book.sheet_by_name(sheet_name)
    except Exception as error:  # xlrd lets any error of its parsing through
        raise AppraiserError(f"{name} is not a readable workbook: {error}. Save it as .xlsx.") from error
    shown = {number: currency_shown(code.format_str or "") for number, code in book.format_map.items()}
    by_style = {style.xf_index: shown.get(style.format_key) for style in book.xf_list}
    amounts = [
        (row, column, currency)
        for row in range(sheet.nrows)
        for column, kind in enumerate(sheet.row_types(row))
        if kind == xlrd.XL_CELL_NUMBER and (currency := by_style.get(sheet.cell_xf_index(row, column)))
    ]
    merged = [Range(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells]
    return Formatted(pl.DataFrame(amounts, _AMOUNTS, orient="row"), merged)


def in_ods(package: Package, sheet_name: str) -> Formatted:
    sheets = elements(package.text("content.xml"), "table")
    xml = next((sheet for sheet in sheets if attribute(sheet, "table:name") == sheet_name), "")
    amounts: list[tuple[int, int, str]] = []
    merged = []
    for block, cell in _ods_cells(xml) if "office:currency" in xml or "-spanned" in xml else ():
        down, across = (_count(cell, f"{way}-spanned") - 1 for way in ("rows", "columns"))
        if down or across:
            merged.append(Range(block.top, block.left, block.top + down, block.left + across))
        if currency := attribute(cell, "office:currency"):
            rows, columns = range(block.top, block.bottom + 1), range(block.left, block.right + 1)
            # A few bytes can repeat a cell without end, and each takes about a hundred here.
            limits.check_whole(100 * (len(amounts) + len(rows) * len(columns)), package.name)
            amounts += [(row, column, currency) for row in rows for column in columns]
    return Formatted(pl.DataFrame(amounts, _AMOUNTS, orient="row"), merged)


def _ods_cells(xml: str) -> Iterator[tuple[Range, str]]:
    """Equal neighbours are stored once, with a count."""
    top = 0
    for row in elements(xml, "table-row"):
        height, left = _count(row, "rows-repeated"), 0
        for cell in elements(row, "(?:covered-)?table-cell"):
            width = _count(cell, "columns-repeated")
            yield Range(top, left, top + height - 1, left + width - 1), cell
            left += width
        top += height


def _count(tag: str, name: str) -> int:
    return markup.number(tag, f"table:number-{name}") or 1
