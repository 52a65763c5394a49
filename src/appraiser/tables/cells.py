"""Cells as text and numbers, the same whichever format stored them."""

from collections import Counter

import polars as pl

from appraiser.tables import money, unit_names, units
from appraiser.tables.text import as_text
from appraiser.tables.uncalculated import UNCALCULATED

_SPELLINGS = {
    **dict.fromkeys(("", "N/A", "n/a", "#N/A", UNCALCULATED, "NA", "NaN", "nan", "null", "NULL", "<NA>")),
    **dict.fromkeys(("True", "TRUE"), "true"),
    **dict.fromkeys(("False", "FALSE"), "false"),
}
_PLACEHOLDER = r"^(?i:[-–—?.]*|none|nil|na|n/a|unknown)$"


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
    plain = spelled.cast(pl.Float64, strict=False) if mark == "." else pl.Series(dtype=pl.Float64).clear(len(spelled))
    if plain.null_count() == spelled.null_count():
        return plain.alias(column.name)
    return spelled.to_frame("cell").select(_AMOUNTS[mark]).to_series().fill_null(plain).alias(column.name)


_AMOUNTS = {mark: money.amounts(pl.col("cell"), mark) for mark in ".,"}


def quantities(column: pl.Series, mark: str, unit: str) -> pl.Series:
    """As `numbers`, with figures in a unit of the kind of `unit`, or of the one that the column's name gives.

    >>> quantities(pl.Series("weight_kg", ["6,8 kg", "500 g", "2", "3 cm"]), ".", "").to_list()
    [6.8, 0.5, 2.0, None]
    """
    values = numbers(column, mark)
    if column.dtype != pl.String or values.null_count() == column.null_count():
        return values
    bare, found = units.split(column)
    sizes = {spelling: unit_names.worth(spelling, unit, column.name) for spelling in found.drop_nulls().unique()}
    if not any(sizes.values()):
        return values
    worth = found.replace_strict(sizes, default=None, return_dtype=pl.Float64)
    return values.fill_null((numbers(bare, mark) * worth).round_sig_figs(12))


def figures(column: pl.Series) -> pl.Series:
    """Text cells without the unit after their figure."""
    return column.zip_with(column.str.contains(money.MONEY).fill_null(True), units.split(column)[0])


def finite(values: pl.Expr) -> pl.Expr:
    return pl.when(values.is_finite()).then(values)
