"""Writing a number as a file writes its own: with its decimal mark, grouping, and the signs and words around it."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, money
from appraiser.tables.numbers import GRAMMARS, OTHER_MARK
from appraiser.tables.price_layouts import layout_of

_GAPS = " '’\u00a0\u202f"
_PLAIN_GAPS = str.maketrans(_GAPS + "٫٬", " ''  .,")
_FIGURE = re.compile(rf"([.,]?\d+(?:[.,٫٬{_GAPS}]\d+)*)([.,][-–—]+)?")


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


def usual_mark(table: pl.DataFrame, separator: str) -> str:
    """Where no figure shows the mark: spreadsheets separate by semicolons when it is the comma."""
    return file_mark(table) or ("," if separator == ";" else ".")


class _Amount(NamedTuple):
    before: str
    figure: str
    #: What stands for no cents, as in 99.–
    dash: str = ""
    after: str = ""
    #: What a word multiplies the figure by, as in 12k.
    scale: float = 1


_layout_of = lru_cache(4096)(layout_of)


def _amount(cell: str) -> _Amount | None:
    """A cell's one amount and the text around it."""
    terms = _layout_of(re.sub(r"\d", "0", cell).translate(_PLAIN_GAPS)).terms
    if len(terms) != 1 or not (match := _FIGURE.match(cell, terms[0].start)):
        return None
    before = re.sub("[-−]$|^[-−]", "", cell[: match.start()]) if terms[0].factor < 0 else cell[: match.start()]
    return _Amount(before, match[1], match[2] or "", cell[match.end() :], abs(terms[0].factor))


def can_respell(text: pl.Series) -> pl.Series:
    """Whether each cell has one figure, which another can replace. "1億2000万" has two, and a record has fields."""
    shapes = text.str.replace_all("[0-9]", "0")
    return shapes.is_in([shape for shape in shapes.drop_nulls().unique() if _amount(shape)])


@dataclass(frozen=True)
class NumberStyle:
    mark: str
    #: Between groups of digits, or empty.
    gap: str
    is_indian: bool
    #: To follow where the old cell holds no amount.
    typical: _Amount

    @classmethod
    def of(cls, column: pl.Series, mark: str | None = None, usual_mark: str = ".") -> "NumberStyle":
        """`mark` is the one that the column was read with, if that is known. `usual_mark` is for whole figures."""
        amounts = [amount for cell in column.drop_nulls() if (amount := _amount(cell))]
        if not any(re.search("[.,]", amount.figure) for amount in amounts):
            mark = usual_mark
        mark = mark or money.decimal_mark(pl.Series([each.before + each.figure + each.after for each in amounts])).mark
        wholes = [amount.figure.partition(mark)[0] for amount in amounts]
        gaps = Counter(found[1] for whole in wholes if (found := re.search(r"\d(\D?)\d{3}$", whole)))
        wordings = Counter((amount.before, amount.after) for amount in amounts)
        typical = max(amounts, key=lambda amount: wordings[amount.before, amount.after], default=_Amount("", "0"))
        is_indian = any(re.search(r"\D\d\d\D", whole) for whole in wholes)
        return cls(mark, max(gaps, key=gaps.__getitem__, default=""), is_indian, typical)

    def respelled(self, old: str | None, value: float) -> str:
        """`value` in place of the amount in a cell.

        >>> NumberStyle.of(pl.Series(["1.299,00 €"])).respelled("999,00 € VB", 1049.5)
        '1.049,50 € VB'
        """
        before, figure, dash, after, scale = _amount(old or "") or self.typical
        other = OTHER_MARK[self.mark]
        if re.match(GRAMMARS[other], figure) and not re.match(GRAMMARS[self.mark], figure):  # as it was read
            return NumberStyle.of(pl.Series([before + figure + after]), other).respelled(old, value)
        whole, _, decimals = plain(value / scale, len(figure.partition(self.mark)[2])).partition(".")
        groups = r"(?<=\d)(?=(\d\d)*\d{3}$)" if self.is_indian else r"(?<=\d)(?=(\d{3})+$)"
        return before + re.sub(groups, self.gap, whole) + (self.mark + decimals if decimals else dash) + after


def with_values(column: pl.Series, values: pl.Series, mark: str | None, usual: str = ".") -> pl.Series:
    """`column` with the `values` that are not null. It keeps its type, unless that would change a new number."""
    if column.dtype == pl.String:
        style = NumberStyle.of(column, mark, usual)
        new = [old if value is None else style.respelled(old, value) for old, value in zip(column, values, strict=True)]
        return pl.Series(column.name, new, pl.String)
    if not (column.dtype.is_numeric() or column.dtype == pl.Null):
        raise AppraiserError(f"Cannot write new numbers into {column.name!r}, which holds {column.dtype}.")
    if column.dtype != pl.Null:
        cast = values.cast(column.dtype, strict=False)
        if cast.null_count() == values.null_count() and cast.cast(pl.Float64).is_close(values, rel_tol=1e-7).all():
            return cast.zip_with(cast.is_not_null(), column).alias(column.name)
    return values.cast(pl.Float64).fill_null(column.cast(pl.Float64)).alias(column.name)
