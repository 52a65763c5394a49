"""Reading the values of the column to predict."""

from __future__ import annotations

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct, field
from msgspec.structs import replace

from appraiser.curate import names
from appraiser.curate.decimal_marks import marks_by_file
from appraiser.curate.tasks import LABEL, NUMBER, PRICE, Task, task_named
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, currencies, money
from appraiser.tables.nested import lossless_text
from appraiser.tables.numbers import OTHER_MARK
from appraiser.tables.prices import Prices, with_ascii_digits
from appraiser.tables.reading import FILE_COLUMN

_SAMPLE_CELLS = 20_000
_MOST_DECIMALS = 8
#: Fewer rows than this share do not give their currency to the bare figures around them.
_STRAY_SHARE = 0.05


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
    #: The files whose decimal mark is not `decimal_mark`, with theirs.
    file_marks: dict[str, str] = field(name="file_marks", default_factory=dict)
    #: The user's choice of decimal mark, which holds for a test file too.
    given_mark: str | None = field(name="given_mark", default=None)
    #: The period or measure that most prices are for, such as "month". A price for another is left out.
    basis: str | None = field(name="basis", default=None)

    @property
    def task(self) -> Task:
        return task_named(self.task_name)

    @property
    def usual_mark(self) -> str | None:
        """The mark to expect in the other columns. A point may be only the default, so it says nothing."""
        return self.given_mark or ("," if self.decimal_mark == "," and not self.file_marks else None)

    def read(self, rows: pl.DataFrame) -> pl.Series:
        """The `values` of the target's column, with each file's own decimal mark."""
        values = self.values(rows[self.column])
        if not (self.file_marks and FILE_COLUMN in rows):
            return values
        others = replace(self, decimal_mark=OTHER_MARK[self.decimal_mark]).values(rows[self.column])
        return others.zip_with(rows[FILE_COLUMN].cast(pl.String).is_in(self.file_marks).fill_null(False), values)

    def with_marks(self, table: pl.DataFrame, usual: str | None = None) -> TargetSpec:
        """With the decimal marks of a table's files, as `marks_by_file` finds them."""
        if self.task.has_classes or self.column not in table:
            return self
        currency_column = self.currency_column if self.currency_column in table.columns else None
        marks = marks_by_file(table, self.column, currency_column, self.given_mark, usual)
        mark = next(iter(marks.values()), usual or ".")
        return replace(self, decimal_mark=mark, file_marks={file: own for file, own in marks.items() if own != mark})

    def with_currency(self, rows: pl.DataFrame) -> TargetSpec:
        """With the commonest currency of these rows, unless only stray cells name one."""
        named = cells.counts(self.currencies(rows))
        is_stray = named.total() <= _STRAY_SHARE * len(rows) or (named.total() == 1 and len(rows) > 5)
        return self if is_stray else replace(self, currency=named.most_common(1)[0][0])

    def values(self, column: pl.Series) -> pl.Series:
        """Float64 or labels, null where a cell is unusable."""
        if self.task.has_classes:
            spellings, known = _label_spellings(column), pl.Series(list(self.labels.values()))
            unseen = None if known.dtype == pl.Boolean else spellings.cast(known.dtype, strict=False)
            return spellings.replace_strict(list(self.labels), known, default=unseen).alias(self.column)
        if self.task == PRICE:
            prices = Prices(column)
            has_other_basis = (prices.bases != (self.basis or "")).fill_null(False)
            values = prices.amounts(self.decimal_mark).set(has_other_basis, None)
        else:
            values = _plain_numbers(column, self.decimal_mark)
        return values.set(pl.Series(~self.task.is_usable(values.to_numpy())), None).alias(self.column)

    def faults(self, unusable: pl.Series) -> pl.Series:
        """Why each of these cells gives no value."""
        noun = self.task.noun
        faults = pl.repeat(f"unreadable {noun}", len(unusable), eager=True)
        if self.task == PRICE:
            prices = Prices(unusable)
            faults = faults.set(prices.bases.is_not_null(), "price for another period or measure")
            faults = faults.set((prices.amounts(self.decimal_mark) <= 0).fill_null(False), "zero or negative price")
        return faults.set(~cells.filled(unusable), f"no {noun}")

    def currencies(self, rows: pl.DataFrame) -> pl.Series:
        """The currency that each row names, if any."""
        if self.task == PRICE and self.currency_column and self.currency_column in rows:
            return cells.text(rows[self.currency_column]).str.to_uppercase()
        if self.task != PRICE:
            return pl.Series(dtype=pl.String).clear(len(rows))
        return Prices(rows[self.column]).currencies

    def check_currencies(self, counts: Counter[str]) -> None:
        """Refuse prices in several currencies: no exchange rate is known here, and `$` is not always USD."""
        if not all(currencies.are_alike(*pair) for pair in combinations(counts, 2)):
            commonest = counts.most_common(1)[0][0]
            pick = "ILIKE '%{}%'".format(commonest.replace("'", "''"))
            tally = ", ".join(f"{name} in {count:,} rows" for name, count in counts.most_common(8))
            column = self.currency_column or self.column
            column = column if column.isidentifier() else '"{}"'.format(column.replace('"', '""'))
            condition = f"{column} {pick}"
            escaped = condition.replace('"', '\\"')
            raise AppraiserError(
                f'{self.column!r} mixes currencies: {tally}. Convert them, or pick one with --where "{escaped}"',
                suggested={"where": condition},
            )
        own = self.currency
        for name in counts:
            if own and name != own and not currencies.codes(name) & currencies.codes(own):
                raise AppraiserError(f"These prices are in {name}, and the model's are in {own}.")


