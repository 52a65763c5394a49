"""Dates in any usual spelling, as years with a fraction."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from appraiser.runtime.progress import log

ISO = "%Y-%m-%d"
_SURE = (ISO, "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%B %d, %Y", "%d %B %Y", "%d-%B-%Y", "%d-%B-%y")
_SPELLINGS = (*_SURE, "%m/%d/%y", "%d/%m/%y", "%m/%d/%Y", "%d/%m/%Y", "%d-%m-%Y", "%m-%d-%Y")
_TIME_OF_DAY = r"[T ]+[0-9]{1,2}:[0-9]{2}.*$"
_WRITTEN = r"^\w{1,9}[-/. ]+\w{1,9}[-/., ]+[0-9]{2,4}$"
# A spreadsheet's count of days, from 1954 to 2064, which a cell shows once it has lost its date format.
_SERIAL = r"^([2-5][0-9]{4})(?:[.,][0-9]+)?$"
_SERIAL_OF_1970 = 25_569
DAYS_A_YEAR = 365.2425


def formats(column: pl.Series, is_named_as_date: bool) -> list[str]:
    """The formats that read the most cells, if that is nearly all. Two mean that day and month could be swapped."""
    days = column.drop_nulls().str.replace(_TIME_OF_DAY, "")
    is_serial, is_written = days.str.contains(_SERIAL), days.str.contains(_WRITTEN)
    # Serials alone look like any other number, so the column's name has to vouch for them.
    if is_named_as_date and is_serial.sum() >= 0.9 * len(days) > 0:
        return [ISO]
    if 2 * is_written.sum() <= len(days):
        return []
    written = days.filter(~is_serial).to_frame("day")
    read = {spelling: written.select(_years(pl.col("day"), spelling)).count().item() for spelling in _SPELLINGS}
    most = max(read.values())
    return [spelling for spelling, count in read.items() if count == most >= 0.9 * len(written)]


def years(text: pl.Expr, spelling: str) -> pl.Expr:
    """Dates in `spelling`, in one that cannot swap day and month, or as a spreadsheet's serial."""
    day = text.str.strip_chars().str.replace(_TIME_OF_DAY, "")
    serial = from_days(day.str.extract(_SERIAL).cast(pl.Float64) - _SERIAL_OF_1970)
    return pl.coalesce(*(_years(day, each) for each in dict.fromkeys((spelling, *_SURE))), serial)


def parse(text: pl.Series, spelling: str) -> pl.Series:
    return pl.select(years(pl.lit(text), spelling)).to_series()


def as_iso(years: pl.Expr) -> pl.Expr:
    """The reverse of `years`."""
    return ((years - 1970) * DAYS_A_YEAR).round().cast(pl.Int32).cast(pl.Date).cast(pl.String)


def _years(day: pl.Expr, spelling: str) -> pl.Expr:
    year = from_days(day.str.to_date(spelling, strict=False, cache=False).cast(pl.Float64))
    return pl.when(year > 1000).then(year)  # %Y also takes the 24 of "3/5/24"


def from_days(days_since_1970: pl.Expr) -> pl.Expr:
    return days_since_1970 / DAYS_A_YEAR + 1970


def as_days(years: np.ndarray) -> np.ndarray:
    """Whole days since 1970."""
    return np.round((years - 1970) * DAYS_A_YEAR)


def whole_days(years: np.ndarray) -> np.ndarray:
    return as_days(years) / DAYS_A_YEAR + 1970


def as_date(years: float) -> date:
    return date(1970, 1, 1) + timedelta(float(as_days(np.array(years))))


def may_swap(spelling: str) -> bool:
    """Whether a date with its day and month the other way round would be read without complaint."""
    return spelling.startswith(("%d/", "%d-%m", "%m/%d", "%m-%d"))


def warn_of_swap(name: str, spellings: list[str]) -> None:
    log.warning("The dates in %r could be %s or %s, and are read the first way.", name, *map(in_words, spellings[:2]))


def in_words(spelling: str) -> str:
    """A format as people write it.

    >>> in_words("%d/%m/%Y")
    'DD/MM/YYYY'
    """
    for code, letters in {"%s": "Unix time", "%d": "DD", "%m": "MM", "%B": "Month", "%Y": "YYYY", "%y": "YY"}.items():
        spelling = spelling.replace(code, letters)
    return spelling
