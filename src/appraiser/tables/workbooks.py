"""Excel and OpenDocument workbooks."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import formatted, limits
from appraiser.tables.files import ZIP_MAGIC, File
from appraiser.tables.headers import Header, find_header, note_header
from appraiser.tables.sheets import listing_rows, listings
from appraiser.tables.uncalculated import note_uncalculated
from appraiser.tables.xlsx import shown
from appraiser.tables.xlsx.grid import Grid
from appraiser.tables.xlsx.markup import Range
from appraiser.tables.xlsx.package import Package

# It warns of each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)

_TOP_ROWS = 100


@dataclass(frozen=True)
class Sheet:
    """A workbook's largest visible sheet, and where its table lies."""

    name: str
    sheet_count: int
    top_rows: list[tuple[str, ...]]
    header: Header
    #: The stored values of every row under the header.
    body: pl.DataFrame
    #: The sheet's column, counted from 0, that is the first of `body`.
    left: int
    formats: formatted.Formatted
    package: Package
    #: Empty for .xls and .ods.
    grid: Grid

    @cached_property
    def rows(self) -> np.ndarray:
        """The positions of the listings in `body`."""
        return listing_rows(self.body, self.header)

    def in_body(self, blocks: list[Range]) -> list[Range]:
        """The blocks that start in `body`, counted from its corner."""
        moved = (block.moved(-self.header.end, -self.left) for block in blocks)
        return [block for block in moved if 0 <= block.top < self.body.height and 0 <= block.left < self.body.width]

    def of_listings(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Those of the sheet's `cells` that are in listings, with `row` and `column` counted in `body`."""
        cells = cells.with_columns(pl.col("row") - self.header.end, pl.col("column") - self.left)
        is_listing = pl.col("row").is_in(pl.Series(self.rows, dtype=pl.Int64).implode())
        return cells.filter(is_listing, pl.col("column").is_between(0, self.body.width - 1))

    def shown(self) -> pl.DataFrame:
        """`body` as a person sees it: with currencies, and with a merged cell's value in each of its rows."""
        body = shown.with_currencies(self.body, self.of_listings(self.formats.amounts))
        if self.grid.has_formulas:
            body = shown.with_uncalculated(
                body, self.of_listings(self.grid.cells), self.package.is_calculated_on_opening
            )
        return shown.with_merged(body, self.in_body(self.formats.merged))


def read_workbook(file: File) -> pl.DataFrame:
    sheet = open_sheet(file)
    if sheet.sheet_count > 1:
        log.info(f"{file} has {sheet.sheet_count} sheets. Reading the largest, {sheet.name!r}.")
    note_header(sheet.header, sheet.top_rows, str(file))
    kept = listings(sheet.body, sheet.header, str(file), sheet.rows).columns
    table = sheet.shown().select(kept)[sheet.rows]
    note_uncalculated(table, str(file))
    return pl.DataFrame(map(_narrowed, table))


def error_cells(file: File) -> pl.DataFrame:
    """For each listing and column, whether the cell shows an error such as #N/A, which is read as empty."""
    sheet = open_sheet(file)
    is_error, errors = np.zeros(sheet.body.shape, bool), sheet.of_listings(sheet.grid.cells).filter("is_error")
    is_error[errors["row"].to_numpy(), errors["column"].to_numpy()] = True
    return pl.DataFrame(is_error[sheet.rows], sheet.body.columns, orient="row")


def open_sheet(file: File) -> Sheet:
    import fastexcel

    content = file.whole()
    package = Package(content, str(file))
    grids = {name: Grid(package.text(part)) for name, part in package.sheets.items()}
    for name, grid in grids.items():
        _check_size(grid, f"{file}: the sheet {name!r}")
    try:
        return _largest_sheet(fastexcel.read_excel(content), content, package, grids)
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise AppraiserError(f"{file} is not a readable workbook, or it has a password: {reason}") from error


def _check_size(grid: Grid, name: str) -> None:
    """The reader holds every cell of a sheet's range, so one stray value in a far corner could exhaust the memory."""
    if grid.is_surely_small or grid.cells.is_empty():
        return
    bottom, right = grid.cells.select("row", "column").max().row(0)
    if (bottom + 1) * (right + 1) > limits.SHEET_CELLS:
        raise AppraiserError(
            f"{name} reaches {Range(bottom, right, bottom, right)}, and the limit is {limits.SHEET_CELLS:,} cells. "
            "Clear the cells outside the table."
        )


def _largest_sheet(workbook: Any, content: bytes, package: Package, grids: dict[str, Grid]) -> Sheet:
    tops = [
        workbook.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=_TOP_ROWS, dtypes="string")
        for sheet in workbook.sheet_names
        if sheet in grids or not grids  # a chart can be a sheet too
    ]
    tops = [top for top in tops if top.width]
    if not tops:
        raise AppraiserError(f"{package.name} is empty.")
    top = max(tops, key=lambda top: (top.visible == "visible", top.total_height * top.width))
    limits.check_columns(top.width, package.name)

    grid, left = grids.get(top.name, Grid("")), top.selected_columns[0].absolute_index
    if content.startswith(ZIP_MAGIC):
        formats = formatted.in_xlsx(package, grid) if grids else formatted.in_ods(package, top.name)
    else:
        formats = formatted.in_xls(content, top.name, package.name)
    rows = pl.DataFrame(top).fill_null("").rows()
    header = shown.merged_header(find_header(rows), rows, [block.moved(0, -left) for block in formats.merged])
    body = pl.DataFrame(schema=dict.fromkeys(header.names, pl.String))
    if header.cells and top.total_height > header.end:
        body = pl.DataFrame(
            workbook.load_sheet(top.name, header_row=None, skip_rows=header.end, schema_sample_rows=None)
        )
        body.columns = header.names
    return Sheet(top.name, len(tops), rows, header, body, left, formats, package, grid)


def _narrowed(column: pl.Series) -> pl.Series:
    """A workbook stores 2014 as 2014.0, and a day as its midnight."""
    if column.dtype == pl.Float64 and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.cast(pl.Date)
    return column.replace("", None) if column.dtype == pl.String else column
