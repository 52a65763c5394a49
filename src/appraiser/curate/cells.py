"""Cells as text, numbers and dates, the same whichever format stored them."""

from collections import Counter

import polars as pl

from appraiser.tables import money
from appraiser.tables.text import as_text

_SPELLINGS = {
    **dict.fromkeys(("", "N/A", "n/a", "#N/A", "NA", "NaN", "nan", "null", "NULL", "<NA>")),
    **dict.fromkeys(("True", "TRUE"), "true"),
    **dict.fromkeys(("False", "FALSE"), "false"),
}
_PLACEHOLDER = r"^(?i:[-–—?.]*|none|nil|na|n/a|unknown)$"

_ISO = "%Y-%m-%d"
_SURE_DATES = (_ISO, "%Y/%m/%d", "%d.%m.%Y", "%B %d, %Y", "%d %B %Y", "%d-%B-%Y")
_DATES = (*_SURE_DATES, "%m/%d/%y", "%d/%m/%y", "%m/%d/%Y", "%d/%m/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%y")
_TIME_OF_DAY = r"[T ]+[0-9]{1,2}:[0-9]{2}.*$"


def tidy(text: pl.Expr) -> pl.Expr:
    """One spelling for missing values, booleans and whole numbers."""
    return text.str.strip_chars().str.replace(r"^(-?[0-9]+)\.0$", "${1}").replace(_SPELLINGS)


def text(column: pl.Series) -> pl.Series:
    return as_text(column).to_frame("cell").select(tidy(pl.col("cell"))).to_series().alias(column.name)


def filled(column: pl.Series) -> pl.Series:
    """Whether each cell holds something other than a blank or a placeholder such as a dash."""
    return ~text(column).str.contains(_PLACEHOLDER).fill_null(True)


def counts(column: pl.Series) -> Counter[str]:
    return Counter(dict(column.drop_nulls().alias("value").value_counts().sort("value").iter_rows()))


def numbers(column: pl.Series, mark: str = ".") -> pl.Series:
    """Float64, null where a cell is not one number. Infinities and NaN are left to `finite`."""
    if column.dtype == pl.Float64 or column.dtype.is_integer() or column.dtype in (pl.Boolean, pl.Null):
        return column.cast(pl.Float64)
    mark = mark if column.dtype == pl.String else "."
    spelled = column if column.dtype == pl.String else as_text(column)
    if mark == "." and (plain := spelled.cast(pl.Float64, strict=False)).null_count() == spelled.null_count():
        return plain
    return spelled.to_frame("cell").select(_AMOUNTS[mark]).to_series().alias(column.name)


_AMOUNTS = {mark: money.amounts(pl.col("cell"), mark) for mark in ".,"}


def finite(values: pl.Expr) -> pl.Expr:
    return pl.when(values.is_finite()).then(values)


def date_formats(column: pl.Series) -> list[str]:
    """The formats that read the most cells, if that is nearly all. Two mean that day and month could be swapped."""
    days = column.drop_nulls().str.replace(_TIME_OF_DAY, "")
    if 2 * days.str.contains(r"^\w{1,9}[-/. ]\w{1,9}[-/., ]+[0-9]{2,4}$").sum() <= len(days):
        return []
    read = {
        spelling: days.to_frame("day").select(_years(pl.col("day"), spelling)).count().item() for spelling in _DATES
    }
    most = max(read.values())
    return [spelling for spelling, count in read.items() if count == most >= 0.9 * len(days)]


def years(text: pl.Expr, spelling: str) -> pl.Expr:
    """Dates as years with a fraction. ISO dates are read too, since typed files give those."""
    day = text.str.strip_chars().str.replace(_TIME_OF_DAY, "")
    return pl.coalesce(_years(day, each) for each in dict.fromkeys((spelling, *_SURE_DATES)))


def _years(day: pl.Expr, spelling: str) -> pl.Expr:
    year = day.str.to_date(spelling, strict=False, cache=False).cast(pl.Float64) / 365.2425 + 1970
    return pl.when(year > 1000).then(year)  # %Y also takes the 24 of "3/5/24"
