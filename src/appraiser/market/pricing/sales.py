"""Whether a sale runs today, by its first and last day."""

from datetime import date

import polars as pl

from appraiser.tables import cells, dates

_PERIOD = r"^(\d{4}-\d\d-\d\d[^/]*)/\s*(\d{4}-\d\d-\d\d.*)$"


def is_running(table: pl.DataFrame, starts: str | None, ends: str | None) -> pl.Series:
    """Row for row. A sale without dates runs. Null where a date cannot be read, or could be either side of today."""
    today = dates.parse(pl.Series([date.today().isoformat()]), dates.ISO).item()
    running = pl.repeat(True, len(table), eager=True)
    if starts:
        running &= _agreed([years <= today for years in _readings(table[starts], "${1}")], table[starts])
    if ends:
        running &= _agreed([years >= today for years in _readings(table[ends], "${2}")], table[ends])
    return running


def _readings(column: pl.Series, part_of_period: str) -> list[pl.Series]:
    """The dates as years: twice, if day and month could be swapped."""
    text = cells.text(column).str.replace(_PERIOD, part_of_period)
    return [dates.parse(text, spelling) for spelling in dates.formats(text, is_named_as_date=True) or [dates.ISO]]


def _agreed(answers: list[pl.Series], column: pl.Series) -> pl.Series:
    is_empty = ~cells.filled(column) | cells.text(column).str.starts_with("0000-00-00").fill_null(False)
    return answers[0].set((answers[0] != answers[-1]).fill_null(True), None) | is_empty
