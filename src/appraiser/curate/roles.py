"""What kind of thing each column holds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.specs import ColumnSpec
from appraiser.curate.target import holds_money
from appraiser.curate.tasks import Task
from appraiser.runtime.progress import log
from appraiser.tables import cells, dates, money, units
from appraiser.tables.columns import folded
from appraiser.tables.details import MEASURES
from appraiser.tables.text import is_map

_PROSE_CHARACTERS = 60
_SHORT_CELL = 30
_PRODUCT_KEYS = names.vocabulary("parentasin parentid parentsku productid itemid listingid asin")
_NEEDS_ITS_SPELLING = r"^0[0-9]|^[0-9]{16}"
_SURE_POINT = r"^0[.]|[.](?:[0-9]{1,2}|[0-9]{4,})$"
_URL = r"^(?:\w+: )?(?:(?:https?:)?//|www\.)\S+(?:$|\n|, )|^\S+\.(?i:jpe?g|png|webp|gif)$"


@dataclass
class Column:
    """A sample of one column, and the facts about it that roles and leaks are decided on."""

    raw: pl.Series
    #: Whether the model will see the text with its money masked.
    is_masked: bool = False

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
        return self.raw.drop_nulls().drop_nans() if self.is_typed else self.text.drop_nulls()

    @property
    def is_typed(self) -> bool:
        return self.raw.dtype.is_numeric()

    @cached_property
    def distinct(self) -> int:
        return self.present.n_unique()

    @cached_property
    def length(self) -> float:
        return 0 if self.is_typed else self.present.str.len_bytes().to_numpy().sum() / max(len(self.present), 1)

    @property
    def is_prose(self) -> bool:
        return self.length > _PROSE_CHARACTERS

    @cached_property
    def is_money(self) -> bool:
        return not self.is_typed and holds_money(self.present)

    @property
    def has_digits(self) -> bool:
        return self.is_typed or self.share("[0-9]") > 0.1

    @cached_property
    def mark(self) -> str:
        has_commas = not self.is_typed and self.present.str.contains(r",|\.[0-9]{3}\b").any()
        if not has_commas:
            return "."
        probe = self.raw.drop_nulls().head(1000)
        if not (self.unit and probe.dtype == pl.String):
            return money.decimal_mark(probe).mark
        return money.decimal_mark(cells.figures(probe)).mark

    @cached_property
    def unit(self) -> str:
        """The commonest unit after the cells' figures, if the figures without one seem to be in it too."""
        if self.is_typed or self.length > _SHORT_CELL or self.is_money:
            return ""
        probe = self.present.gather_every(len(self.present) // 500 + 1)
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
        if self.is_typed:
            return cells.numbers(self.raw)
        if self.length > _SHORT_CELL or self.share(r"^\D{0,4}[0-9][-+0-9eE.,'’\s]*\D{0,14}2?$") < 0.3:
            return None
        values = cells.quantities(self.text, self.mark, self.unit)
        unread = self.present.head(0) if values.count() == len(self.present) else self.text.filter(values.is_null())
        return values if values.count() >= 19 * max(cells.filled(unread).sum(), 0.01) else None

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """Each cell's number, or the first number in a short cell such as "1,200 sq ft"."""
        if self.values is not None:
            return self.values.to_numpy()
        if self.length > _SHORT_CELL or self.share("[0-9]") < 0.5:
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

    def share(self, pattern: str) -> float:
        """Of the filled cells, judged on a spread of them."""
        probe = self.present.gather_every(len(self.present) // 500 + 1).cast(pl.String)
        return int(probe.str.contains(pattern).sum()) / max(len(probe), 1)


def role_of(column: Column, *, is_first: bool = False, is_kept: bool = False) -> ColumnSpec:
    """A column's role. One that the user keeps gets a role that the model reads."""
    if not is_kept and (unused := _unused(column, is_first)):
        return unused
    if is_map(column.raw):
        found = column.text.to_frame("map").select(**{name: read(pl.col("map")) for name, read in MEASURES.items()})
        measures = tuple(name for name in MEASURES if found[name].count() > 0.01 * len(found))
        reason = "a detail map" + (f", giving {', '.join(measures)}" if measures else "")
        return ColumnSpec("text", reason, is_map=True, measures=measures)
    if column.is_money:
        return _number(column, "amounts of money")
    may_be_dates = column.values is None or names.words(column.name) & names.DATE
    if may_be_dates and column.length < 40 and (formats := column.date_formats):
        if len(formats) > 1:
            either = map(dates.in_words, formats[:2])
            log.warning("The dates in %r could be %s or %s, and are read the first way.", column.name, *either)
        return ColumnSpec(
            "date", "" if column.values is None else "a spreadsheet's day numbers", date_format=formats[0]
        )
    if column.values is not None:
        if names.words(column.name) & names.CODE or (not column.is_typed and column.share("^0[0-9]+$") > 0.02):
            return ColumnSpec("category", f"{column.distinct:,} codes")
        return _number(column, f"in {column.unit}" if column.unit else "")
    if (
        column.is_prose
        or "description" in names.words(column.name)
        or (column.distinct > 0.5 * len(column.present) and column.length > 12)
    ):
        return ColumnSpec("text", f"{column.length:,.0f} characters on average")
    return ColumnSpec("category", f"{column.distinct:,} values")


def _number(column: Column, reason: str) -> ColumnSpec:
    sizes = np.abs(np.array([] if column.numbers is None else column.numbers))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    smallest, largest = (float(sizes.min()), float(sizes.max())) if len(sizes) else (0.0, 0.0)
    return ColumnSpec("number", reason, column.mark, column.unit, smallest, largest, is_whole=not (sizes % 1).any())


def _unused(column: Column, is_first: bool) -> ColumnSpec | None:
    if column.present.is_empty():
        return ColumnSpec("empty", "no values")
    if column.distinct == 1 and len(column.present) == len(column.raw) > 1:
        return ColumnSpec("empty", "the same value in every row")
    if not column.is_typed and (column.share(_URL) > 0.7 or _is_mostly_links(column)):
        return ColumnSpec("url", "links")
    return ColumnSpec("id", why) if (why := _identifies(column, is_first)) else None


def _is_mostly_links(column: Column) -> bool:
    """As a list of image or video records is."""
    if column.share("https?://") < 0.9:
        return False
    probe = column.present.head(100)
    return 4 * probe.str.replace_all(r"https?://\S+", "").str.len_bytes().sum() < 3 * probe.str.len_bytes().sum()


def _identifies(column: Column, is_first: bool) -> str | None:
    count, words = len(column.present), names.words(column.name)
    if words & names.IDENTIFIER and (column.distinct > count / 2 or "handle" in words):
        return "named as an identifier"
    if column.distinct < max(0.9 * count, 10) or words & (names.MEASURE | set(names.TITLE[:3])):
        return None
    if column.values is None:
        if column.length > 70 or column.date_formats:
            return None
        lengths = column.present.str.len_bytes()
        is_code = column.share(r"^[\w-]*[0-9][\w-]*$") > 0.9 and lengths.n_unique() <= 2 and column.length >= 6
        return "a different code in each row" if is_code else None
    values = column.values.drop_nulls().to_numpy()
    if (values != np.round(values)).any():
        return None
    if values.min() >= 1e10:
        return "a different long number in each row"
    counts_up = is_first and (np.diff(values) > 0).all() and values[0] <= 1 + 10 * np.diff(values).mean()
    return "a row number" if counts_up else None


def product_key(table: pl.DataFrame) -> str | None:
    """A column such as `parent_asin` or `product_id` whose values repeat: one product, listed several times."""
    keys = [column.drop_nulls() for column in table if folded(column.name) in _PRODUCT_KEYS]
    return next((key.name for key in keys if 20 < cells.text(key).n_unique() < 0.9 * len(key)), None)


def choose_title(columns: list[Column], specs: dict[str, ColumnSpec], task: Task) -> str | None:
    """The column that says what a listing is. For labels it is the longest text, such as the review."""
    worded = [
        column for column in columns if specs[column.name].role in ("text", "category") and not is_map(column.raw)
    ]
    texts = [column for column in worded if specs[column.name].role == "text"]
    if task.has_classes and texts:
        return max(texts, key=lambda column: column.length).name
    own = [column.name for column in worded if not names.words(column.name) & (names.OTHER_PARTY | names.IDENTIFIER)]
    return (
        names.best_named(own, names.TITLE)
        or next((column.name for column in texts), None)
        or names.best_named(own, ("text", "description", "review"))
    )
