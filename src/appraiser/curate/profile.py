"""The facts about a column that its role and its leaks are decided on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.target import holds_money
from appraiser.tables import cells, dates, money, units

_PROSE_CHARACTERS = 60
_SHORT_CELL = 30
_NEEDS_ITS_SPELLING = r"^0[0-9]|^[0-9]{16}"
_SURE_POINT = r"^0[.]|[.](?:[0-9]{1,2}|[0-9]{4,})$"


@dataclass
class ColumnProfile:
    """Computed from a sample of the column, each fact when it is first asked for."""

    raw: pl.Series
    #: Whether the model will see the text with its money masked.
    is_masked: bool = False
    #: The file's decimal mark, for figures that could have either.
    usual_mark: str | None = None

    def __post_init__(self) -> None:
        # Plain numbers in text are judged as numbers, which is many times quicker on a table of thousands of columns.
        if self.raw.dtype == pl.String:
            typed = self.raw.cast(pl.Float64, strict=False)
            is_plain = typed.count() == self.raw.count() and not self.raw.str.contains(_NEEDS_ITS_SPELLING).any()
            if is_plain and (self.raw.str.contains(_SURE_POINT).any() or not self.raw.str.contains("[.]").any()):
                self.raw = typed

    @property
    def name(self) -> str:
        return self.raw.name

    @cached_property
    def text(self) -> pl.Series:
        return cells.text(self.raw)

    @cached_property
    def present(self) -> pl.Series:
        return self.raw.drop_nulls().drop_nans() if self.is_numeric else self.text.drop_nulls()

    @property
    def is_numeric(self) -> bool:
        return self.raw.dtype.is_numeric()

    @cached_property
    def distinct(self) -> int:
        return self.present.n_unique()

    @cached_property
    def length(self) -> float:
        return 0 if self.is_numeric else self.present.str.len_bytes().to_numpy().sum() / max(len(self.present), 1)

    @property
    def is_prose(self) -> bool:
        return self.length > _PROSE_CHARACTERS

    @cached_property
    def is_money(self) -> bool:
        return not self.is_numeric and holds_money(self.present)

    @property
    def is_measure(self) -> bool:
        """By its name, or by a unit such as kg in its cells."""
        return names.is_measure(self.name) or (
            self.values is not None and len(self.unit) > 1 and units.is_known(self.unit)
        )

    @property
    def has_digits(self) -> bool:
        return self.is_numeric or self.match_rate("[0-9]") > 0.1

    @cached_property
    def decimal_mark(self) -> str:
        has_commas = not self.is_numeric and self.present.str.contains(r",|\.[0-9]{3}\b").any()
        if not has_commas:
            return "."
        probe = self.raw.drop_nulls().head(1000)
        found = money.decimal_mark(cells.figures(probe) if self.unit and probe.dtype == pl.String else probe)
        return found.mark if found.is_sure else self.usual_mark or found.mark

    @cached_property
    def unit(self) -> str:
        """The commonest unit after the cells' figures, if the figures without one seem to be in it too."""
        if self.is_numeric or self.length > _SHORT_CELL or self.is_money:
            return ""
        probe = self._probe
        found = units.split(probe)[1]
        unit, count = next(iter(cells.counts(found).most_common(1)), ("", 0))
        if count <= 0.02 * len(probe) or unit.lower() == "k":  # thousands, not a unit
            return ""
        sizes = cells.quantities(probe, ".", unit).abs()
        bare, typed = (
            sizes.filter(has_unit).drop_nulls().to_numpy() for has_unit in (found.is_null(), found.is_not_null())
        )
        if len(bare) > 0.02 * len(probe) and len(typed):  # "1 TB" among 256 and 512
            return unit if np.median(typed) / 5 <= np.median(bare) <= 5 * np.median(typed) else ""
        return unit

    @cached_property
    def values(self) -> pl.Series | None:
        """The cells as numbers, if nearly all of them are."""
        if self.is_numeric:
            return cells.numbers(self.raw)
        if self.length > _SHORT_CELL or self.match_rate(r"^\D{0,4}[0-9][-+0-9eE.,'’\s]*\D{0,14}2?$") < 0.3:
            return None
        values = cells.quantities(self.text, self.decimal_mark, self.unit)
        unread = self.present.head(0) if values.count() == len(self.present) else self.text.filter(values.is_null())
        return values if values.count() >= 19 * max(cells.filled(unread).sum(), 0.01) else None

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """Each cell's number, or the first number in a short cell such as "1,200 sq ft"."""
        if self.values is not None:
            return self.values.to_numpy()
        if self.length > _SHORT_CELL or self.match_rate("[0-9]") < 0.5:
            return None
        return cells.numbers(self.figures.list.first()).to_numpy()

    @cached_property
    def figures(self) -> pl.Series:
        """The numbers that the model will find in each cell's text."""
        seen = (
            self.text.to_frame("cell").select(money.mask(pl.col("cell"))).to_series() if self.is_masked else self.text
        )
        return seen.str.extract_all("[0-9]+(?:[.,][0-9]+)*")

    @cached_property
    def date_formats(self) -> list[str]:
        return dates.formats(self.text, bool(names.words(self.name) & names.DATE))

    def match_rate(self, pattern: str) -> float:
        """The share of the filled cells that hold a pattern."""
        return int(self._probe.cast(pl.String).str.contains(pattern).sum()) / max(len(self._probe), 1)

    @cached_property
    def _probe(self) -> pl.Series:
        return self.present.gather_every(len(self.present) // 500 + 1)
