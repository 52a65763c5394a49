"""What a plan says about one column."""

import polars as pl
from msgspec import Struct, field

from appraiser.tables import booleans, cells, dates, timestamps, unit_names
from appraiser.tables.reading import FILE_COLUMN


class ColumnSpec(Struct, frozen=True):
    """What is done with one column, and why. Stored as `Plan` describes."""

    #: target, text, category, number, date, observed (the date of the price), id, url, leak or empty.
    role: str = field(name="role")
    reason: str = field(name="reason", default="")
    decimal_mark: str = field(name="mark", default=".")
    #: The unit that the cells were typed with. Figures in another of its kind are converted.
    unit: str = field(name="unit", default="")
    #: The sizes of the training numbers other than zero, which tell a misread one from a usual one.
    smallest: float = field(name="smallest", default=0.0)
    largest: float = field(name="largest", default=0.0)
    is_whole: bool = field(name="is_whole", default=False)
    date_format: str = field(name="date_format", default="")
    is_map: bool = field(name="is_map", default=False)
    #: The numbers taken out of a detail map.
    measures: tuple[str, ...] = field(name="measures", default=())
    is_dropped: bool = field(name="is_dropped", default=False)
    #: How training spelled false and true, in a column of nothing else. Every other spelling is read as these.
    truths: tuple[str, ...] = field(name="truths", default=())

    @property
    def is_input(self) -> bool:
        return self.role in ("text", "category", "number", "date") and not self.is_dropped

    def unit_of(self, name: str) -> str:
        """A number column's unit: that of its training cells, or else the one in its `name`."""
        return self.unit or unit_names.in_name(name)

    def expected_number(self, name: str) -> str:
        return f"a number of {unit}" if (unit := self.unit_of(name)) else "a plain number"

    def parse(self, column: pl.Series) -> pl.Series:
        """A number column's values, or a date column's years."""
        if self.role == "observed":
            text = cells.text(column)
            return timestamps.parse(timestamps.in_names(text) if column.name == FILE_COLUMN else text, self.date_format)
        if self.role == "date":
            return dates.parse(column, self.date_format)
        if self.truths and column.dtype == pl.String:
            column = booleans.respelled(column)
        return cells.quantities(column, self.decimal_mark, self.unit)
