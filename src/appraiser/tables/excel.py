"""Writing a workbook: text stays text, numbers stay numbers, and no digit is lost."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import xlsxwriter

from appraiser.runtime.errors import AppraiserError

_MOST_ROWS, _MOST_CHARACTERS, _MOST_DIGITS = 1_048_576, 32_767, 15
# Text that a spreadsheet can hold as a number and show with the same digits: not 007, and not a barcode.
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,10})(?:\.[0-9]+)?$"
_DATE_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


def write_workbook(batches: Iterable[pl.DataFrame], path: Path) -> None:
    with (
        TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as workbook,
    ):
        sheet = _Sheet(workbook)
        for batch in batches:
            sheet.append(batch)


class _Sheet:
    def __init__(self, workbook: Any) -> None:
        self._sheet = workbook.add_worksheet()
        self._bold = workbook.add_format({"bold": True})
        self._format = cache(lambda pattern: workbook.add_format({"num_format": pattern}))
        self._height = 0

    def append(self, batch: pl.DataFrame) -> None:
        if not self._height:
            self._write_header(batch)
        if self._height + batch.height > _MOST_ROWS:
            raise AppraiserError(f"An Excel sheet holds only {_MOST_ROWS:,} rows. Write a .csv or .parquet file.")
        for row in zip(*map(self._cells, batch), strict=True):
            for position, (write, value, style) in enumerate(row):
                if value is not None:
                    write(self._height, position, value, style)
            self._height += 1

    def _write_header(self, batch: pl.DataFrame) -> None:
        for position, column in enumerate(batch.head(100)):
            width = max(len(text or "") for text in [column.name, *column.cast(pl.String)])
            self._sheet.set_column(position, position, min(50, max(10, width + 2)))
            self._sheet.write_string(0, position, column.name, self._bold)
        self._sheet.freeze_panes(1, 0)
        self._height = 1

    def _cells(self, column: pl.Series) -> list[tuple[Any, Any, Any]]:
        """For each cell: the method that writes it, its value and its format."""
        sheet, dtype = self._sheet, column.dtype
        if dtype == pl.Boolean:
            return [(sheet.write_boolean, value, None) for value in column]
        if pattern := _DATE_FORMATS.get(dtype.base_type()):
            if getattr(dtype, "time_zone", None) is None:
                return [(sheet.write_datetime, value, self._format(pattern)) for value in column]
        elif dtype.is_float():
            # An estimate keeps all of its digits, and shows two decimals.
            is_computed = (column != column.round(6)).any() and (column.abs() >= 0.1).all()
            style = self._format("#,##0.00") if is_computed else None
            return [(sheet.write_number, value, style) for value in column.set(~column.is_finite(), None)]
        elif dtype.is_integer() and (column.cast(pl.Float64).abs() < 10**_MOST_DIGITS).all():
            return [(sheet.write_number, value, self._format("0")) for value in column]

        text = column.cast(pl.String)
        if (text.str.len_chars() > _MOST_CHARACTERS).any():
            raise AppraiserError(
                f"The column {column.name!r} has a cell longer than the {_MOST_CHARACTERS:,} characters that Excel "
                "holds. Write a .csv or .parquet file."
            )
        if (text.str.contains(_PLAIN_NUMBER) & (text.str.len_bytes() <= _MOST_DIGITS)).all():
            return [(sheet.write_number, cell and float(cell), cell and self._decimals(cell)) for cell in text]
        return [(sheet.write_string, cell, None) for cell in text]

    def _decimals(self, figure: str) -> Any:
        """The format that shows 12.50 as 12.50."""
        decimals = figure.partition(".")[2]
        return self._format(f"0.{'0' * len(decimals)}" if decimals else "0")
