"""Writing a workbook: text stays text, numbers stay numbers, and no digit is lost."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables.columns import ordered_words

MOST_COLUMNS = 16_384
_MOST_ROWS, _MOST_CHARACTERS, _MOST_DIGITS = 1_048_576, 32_767, 15
# Text that a spreadsheet can hold as a number and show with the same digits: not 007, and not a barcode.
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,10})(?:\.[0-9]+)?$"
_DATE_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
_IDENTIFIERS = {"sku", "id", "code", "mpn", "ref", "reference", "nr", "no", "artikelnummer"}
#: A spreadsheet counts days, and 1970 began on this one.
_UNIX_EPOCH, _DAY_MICROSECONDS = 25_569, 86_400e6

#: What a cell holds, and its number format.
Cell = tuple[str | float | bool | None, str | None]


def write_workbook(batches: Iterable[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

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
        self._writers = {str: self._sheet.write_string, bool: self._sheet.write_boolean}
        self._height = 0

    def append(self, batch: pl.DataFrame) -> None:
        if not self._height:
            self._write_header(batch)
        if self._height + batch.height > _MOST_ROWS:
            raise AppraiserError(f"An Excel sheet holds only {_MOST_ROWS:,} rows. Write a .csv or .parquet file.")
        for row in zip(*(cells_of(column, _format_if_computed(column)) for column in batch), strict=True):
            for position, (value, number_format) in enumerate(row):
                if value is not None:
                    write = self._writers.get(type(value), self._sheet.write_number)
                    write(self._height, position, value, number_format and self._format(number_format))
            self._height += 1

    def _write_header(self, batch: pl.DataFrame) -> None:
        for position, column in enumerate(batch):
            self._sheet.set_column(position, position, width_of(column))
            self._sheet.write_string(0, position, column.name, self._bold)
        self._sheet.freeze_panes(1, 0)
        self._height = 1


def width_of(column: pl.Series) -> int:
    sample = column.head(100).round(2) if column.dtype.is_float() else column.head(100)
    return min(50, max(10, 2 + max(len(text or "") for text in [column.name, *sample.cast(pl.String)])))


def fitting_format(column: pl.Series) -> str | None:
    """For figures that were rounded, as many decimals as they have. Others show two, unless they are small."""
    if not column.dtype.is_float():
        return None
    places = next((places for places in (0, 2, 3, 4) if (column == column.round(places)).all()), None)
    if places is None:
        return "#,##0.00" if (column.abs() >= 0.1).all() else None
    return f"#,##0.{'0' * places}".rstrip(".")


def _format_if_computed(column: pl.Series) -> str | None:
    """An estimate keeps all of its digits, and shows two decimals."""
    is_computed = column.dtype.is_float() and (column != column.round(6)).any() and (column.abs() >= 0.1).all()
    return "#,##0.00" if is_computed else None


def cells_of(column: pl.Series, float_format: str | None) -> list[Cell]:
    dtype = column.dtype
    if dtype == pl.Boolean:
        return [(value, None) for value in column]
    if pattern := _DATE_FORMATS.get(dtype.base_type()):
        if getattr(dtype, "time_zone", None) is None and (dtype == pl.Time or (column.dt.year() > 1900).all()):
            return [(day, pattern) for day in _day_numbers(column)]
    elif dtype.is_float():
        return [(value, float_format) for value in column.set(~column.is_finite(), None)]
    elif dtype.is_integer() and (column.cast(pl.Float64).abs() < 10**_MOST_DIGITS).all():
        return [(value, "0") for value in column]

    text = column.cast(pl.String)
    if (text.str.len_chars() > _MOST_CHARACTERS).any():
        raise AppraiserError(
            f"The column {column.name!r} has a cell longer than the {_MOST_CHARACTERS:,} characters that Excel "
            "holds. Write a .csv or .parquet file."
        )
    if _holds_numbers(text):
        return [(cell and float(cell), cell and _same_decimals(cell)) for cell in text]
    return [(cell, None) for cell in text]


def _day_numbers(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Time:
        return column.cast(pl.Int64) / (1000 * _DAY_MICROSECONDS)
    return column.dt.epoch("us") / _DAY_MICROSECONDS + _UNIX_EPOCH


def _holds_numbers(text: pl.Series) -> bool:
    """Whether text loses nothing as numbers. The SKUs 90.750 and 90.75 would become one."""
    if not (text.str.contains(_PLAIN_NUMBER) & (text.str.len_bytes() <= _MOST_DIGITS)).all():
        return False
    if _IDENTIFIERS.intersection(ordered_words(text.name)[-1:]) and text.str.contains(".", literal=True).any():
        return False
    return text.n_unique() == text.cast(pl.Float64).n_unique()


def _same_decimals(figure: str) -> str:
    """The format that shows 12.50 as 12.50."""
    return f"0.{'0' * len(figure.partition('.')[2])}".rstrip(".")
