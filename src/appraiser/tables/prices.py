"""A column of prices as people type them. Each wording is interpreted once, however many cells have it."""

import unicodedata
from functools import cached_property

import polars as pl

from appraiser.tables import cells
from appraiser.tables.numbers import is_ambiguous, number
from appraiser.tables.price_layouts import Layout, layout_of
from appraiser.tables.price_records import as_price
from appraiser.tables.text import as_text

_RECORD = r"(?im)^[a-z_]*(?:amount|value|price|cents|units|micros|raw)[a-z_]*: "
_SEPARATORS = {"٫": ".", "٬": ",", "،": ",", "’": "'"}


class Prices:
    """Row for row, what the cells of a column say.

    >>> prices = Prices(pl.Series(["120 € VB", "₹ 4.1 Lac", "۲۸۵٬۰۰۰", "20% off", "5-10"]))
    >>> prices.amounts().to_list(), prices.currencies.to_list()
    ([120.0, 410000.0, 285000.0, None, None], ['€', '₹', None, None, None])
    """

    def __init__(self, column: pl.Series) -> None:
        self._column = column

    def amounts(self, mark: str = ".") -> pl.Series:
        """Float64, null where a cell is not one amount."""
        if not self._is_text or (mark == "." and self._is_plain):
            plain = cells.numbers(self._column)
            return plain.set(~plain.is_finite().fill_null(True), None)
        terms = self._terms.select("row", "factor", amount=number(pl.col("figure"), mark) * pl.col("factor"))
        if terms["row"].is_duplicated().any():
            total = pl.when(~pl.col("amount").has_nulls()).then(pl.col("amount").sum())
            terms = terms.group_by("row").agg(total, pl.col("factor").min())
        # 4.1 lakh is not 409999.99999999994.
        amounts = terms["amount"].zip_with(terms["factor"].abs() == 1, terms["amount"].round_sig_figs(14))
        return pl.Series(self._column.name, dtype=pl.Float64).clear(len(self._column)).scatter(terms["row"], amounts)

    @property
    def figures(self) -> pl.Series:
        """The figures that bear on the decimal mark. Those who type 850.000 also type "1.5 jt", so that may not."""
        if not self._is_text:
            return pl.Series(dtype=pl.String)
        unscaled = self._terms.filter(pl.col("factor").abs() == 1)["figure"]
        return unscaled if is_ambiguous(unscaled).any() else self._terms["figure"]

    @property
    def currencies(self) -> pl.Series:
        """A code in capitals where the cell has one, else the sign or name as written."""
        return self._of_layouts("currency")

    @property
    def bases(self) -> pl.Series:
        """The period or measure that each price is for, where it names one."""
        return self._of_layouts("per")

    @property
    def _is_text(self) -> bool:
        return not (self._column.dtype.is_numeric() or self._column.dtype in (pl.Boolean, pl.Null))

    @cached_property
    def _is_plain(self) -> bool:
        column = self._column
        return column.dtype == pl.String and column.cast(pl.Float64, strict=False).count() == column.count()

    def _of_layouts(self, field: str) -> pl.Series:
        if not self._is_text or self._is_plain:
            return pl.Series(dtype=pl.String).clear(len(self._column))
        values = [getattr(layout, field) if layout.terms else None for layout in self._layouts]
        return pl.Series(values, dtype=pl.String).gather(self._shape_numbers)

    @cached_property
    def _text(self) -> pl.Series:
        text = as_text(self._column)
        if (records := text.str.contains(_RECORD).arg_true()).len():
            typed = text.gather(records)
            spelled = [as_price(record) or record for record in typed]
            text = text.clone().scatter(records, pl.Series(spelled, dtype=pl.String))
        # Raised digits are cents or part of a unit, and would otherwise join the figure or make a second one.
        text = text.str.replace("([0-9])[.,]?([⁰¹²³⁴-⁹]{2})", "${1}.${2}").str.replace(r"[mм](?:2\b|²)", "sqm")
        return with_ascii_digits(text).str.strip_chars()

    @cached_property
    def _shapes(self) -> pl.Series:
        return self._text.str.replace_many(list("123456789"), ["0"] * 9)

    @cached_property
    def _distinct_shapes(self) -> pl.Series:
        return self._shapes.filter(self._shapes.str.contains("0", literal=True)).unique()

    @cached_property
    def _shape_numbers(self) -> pl.Series:
        distinct = self._distinct_shapes
        numbers = pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
        return self._shapes.replace_strict(distinct, numbers, default=None, return_dtype=pl.UInt32)

    @cached_property
    def _layouts(self) -> list[Layout]:
        return list(map(layout_of, self._distinct_shapes))

    @cached_property
    def _terms(self) -> pl.DataFrame:
        """The `row`, `figure` and `factor` of each term."""
        schema = {"shape": pl.UInt32, "start": pl.Int64, "length": pl.Int64, "factor": pl.Float64}
        terms = [(shape, *term) for shape, layout in enumerate(self._layouts) for term in layout.terms]
        rows = pl.DataFrame({"text": self._text, "shape": self._shape_numbers}).with_row_index("row")
        rows = rows.join(pl.DataFrame(terms, schema, orient="row"), on="shape", maintain_order="left")
        return rows.select("row", "factor", figure=pl.col("text").str.slice(pl.col("start"), pl.col("length")))


def with_ascii_digits(text: pl.Series) -> pl.Series:
    """Text in NFKC form, with any script's digits and separators as in ASCII, and no marks of writing direction."""
    if text.str.len_bytes().sum() == text.str.len_chars().sum():
        return text
    text = text.str.normalize("NFKC").str.replace_all(r"\p{Cf}", "")
    digits = text.str.extract_all(r"[\d--0-9]").explode().drop_nulls().unique()
    spellings = _SEPARATORS | {digit: str(unicodedata.digit(digit, 0)) for digit in digits}
    return text.str.replace_many(spellings)
