"""The user's overrides."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from appraiser.curate import names, operands
from appraiser.runtime.errors import AppraiserError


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
    #: The decimal mark, "." or ",", of figures such as 1.299 that could have either.
    decimal: str | None = None
    #: The column with the date on which each price was seen, or "none".
    date: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise AppraiserError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        for option in ("keep", "drop"):
            given = getattr(self, option) or ()
            object.__setattr__(self, option, (given,) if isinstance(given, str) else tuple(given))


def matching(table: pl.DataFrame, condition: str | None) -> pl.Series:
    """Whether each row meets an SQL condition. Numbers and dates compare as such, however the file spells them.

    >>> matching(pl.DataFrame({"Year": ["2019", "998", None]}), "year > 2000").to_list()
    [True, False, False]
    """
    if not condition:
        return pl.repeat(True, len(table), eager=True)
    if operands.may_name_a_table(condition):  # polars would open that file or address as it parses
        raise AppraiserError("--where tests the rows' own columns, and cannot take rows FROM elsewhere.")
    try:
        mentioned = pl.sql_expr(condition).meta.root_names()
        columns = {name: table[names.find(name, table.columns, "--where")] for name in mentioned}
        test, values = operands.typed(condition, columns)
        meets = pl.DataFrame(values).select(pl.sql_expr(test).cast(pl.Boolean).fill_null(False)).to_series()
        return meets if values else pl.repeat(meets.item(), len(table), eager=True)
    except pl.exceptions.PolarsError as error:
        raise AppraiserError(
            f"--where cannot apply {condition!r}: {str(error).splitlines()[0]}. Write SQL such as "
            """year > 2015 AND "Main Category" = 'Toys'."""
        ) from error
