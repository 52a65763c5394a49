"""The decisions about a table, as data: made once at fit, stored in the model, replayed at predict."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import polars as pl
from msgspec import Struct, field

from appraiser.curate import misreadings, names
from appraiser.curate.features import FeatureReader
from appraiser.curate.masking import Amounts
from appraiser.curate.roles import likely_title
from appraiser.curate.specs import ColumnSpec
from appraiser.curate.target import TargetSpec
from appraiser.curate.tasks import PRICE, Task
from appraiser.curate.typed import Cues, TextReader
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import cells, layouts, money
from appraiser.tables.columns import match_columns
from appraiser.tables.formatting import format_money
from appraiser.tables.reading import FILE_COLUMN

#: A number with more was computed, as an estimate is, and its last digits say nothing.
_MOST_TYPED_DECIMALS = 6


class Plan(Struct, frozen=True, dict=True):
    """Models, dataset.json and finetune.json store each field under its `name`, which therefore never changes.

    A new field needs a default, so that older files still open.
    """

    target_spec: TargetSpec = field(name="goal")
    columns: dict[str, ColumnSpec] = field(name="uses")
    #: The column that says what a listing is, where a bare text goes.
    title: str | None = field(name="title", default=None)
    group: str | None = field(name="group", default=None)
    where: str | None = field(name="where", default=None)
    #: How text writes money. Without it, everything that may be part of an amount is masked.
    amounts: Amounts | None = field(name="amounts", default=None)
    #: How typed text names each column. Only a model's plan has them.
    cues: dict[str, Cues] = field(name="cues", default_factory=dict)
    #: A row without a title is flagged unless its filled columns have this share of the model's weight.
    least_weight: float = field(name="least_weight", default=0.0)
    #: The column with the date on which the price was seen. It is no input.
    date: str | None = field(name="date", default=None)

    @property
    def target(self) -> str:
        return self.target_spec.column

    @property
    def task(self) -> Task:
        return self.target_spec.task

    @property
    def currency(self) -> str | None:
        return self.target_spec.currency

    @property
    def is_dated_by_files(self) -> bool:
        """Whether a row's date is in the name of its file, so that even a single file must be read with its name."""
        return self.date == FILE_COLUMN

    @property
    def roles(self) -> dict[str, str]:
        return {name: spec.role for name, spec in self.columns.items()}

    @property
    def reasons(self) -> dict[str, str]:
        return {name: spec.reason for name, spec in self.columns.items()}

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The role of each column that the model reads, title first."""
        read = {name: spec.role for name, spec in self.columns.items() if spec.is_input}
        return dict(sorted(read.items(), key=lambda column: column[0] != self.title))

    @cached_property
    def text_reader(self) -> TextReader:
        return TextReader(self.cues, self.inputs)

    def choices(self, name: str) -> list[str]:
        """A category column's training values, as far as the plan has them."""
        cues = self.cues.get(name, Cues())
        return sorted({*cues.values, *cues.named_values, *self.columns[name].truths}, key=str.casefold)

    def format_exact(self, value: Any) -> str:
        """As `format_value`, but in full: a price as the training prices were written, another number as typed."""
        if value is None or self.task.has_classes:
            return self.format_value(value)
        if self.task.is_positive:
            return format_money(value, self.currency, self.target_spec.decimals)
        if round(value, _MOST_TYPED_DECIMALS) == value:
            return format_money(value, decimals=0)
        return self.format_value(value) if abs(value) < 1000 else f"{value:,.0f}"

    def format_value(self, value: Any) -> str:
        """A value of the target: a price in its currency, another number, or a label."""
        return "" if value is None else self.task.format_value(value, self.currency)

    def format_cell(self, name: str, value: str | float) -> str:
        """A value that was read out of typed text, with its unit."""
        if isinstance(value, str):
            return value
        cues = self.cues[name]
        return f"{value:.0f}" if "year" in cues.signs else f"{value:,.10g} {cues.unit}".rstrip()

    def missing(self, table: pl.DataFrame, source: str = "The table") -> list[str]:
        """The inputs that a table lacks. One that lacks them all, or has its title under another name, is refused."""
        table = match_columns(table, self.columns)
        present = set(table.columns)
        missing = [name for name in self.inputs if name not in present]
        stray = likely_title(table.drop(self.columns, strict=False)) if self.title in missing else None
        if len(missing) == len(self.inputs):
            fault = f"{source} has none of the columns that the model reads: {names.listed(missing)}."
        elif stray:
            fault = f"{source} lacks {self.title!r}, which says what a listing is."
        else:
            return missing
        remedy = f' If {stray!r} is the title, rename it or predict with --map "{stray}={self.title}".'
        raise AppraiserError(fault + remedy * bool(stray))

    def note_missing(self, table: pl.DataFrame, source: str, understood: Collection[str] = ()) -> None:
        if missing := [name for name in self.missing(table, source) if name not in understood]:
            note = f"{source} lacks columns that the model reads, so they count as empty: {names.listed(missing)}."
            log.warning(note, extra={"topic": f"missing {missing}"})

    def align(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table with the plan's spelling of each name, and with variants filled in from their product."""
        return layouts.inherit(match_columns(table, self.columns))

    def is_listing(self, table: pl.DataFrame) -> pl.Series:
        """Row for row, whether there is something to put a price on."""
        return layouts.is_listing(table) if self.task == PRICE else pl.Series(np.ones(len(table), bool))

    def features(self, table: pl.DataFrame) -> pl.DataFrame:
        """What the model reads, row for row: the same String and Float64 columns whatever the table has.

        A filled cell that gives no number or date, or perhaps a wrong one, is named in a warning.
        """
        return self.aligned_features(self.align(table))

    def aligned_features(self, table: pl.DataFrame) -> pl.DataFrame:
        features = self._feature_reader(table)
        _warn(self._doubts(table, features))
        return features

    def doubts(self, table: pl.DataFrame) -> dict[str, str]:
        """The warning that `features` or `times` gives for each column that it cannot read with confidence."""
        table = self.align(table)
        return self._doubts(table, self._feature_reader(table)) | self._times(table)[1]

    def _doubts(self, table: pl.DataFrame, features: pl.DataFrame) -> dict[str, str]:
        found = set(table.columns)
        parsed = [name for name, role in self.inputs.items() if role in ("number", "date") and name in found]
        doubts = {name: misreadings.describe(table[name], features[name], self.columns[name]) for name in parsed}
        return {name: doubt for name, doubt in doubts.items() if doubt}

    @cached_property
    def _feature_reader(self) -> FeatureReader:
        amounts = self.amounts.pattern if self.amounts else money.MONEY
        specs = {name: self.columns[name] for name in self.inputs}
        return FeatureReader(specs, amounts if self.task == PRICE else None)

    def times(self, table: pl.DataFrame) -> np.ndarray:
        """When each price of an aligned table was seen, in years. NaN without a date; an unread one is warned of."""
        years, doubts = self._times(table)
        _warn(doubts)
        return years

    def _times(self, table: pl.DataFrame) -> tuple[np.ndarray, dict[str, str]]:
        if self.date is None or self.date not in table:
            return np.full(len(table), np.nan), {}
        column, spec = table[self.date], self.columns[self.date]
        years = spec.parse(column)
        doubt = "" if self.is_dated_by_files else misreadings.describe(column, years, spec)
        return years.to_numpy(writable=True), {self.date: doubt} if doubt else {}

    def targets(self, table: pl.DataFrame) -> pl.Series:
        """The target row for row: Float64 or labels, null where it is unusable."""
        table = match_columns(table, self.columns)
        if self.target not in table:
            raise AppraiserError(f"There is no target column {self.target!r} among {names.listed(table.columns)}.")
        return self.target_spec.read(table)

    def declared_groups(self, table: pl.DataFrame) -> pl.Series:
        """Each row's value in the column that groups rows, null without one."""
        table = match_columns(table, self.columns)
        if self.group is None or self.group not in table:
            return pl.Series(dtype=pl.String).clear(len(table))
        return cells.text(table.get_column(self.group))

    def with_rows(self, where: str | None, group: str | None) -> Plan:
        """The same plan for other rows or other groups, where those are given."""
        return msgspec.structs.replace(self, where=where or self.where, group=group or self.group)

    def with_cues(self, cues: dict[str, Cues]) -> Plan:
        """A unit that training titles put after a column's figures, as in "375 ml", becomes the column's own."""
        units = {name: cue.unit for name, cue in cues.items() if cue.span and "unit" in cue.in_titles}
        learned = {name: msgspec.structs.replace(self.columns[name], unit=unit) for name, unit in units.items()}
        return msgspec.structs.replace(self, cues=cues, columns=self.columns | learned)

    def with_marks_of(self, table: pl.DataFrame) -> Plan:
        """The same plan for other files, which may write their prices with another decimal mark."""
        spec = self.target_spec
        return msgspec.structs.replace(self, target_spec=spec.with_marks(table, usual=spec.decimal_mark))

    def for_texts(self, target: str) -> Plan:
        """The plan of a table of these listings written out: a column `text`, and the same target as `target`."""
        target_spec = msgspec.structs.replace(self.target_spec, column=target, currency_column=None)
        return Plan(target_spec, {"text": ColumnSpec("text"), target: ColumnSpec("target")}, title="text")

    def to_json(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Plan:
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError as error:
            raise AppraiserError(f"The stored plan is damaged: {error}.") from error


def _warn(doubts: dict[str, str]) -> None:
    for name, doubt in doubts.items():
        log.warning(doubt, extra={"topic": f"cells of {name}"})
