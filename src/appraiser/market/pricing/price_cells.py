"""The amounts in a column of my file, and why a cell among them cannot be changed or relied on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from msgspec import structs

from appraiser.curate import names
from appraiser.curate.target import TargetSpec
from appraiser.tables import cells, currencies
from appraiser.tables.columns import match_columns
from appraiser.tables.files import File
from appraiser.tables.numbers import OTHER_MARK
from appraiser.tables.prices import Prices
from appraiser.tables.reading import FILE_COLUMN, format_of
from appraiser.tables.styles import can_respell
from appraiser.tables.text import as_text

_LOWEST_OF_SEVERAL = (
    r"(?i)\b(?:from|start(?:s|ing)?|onwards|and up|ab|partir|partire|dès|desde|da|vanaf|fra|från|alkaen|od|от|від"
    r"|mulai|từ)\b|\+\s*$|[~〜～]\s*$|起|から|부터"
)
_RANGE = r"\d\D{0,5}(?:[-–—~〜]|\b(?:to|bis|à|a)\b)\D{0,5}\d"

#: A reason to leave a price as it is, and the rows where it holds.
Hold = tuple[str, pl.Series]


@dataclass(frozen=True)
class Amounts:
    """Row for row. A cell that is filled has a value, or else cannot be read."""

    text: pl.Series
    values: pl.Series
    is_filled: pl.Series
    currencies: pl.Series
    #: The period or measure that an amount is for, or "".
    bases: pl.Series

    @classmethod
    def of(cls, table: pl.DataFrame, name: str | None, spec: TargetSpec) -> "Amounts":
        """The column `name`, read like the price that `spec` describes. Without a name, every cell is empty."""
        column = table[name] if name else pl.Series(dtype=pl.String).clear(len(table))
        spec, prices, text = spec_of(table, name, spec) if name else spec, Prices(column), as_text(column)
        values = prices.amounts(spec.decimal_mark)
        if spec.file_marks and FILE_COLUMN in table:
            has_other_mark = table[FILE_COLUMN].cast(pl.String).is_in(spec.file_marks).fill_null(False)
            values = prices.amounts(OTHER_MARK[spec.decimal_mark]).zip_with(has_other_mark, values)
        return cls(
            text,
            values,
            # A spreadsheet's #N/A stands where a value was meant to be.
            is_filled=cells.filled(column) | text.str.starts_with("#").fill_null(False),
            currencies=prices.currencies.fill_null(_stated_currencies(table, name or "")),
            bases=prices.bases.fill_null(""),
        )

    def without_words(self) -> "Amounts":
        """For a price that most rows lack, where "No old price" is a way to leave the cell empty."""
        return replace(self, is_filled=self.is_filled & self.text.str.contains(r"\d|^[#=]"))

    @property
    def positive(self) -> pl.Series:
        """Shops write 0 for a cost or a compare-at price that they do not have."""
        return self.values.set((self.values <= 0).fill_null(False), None)

    @property
    def is_unreadable(self) -> pl.Series:
        return self.is_filled & ~(self.values >= 0).fill_null(False)

    def differs_from(self, currency: str | None) -> pl.Series:
        """Whether each cell names a currency that cannot be this one."""
        return is_other_currency(self.currencies, currency) & self.is_filled

    def faults(self, basis: str | None, is_json: bool) -> dict[str, pl.Series]:
        """The reasons not to put another price in a cell, each with the rows where it holds."""
        text, has_value = self.text, self.values.is_not_null()
        # In JSON, a new price can replace the one figure of a record such as {"amount": 5, "currency": "EUR"}.
        is_one_figure = can_respell(text) | (text.str.contains(r"^\D*: \D*\d[\d.,]*\D*$") & is_json)
        return {
            "a formula": text.str.starts_with("="),
            "a range of prices": ~has_value & text.str.contains(_RANGE),
            'a "from" price': has_value & text.str.contains(_LOWEST_OF_SEVERAL),
            "a negative price": self.values < 0,
            "text, not a price": self.is_unreadable,
            "a price for another period or measure": (self.bases != "") & (self.bases != (basis or "")),
            "a price in several parts": has_value & ~is_one_figure,
        }


def _stated_currencies(table: pl.DataFrame, name: str) -> pl.Series:
    """What the heading says, or a column such as `cost currency`."""
    for other in table.columns:
        subject = names.words(other) - names.CURRENCY - {"code"}
        if subject and subject <= names.words(name) and names.words(other) & names.CURRENCY and other != name:
            return cells.text(table[other])
    return pl.repeat(currencies.in_heading(name), len(table), dtype=pl.String, eager=True)


def is_other_currency(named: pl.Series, currency: str | None) -> pl.Series:
    usual = currencies.codes(currency) if currency else frozenset()
    known = {name: codes for name in named.drop_nulls().unique() if (codes := currencies.codes(name))}
    others = [name for name, codes in known.items() if usual and not usual & codes]
    return named.is_in(others).fill_null(False)


def spec_of(table: pl.DataFrame, name: str, spec: TargetSpec) -> TargetSpec:
    """`spec` with the decimal marks of another column. Where that shows none, they are the price's."""
    return structs.replace(spec, column=name).with_marks(table, usual=spec.decimal_mark)


def marked_cells(
    table: pl.DataFrame, files: Sequence[File], columns: list[str], marks_in: Callable[[File], pl.DataFrame]
) -> pl.DataFrame:
    """For each row and each of `columns`, whether `marks_in` marks the cell in the workbook that it came from."""
    found = pl.DataFrame({name: pl.repeat(False, len(table), eager=True) for name in columns})
    for file in files:
        if not columns or format_of(file) != "workbook":
            continue
        rows = pl.int_range(len(table), eager=True)
        if len(files) > 1:
            rows = rows.filter(table[FILE_COLUMN].is_in([str(file), Path(str(file)).name]))
        marks = match_columns(marks_in(file), columns)
        found = found.with_columns(found[name].clone().scatter(rows, marks[name]) for name in columns if name in marks)
    return found