def describe(
    table: pl.DataFrame, name: str, task_name: str | None, is_chosen: bool, decimal: str | None = None
) -> TargetSpec:
    """How to read a target. `is_chosen` says that the user named it, so it need not be a price."""
    column = _sample(table[name])
    column = column.filter(cells.filled(column))
    prices = Prices(column)
    task = task_named(task_name) if task_name else _guess_task(column, is_chosen)
    if task.has_classes:
        return TargetSpec(name, task.name, labels=_labels(table[name]))
    named = [other for other in table.columns if other != name and names_currency(other)]
    bases = cells.counts(prices.bases.filter(prices.amounts().is_not_null()).fill_null(""))
    basis = max(bases, key=bases.__getitem__, default="") or None
    spec = TargetSpec(
        name, task.name, currency_column=min(named, key=len, default=None), basis=basis, given_mark=decimal
    )
    return spec.with_marks(table)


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
    short = figures.filter(figures.str.len_chars() < 30)
    if 2 * len(short) <= len(figures):
        return False
    # A title may mention an amount among other words, and "12 KM" is no price unless something else says so.
    prices = Prices(short)
    is_typed = prices.currencies.str.contains(r"\p{Sc}|[^\x00-\x7f]{2}|[元円원]") & (short.str.count_matches(" ") <= 2)
    is_typed &= short.str.contains(r"^\S{0,5} ?\p{Sc}? ?\d")
    is_amount = short.str.contains(f"^(?:{money.MONEY}|SR [0-9.,]+)$") | is_typed.fill_null(False)
    return 2 * is_amount.sum() > len(figures)


def names_currency(name: str) -> bool:
    rest = names.words(name) - names.CURRENCY
    return rest < names.words(name) and rest <= names.PRICE | {"code", "iso", "symbol", "name", "id"}


def _sample(column: pl.Series) -> pl.Series:
    column = column.drop_nulls()
    return column.gather_every(len(column) // _SAMPLE_CELLS + 1)


def _plain_numbers(column: pl.Series, mark: str = ".") -> pl.Series:
    """Without the words and scales of prices: outside them, "12 m" and "18K" are no large numbers."""
    return cells.numbers(with_ascii_digits(column) if column.dtype == pl.String else column, mark)


def _guess_task(column: pl.Series, is_chosen: bool) -> Task:
    words = names.words(column.name)
    is_money = bool(words & (names.PRICE | names.MONEY) and not words & names.BAND) or holds_money(cells.text(column))
    values = (Prices(column).amounts() if is_money else _plain_numbers(column)).drop_nulls()
    is_numeric = column.dtype != pl.Boolean and 2 * len(values) > len(column)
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
