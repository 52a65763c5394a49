"""Writing a number as a file writes its own: with its decimal mark, grouping, and the signs and words around it."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, money

_GAPS = " '’\u00a0\u202f"
_amount = re.compile(rf"(\D*?)(\d+(?:[.,{_GAPS}]\d+)*)([.,][-–—]+)?(\D*)").fullmatch


def plain(value: float, fewest_decimals: int = 0) -> str:
    """A number without an exponent or rounding noise. Cents get both of their digits.

    >>> plain(12.0), plain(12.5), plain(0.1 + 0.2, 3)
    ('12', '12.50', '0.300')
    """
    exact = Decimal(f"{value:.15g}")
    needed = max(0, -int(exact.as_tuple().exponent))
    return f"{exact:.{fewest_decimals if needed <= fewest_decimals else max(needed, 2)}f}"


def file_mark(table: pl.DataFrame) -> str | None:
    """The decimal mark of most figures in a table of text, if any show it."""
    texts = pl.concat(table.head(1000).get_columns())
    figures = texts.filter(texts.str.contains(rf"^\D{{0,5}}\d[\d.,{_GAPS}]*[.,]\d+\D{{0,5}}$"))
    return money.decimal_mark(figures).mark if cells.numbers(figures).count() else None


@dataclass(frozen=True)
class NumberStyle:
    mark: str
    #: Between groups of digits, or empty.
    gap: str
    is_indian: bool
    #: A typical cell, to follow where the old one holds no amount.
    example: str

    @classmethod
    def of(cls, column: pl.Series, default_mark: str = ".") -> "NumberStyle":
        amounts = [match for cell in column.drop_nulls() if (match := _amount(cell))]
        has_marks = any(re.search("[.,]", match[2]) for match in amounts)
        mark = money.decimal_mark(column).mark if has_marks else default_mark
        wholes = [match[2].partition(mark)[0] for match in amounts]
        gaps = Counter("".join(re.findall(r"\D", whole)[:1]) for whole in wholes if len(whole) > 3)
        shapes = {(match[1], match[4]): match[0] for match in reversed(amounts)}
        commonest = Counter((match[1], match[4]) for match in amounts).most_common(1)
        is_indian = any(re.search(r"\D\d\d\D", whole) for whole in wholes)
        return cls(
            mark, max(gaps, key=gaps.__getitem__, default=""), is_indian, shapes[commonest[0][0]] if amounts else "0"
        )

    def respelled(self, old: str | None, value: float) -> str:
        """`value` in place of the amount in a cell.

        >>> NumberStyle.of(pl.Series(["1.299,00 €"])).respelled("999,00 € VB", 1049.5)
        '1.049,50 € VB'
        """
        match = _amount(old or "") or _amount(self.example)
        assert match
        before, figure, dash, after = match.groups("")
        if re.search(r"[^\W\d]", after):  # the word may be a multiplier, as in 12k and 5 lakh
            worth, bare = cells.numbers(pl.Series([match[0], figure]), self.mark)
            value *= abs(bare / worth) if worth and bare else 1
        whole, _, decimals = plain(value, len(figure.partition(self.mark)[2])).partition(".")
        groups = r"(?<=\d)(?=(\d\d)*\d{3}$)" if self.is_indian else r"(?<=\d)(?=(\d{3})+$)"
        ending = self.mark + decimals if decimals else dash
        return re.sub("[-−]$|^[-−]", "", before) + re.sub(groups, self.gap, whole) + ending + after


def with_values(column: pl.Series, values: pl.Series) -> pl.Series:
    """`column` with the `values` that are not null. It keeps its type, unless that would change a new number."""
    if column.dtype == pl.String:
        style = NumberStyle.of(column)
        new = [old if value is None else style.respelled(old, value) for old, value in zip(column, values, strict=True)]
        return pl.Series(column.name, new, pl.String)
    if not (column.dtype.is_numeric() or column.dtype == pl.Null):
        raise AppraiserError(f"Cannot write new numbers into {column.name!r}, which holds {column.dtype}.")
    if column.dtype != pl.Null:
        cast = values.cast(column.dtype, strict=False)
        if cast.null_count() == values.null_count() and cast.cast(pl.Float64).is_close(values, rel_tol=1e-7).all():
            return cast.zip_with(cast.is_not_null(), column).alias(column.name)
    return values.cast(pl.Float64).fill_null(column.cast(pl.Float64)).alias(column.name)
