"""A table's usable rows, ready to learn from."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from appraiser.curate import duplicates, listings
from appraiser.curate.choices import Choices, matching
from appraiser.curate.item import Item
from appraiser.curate.plan import Plan
from appraiser.curate.planning import decide
from appraiser.curate.stray_dates import without_strays
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells


@dataclass(frozen=True, eq=False)
class Dataset:
    plan: Plan
    #: The usable rows as they were read.
    table: pl.DataFrame
    features: pl.DataFrame
    targets: pl.Series
    #: Duplicates share a value.
    groups: np.ndarray
    #: Positions in the table that was read.
    rows: np.ndarray
    rows_read: int
    dropped_rows: dict[str, int]
    #: When each price was seen, in years, or NaN. None if the plan has no such date.
    times: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.targets)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} rows, {len(self.plan.inputs)} inputs, target {self.plan.target!r}>"

    def take(self, indices: np.ndarray) -> Dataset:
        """The rows at these positions, or under this mask."""
        at = np.arange(len(self))[indices]
        return replace(
            self,
            table=self.table[at],
            features=self.features[at],
            targets=self.targets[at],
            groups=self.groups[at],
            rows=self.rows[at],
            times=None if self.times is None else self.times[at],
        )

    def items(self) -> list[Item]:
        return listings.items(self.plan, self.table, self.features, self.targets)


@dataclass
class Tally:
    """What became of the rows. The tallies of shards add up to that of the file."""

    rows_read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    currencies: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, screened: pl.DataFrame) -> Tally:
        return cls(len(screened), cells.counts(screened["reason"]), cells.counts(screened["currency"]))

    def __str__(self) -> str:
        reasons = [f"{reason}: {count:,}" for reason, count in self.dropped.most_common()]
        return ", ".join([f"{self.rows_read:,} rows read", *reasons])

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.rows_read + other.rows_read, self.dropped + other.dropped, self.currencies + other.currencies)

    @property
    def rows_used(self) -> int:
        return self.rows_read - self.dropped.total()


def prepare(table: pl.DataFrame, choices: Choices = Choices()) -> Dataset:  # noqa: B008
    """Decide a plan for a table and apply it."""
    plan = decide(table, choices)
    require_inputs(plan)
    return _apply(plan.align(table), plan, plan)


def replay(table: pl.DataFrame, plan: Plan) -> Dataset:
    """Apply a stored plan to another table, such as a test file."""
    table = plan.align(table)
    return _apply(table, plan, plan.with_marks_of(table))


def _apply(table: pl.DataFrame, plan: Plan, with_own_marks: Plan) -> Dataset:
    screened = screen(table, with_own_marks)
    tally = Tally.of(screened)
    plan.target_spec.check_currencies(tally.currencies)
    rows = np.flatnonzero(screened["reason"].is_null())
    if not len(rows):
        raise AppraiserError(f"No row has a usable {plan.target!r}: {tally}.")
    if len(rows) < len(table):
        table = table[rows]
    features, targets = plan.features(table), screened["target"].gather(rows).alias(plan.target)
    dropped = dict(tally.dropped.most_common())
    times = without_strays(plan.times(table), plan.date) if plan.date else None
    declared = plan.declared_groups(table)
    groups = duplicates.find_groups(plan.inputs, features, declared, for_grouping(plan, targets), times)
    return Dataset(plan, table, features, targets, groups, rows, tally.rows_read, dropped, times)


def for_grouping(plan: Plan, targets: pl.Series) -> pl.Series:
    """The targets as `duplicates` takes them: labels as text, even if they look like amounts."""
    return targets.cast(pl.String) if plan.task.has_classes else targets


def screen(table: pl.DataFrame, plan: Plan) -> pl.DataFrame:
    """Row for row: the `target`, its `currency`, and the `reason` to leave the row out, if there is one."""
    targets = plan.targets(table)
    reasons = pl.Series(dtype=pl.String).clear(len(table))
    unusable = targets.is_null().arg_true()
    reasons.scatter(unusable, plan.target_spec.faults(table[plan.target].gather(unusable)))
    reasons = reasons.set(~plan.is_listing(table), "no listing: an image or a parent of variants")
    reasons = reasons.set(~matching(table, plan.where), "excluded by --where")
    currencies = plan.target_spec.currencies(table).set(reasons.is_not_null(), None)
    return pl.DataFrame({"target": targets, "currency": currencies, "reason": reasons})


def require_inputs(plan: Plan) -> None:
    if plan.date and not plan.inputs:
        raise AppraiserError(
            f"No column is left to predict {plan.target!r} from: {plan.date!r} says when each was seen, and nothing "
            "says of what. Add a column that describes the listings, or learn from the date alone with --date none."
        )
    if not plan.inputs:
        unused = [f"{name!r} ({spec.reason})" for name, spec in plan.columns.items() if name != plan.target]
        hint = f": {', '.join(unused[:8])}. Use one anyway with --keep COL." if unused else "."
        raise AppraiserError(f"No column is left to predict {plan.target!r} from{hint}")
