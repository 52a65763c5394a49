"""The user's overrides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, dates


@dataclass(frozen=True)
class Choices:
    target: str | None = None
    #: "price", "number" or "label".
    task: str | None = None
    #: Columns to use even if they look like a leak or an id.
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    #: Rows that share this column's value stay on one side of a split.
    group: str | None = None
    #: An SQL condition that the rows to learn from must meet.
    where: str | None = None

    def __post_init__(self) -> None:
        for option in ("keep", "drop"):
            given = getattr(self, option) or ()
            object.__setattr__(self, option, (given,) if isinstance(given, str) else tuple(given))


def _iso_dates(column: pl.Series) -> pl.Series:
    """Only in this spelling does the order of text follow that of time."""
    text = cells.text(column)
    spelling = next(iter(dates.formats(text, bool(names.words(text.name) & names.DATE))), dates.ISO)
    return pl.select(dates.as_iso(dates.years(pl.lit(text), spelling))).to_series()


def matching(table: pl.DataFrame, condition: str | None) -> pl.Series:
    """Whether each row meets an SQL condition. A column compared with a number or an ISO date is read as such.

    >>> matching(pl.DataFrame({"Year": ["2019", "998", None]}), "year > 2000").to_list()
    [True, False, False]
    """
    if not condition:
        return pl.repeat(True, len(table), eager=True)
    try:
        test = pl.sql_expr(condition)
        operands = {}
        for name in test.meta.root_names():
            column = table[names.find(name, table.columns, "--where")]
            compared = rf'(?i)\b{re.escape(name)}["`]?\s*(?:[-+*/=<>!]+|(?:not\s+)?(?:between|in))[\s(]*'
            if re.search(rf"{compared}-?\.?\d", condition):
                sample = ColumnProfile(column.drop_nulls().head(1000))
                column = cells.quantities(column, sample.decimal_mark, sample.unit)
            elif re.search(rf"{compared}'\d{{4}}-\d\d-\d\d'", condition):
                column = _iso_dates(column)
            operands[name] = column
        meets = pl.DataFrame(operands).select(test.cast(pl.Boolean).fill_null(False)).to_series()
        return meets if operands else pl.repeat(meets.item(), len(table), eager=True)
    except pl.exceptions.PolarsError as error:
        raise AppraiserError(
            f"--where cannot apply {condition!r}: {str(error).splitlines()[0]}. Write SQL such as "
            """year > 2015 AND "Main Category" = 'Toys'."""
        ) from error
