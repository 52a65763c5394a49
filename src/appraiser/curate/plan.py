"""The decisions about a table, as data: made once at fit, stored in the model, replayed at predict."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import polars as pl

from appraiser.curate import cells, dates, misreadings, names
from appraiser.curate.target import Target
from appraiser.curate.tasks import Task, task_named
from appraiser.curate.uses import INPUT_ROLES, Use
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import log
from appraiser.tables import layouts, money
from appraiser.tables.columns import match_columns
from appraiser.tables.details import MEASURES
from appraiser.tables.text import as_text


@dataclass(frozen=True)
class Plan:
    goal: Target
    uses: dict[str, Use]
    #: The column that says what a listing is, where a bare text goes.
    title: str | None = None
    group: str | None = None
    where: str | None = None

    @property
    def target(self) -> str:
        return self.goal.column

    @property
    def task(self) -> Task:
        return task_named(self.goal.task)

    @property
    def currency(self) -> str | None:
        return self.goal.currency

    @property
    def roles(self) -> dict[str, str]:
        return {name: use.role for name, use in self.uses.items()}

    @property
    def reasons(self) -> dict[str, str]:
        return {name: use.reason for name, use in self.uses.items()}

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The role of each column that the model reads, title first."""
        read = {name: use.role for name, use in self.uses.items() if use.role in INPUT_ROLES and not use.is_dropped}
        return dict(sorted(read.items(), key=lambda column: column[0] != self.title))

    def format_value(self, value: Any) -> str:
        """A value of the target: a price in its currency, another number, or a label."""
        return "" if value is None else self.task.format_value(value, self.currency)

    def missing(self, table: pl.DataFrame, source: str = "The table") -> list[str]:
        """The inputs that a table lacks. One that lacks them all is refused."""
        present = set(match_columns(table, self.uses).columns)
        missing = [name for name in self.inputs if name not in present]
        if len(missing) == len(self.inputs):
            raise AppraiserError(f"{source} has none of the columns that the model reads: {names.listed(missing)}.")
        return missing

    def note_missing(self, table: pl.DataFrame, source: str) -> None:
        if missing := self.missing(table, source):
            note = f"{source} lacks columns that the model reads, so they count as empty: {names.listed(missing)}."
            log.warning(note, extra={"topic": f"missing {missing}"})

    def align(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table with the plan's spelling of each name, and with variants filled in from their product."""
        return layouts.inherit(match_columns(table, self.uses))

    def features(self, table: pl.DataFrame) -> pl.DataFrame:
        """What the model reads, row for row: the same String and Float64 columns whatever the table has.

        A filled cell that gives no number or date, or perhaps a wrong one, is named in a warning.
        """
        table = self.align(table)
        features = self._features(table)
        for name, doubt in self._doubts(table, features).items():
            log.warning(doubt, extra={"topic": f"cells of {name}"})
        return features

    def doubts(self, table: pl.DataFrame) -> dict[str, str]:
        """The warning that `features` gives for each column that it cannot read with confidence."""
        table = self.align(table)
        return self._doubts(table, self._features(table))

    def _doubts(self, table: pl.DataFrame, features: pl.DataFrame) -> dict[str, str]:
        found, doubts = set(table.columns), {}
        for name, role in self.inputs.items():
            if role in ("number", "date") and name in found:
                column, use = table.get_column(name), self.uses[name]
                wrong = misreadings.other_mark(column, use) if role == "number" else None
                if doubt := " ".join(filter(None, [misreadings.unread(column, features.get_column(name), use), wrong])):
                    doubts[name] = doubt
        return doubts

    def _features(self, table: pl.DataFrame) -> pl.DataFrame:
        found = set(table.columns)
        columns = {}
        for name, role in self.inputs.items():
            if name not in found:
                columns[name] = pl.Series(dtype=pl.Float64 if role == "number" else pl.String).clear(len(table))
            elif role == "number":
                columns[name] = cells.quantities(table.get_column(name), self.uses[name].mark, self.uses[name].unit)
            else:
                columns[name] = as_text(table.get_column(name))
        if not columns:
            return pl.DataFrame(height=len(table))
        return pl.DataFrame(columns).select(self._cleaning)

    @cached_property
    def _cleaning(self) -> list[pl.Expr]:
        """Built once, since that takes longer than running it on a row."""
        cleaning = {}
        for name, role in self.inputs.items():
            cell, use = pl.col(name), self.uses[name]
            if role == "number":
                cleaning[name] = cells.finite(cell)
            elif role == "date":
                cleaning[name] = dates.years(cell, use.date_format)
            else:
                cleaning[name] = cells.tidy(money.mask(cell) if self.goal.task == "price" else cell)
            cleaning |= {f"{name}: {measure}": MEASURES[measure](cell) for measure in use.measures}
        return [rule.alias(name) for name, rule in cleaning.items()]

    def targets(self, table: pl.DataFrame) -> pl.Series:
        """The target row for row: Float64 or labels, null where it is unusable."""
        table = match_columns(table, self.uses)
        if self.target not in table:
            raise AppraiserError(f"There is no target column {self.target!r} among {names.listed(table.columns)}.")
        return self.goal.values(table.get_column(self.target))

    def declared_groups(self, table: pl.DataFrame) -> pl.Series:
        """Each row's value in the column that groups rows, null without one."""
        table = match_columns(table, self.uses)
        if self.group is None or self.group not in table:
            return pl.Series(dtype=pl.String).clear(len(table))
        return cells.text(table.get_column(self.group))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Plan:
        uses = {name: Use(**use | {"measures": tuple(use["measures"])}) for name, use in stored["uses"].items()}
        return cls(Target(**stored["goal"]), uses, stored["title"], stored["group"], stored["where"])
