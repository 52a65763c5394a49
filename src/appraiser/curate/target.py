"""Reading the values of the column to predict."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct, field

from appraiser.curate import names
from appraiser.curate.tasks import LABEL, NUMBER, PRICE, Task, task_named
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import cells, money
from appraiser.tables.nested import lossless_text

_SAMPLE_CELLS = 20_000
_MOST_DECIMALS = 8
_CODES = {"€": "EUR", "£": "GBP", "₹": "INR", "Rs": "INR", "₫": "VND"}


class TargetSpec(Struct, frozen=True):
    """How to read the column to predict. Stored as `Plan` describes."""

    column: str = field(name="column")
    task_name: str = field(name="task")
    decimal_mark: str = field(name="mark", default=".")
    currency: str | None = field(name="currency", default=None)
    #: The column that names each row's currency, if there is one.
    currency_column: str | None = field(name="currency_column", default=None)
    #: Each label as the training file gave it, by its tidy spelling.
    labels: dict[str, Any] = field(name="labels", default_factory=dict)
    #: How many decimals the training prices had, and so estimates get.
    decimals: int | None = field(name="decimals", default=None)

    @property
    def task(self) -> Task:
        return task_named(self.task_name)

    def values(self, column: pl.Series) -> pl.Series:
        """Float64 or labels, null where a cell is unusable."""
        if self.task.has_classes:
            spellings, known = _label_spellings(column), pl.Series(list(self.labels.values()))
            unseen = None if known.dtype == pl.Boolean else spellings.cast(known.dtype, strict=False)
            return spellings.replace_strict(list(self.labels), known, default=unseen).alias(self.column)
        values = cells.numbers(column, self.decimal_mark).alias(self.column)
        return values.set(pl.Series(~self.task.is_usable(values.to_numpy())), None)

    def faults(self, unusable: pl.Series) -> pl.Series:
        """Why each of these cells gives no value."""
        noun = self.task.noun
        faults = pl.repeat(f"unreadable {noun}", len(unusable), eager=True)
        if self.task == PRICE:
            faults = faults.set(
                (cells.numbers(unusable, self.decimal_mark) <= 0).fill_null(False), "zero or negative price"
            )
        return faults.set(~cells.filled(unusable), f"no {noun}")

    def currencies(self, rows: pl.DataFrame) -> pl.Series:
        """The currency that each row names, if any."""
        if self.task == PRICE and self.currency_column and self.currency_column in rows:
            return cells.text(rows[self.currency_column]).str.to_uppercase()
        if self.task != PRICE or rows[self.column].dtype != pl.String:
            return pl.Series(dtype=pl.String).clear(len(rows))
        shapes = rows[self.column].str.replace_all("[0-9][0-9.,]*", "1")  # few distinct ones are left to read
        distinct = shapes.unique().drop_nulls()
        named = distinct.to_frame("cell").select(money.currency_of(pl.col("cell"))).to_series()
        return shapes.replace_strict(distinct, named, default=None, return_dtype=pl.String)

    def check_currencies(self, counts: Counter[str]) -> None:
        """Refuse prices in several currencies: no exchange rate is known here, and `$` is not always USD."""
        found = {_CODES.get(name, name) for name in counts}
        if len(found) > 1:
            commonest = counts.most_common(1)[0][0]
            pick = f"ILIKE '%{commonest}%'"
            tally = ", ".join(f"{name} in {count:,} rows" for name, count in counts.most_common(8))
            column = self.currency_column or self.column
            column = column if column.isidentifier() else f'\\"{column}\\"'
            raise AppraiserError(
                f'{self.column!r} mixes currencies: {tally}. Convert them, or pick one with --where "{column} {pick}"'
            )
        both = found | {_CODES.get(self.currency, self.currency)} if self.currency else found
        could_be_one_dollar = "$" in both and all(name[-1] in "$D" for name in both)
        if len(both) > 1 and not could_be_one_dollar:
            raise AppraiserError(f"These prices are in {next(iter(counts))}, and the model's are in {self.currency}.")


def describe(table: pl.DataFrame, name: str, task_name: str | None, is_chosen: bool) -> TargetSpec:
    """How to read a target. `is_chosen` says that the user named it, so it need not be a price."""
    column = _sample(table[name])
    column = column.filter(cells.filled(column))
    notation = money.decimal_mark(column)
    task = task_named(task_name) if task_name else _guess_task(column, cells.numbers(column, notation.mark), is_chosen)
    if task.has_classes:
        return TargetSpec(name, task.name, labels=_labels(table[name]))
    if notation.doubt:
        log.warning("In %r, %s", name, notation.doubt)
    named = [other for other in table.columns if other != name and names_currency(other)]
    return TargetSpec(name, task.name, notation.mark, currency_column=min(named, key=len, default=None))


def decimals_of(prices: pl.Series) -> int | None:
    """The fewest decimals that spell all but a stray price. Prices that were computed have no such number.

    >>> decimals_of(pl.Series([19.99, 5.0])), decimals_of(pl.Series([9950.0])), decimals_of(pl.Series([1 / 3]))
    (2, 0, None)
    """
    values = prices.to_numpy()
    spelled = (np.isclose(values.round(places), values, rtol=1e-12, atol=0) for places in range(_MOST_DECIMALS + 1))
    return next((places for places, is_exact in enumerate(spelled) if is_exact.mean() >= 0.99), None)


def holds_money(text: pl.Series) -> bool:
    """Whether most cells with a figure are an amount with its currency."""
    figures = text.filter(text.str.contains("[0-9]")).head(100)
    short = figures.filter(figures.str.len_bytes() < 30)
    return 2 * short.str.contains(f"^(?:{money.MONEY}|SR [0-9.,]+)$").sum() > len(figures) > 0


def names_currency(name: str) -> bool:
    rest = names.words(name) - names.CURRENCY
    return rest < names.words(name) and rest <= names.PRICE | {"code", "iso", "symbol", "name", "id"}


def _sample(column: pl.Series) -> pl.Series:
    column = column.drop_nulls()
    return column.gather_every(len(column) // _SAMPLE_CELLS + 1)


def _guess_task(column: pl.Series, numbers: pl.Series, is_chosen: bool) -> Task:
    words, values = names.words(column.name), numbers.drop_nulls()
    is_numeric = column.dtype != pl.Boolean and 2 * len(values) > len(column)
    is_money = bool(words & (names.PRICE | names.MONEY) and not words & names.BAND) or holds_money(cells.text(column))
    if is_money and not (is_chosen and (values < 0).sum() > 0.05 * len(values)):
        return PRICE if is_numeric or not is_chosen or names.price_rank(column.name) > 1 else LABEL
    if not is_numeric:
        return LABEL
    is_coded = words & (names.LABEL - {"y", "target"} | names.BAND) or (words & names.LABEL and values.n_unique() <= 10)
    return LABEL if values.n_unique() <= 2 or (is_coded and (values == values.round()).all()) else NUMBER


def _label_spellings(column: pl.Series) -> pl.Series:
    """Labels are compared as they are spelled: markup in one is part of its name."""
    tidy = cells.tidy(pl.col("cell").str.replace(r"^\+([0-9]+)$", "${1}"))
    return lossless_text(column).to_frame("cell").select(tidy).to_series()


def _labels(column: pl.Series) -> dict[str, Any]:
    given = column.drop_nulls().unique(maintain_order=True)
    if len(given) > max(50, column.count() / 2):
        raise AppraiserError(
            f"{column.name!r} has {len(given):,} different values in {column.count():,} rows: too many for labels. "
            "Choose another --target, or --task number if they are numbers."
        )
    spellings = _label_spellings(given)
    given, spellings = given.filter(spellings.is_not_null()), spellings.drop_nulls()
    if not (given.dtype.is_integer() or given.dtype.is_float() or given.dtype == pl.Boolean):
        given = given.str.strip_chars() if given.dtype == pl.String else spellings
        whole = given.cast(pl.Int64, strict=False)
        given = whole if whole.cast(pl.String).equals(given) else given
    return dict(reversed(list(zip(spellings, given, strict=True))))
