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
from appraiser.errors import AppraiserError
from appraiser.threads import map_threads

_CHUNK_ROWS = 50_000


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
        )

    def items(self) -> list[Item]:
        return listings.items(self.plan, self.table, self.features, self.targets)


@dataclass
class Tally:
    """What became of the rows. The tallies of shards add up to that of the file."""

    rows_read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    currencies: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.rows_read + other.rows_read, self.dropped + other.dropped, self.currencies + other.currencies)

    @property
    def rows_used(self) -> int:
        return self.rows_read - self.dropped.total()


def prepare(table: pl.DataFrame, choices: Choices = Choices()) -> Dataset:  # noqa: B008
    """Decide a plan for a table and apply it."""
    plan = decide(table, choices)
    require_inputs(plan)
    return replay(table, plan)


def replay(table: pl.DataFrame, plan: Plan) -> Dataset:
    """Apply a stored plan to another table, such as a test file."""
    plan.targets(table.clear())  # names a missing target
    table = plan.align(table)
    rows, targets, tally = screen(table, plan)
    plan.goal.check_currencies(tally.currencies)
    if not len(rows):
        raise AppraiserError(f"No row has a usable {plan.target!r}: {dict(tally.dropped) or 'the table is empty'}.")
    if len(rows) < len(table):
        table = table[rows]
    features = plan.features(table)
    groups = find_groups(plan, features, plan.declared_groups(table))
    return Dataset(plan, table, features, targets, groups, rows, tally.rows_read, dict(tally.dropped))


def screen(table: pl.DataFrame, plan: Plan) -> tuple[np.ndarray, pl.Series, Tally]:
    """The positions and targets of the rows that meet `--where` and have a target, and a count of the rest."""
    prices = table[[name for name in (plan.target, plan.goal.currency_column) if name and name in table]]
    targets = plan.targets(prices)
    wanted, known = matching(table, plan.where), targets.is_not_null()
    dropped = plan.goal.faults(prices[plan.target].filter(wanted & ~known))
    dropped += Counter({"excluded by --where": len(table) - int(wanted.sum())})
    usable = wanted & known
    tally = Tally(len(table), dropped, plan.goal.currencies(prices.filter(usable)))
    return np.flatnonzero(usable.to_numpy()), targets.filter(usable), tally


def require_inputs(plan: Plan) -> None:
    if not plan.inputs:
        unused = [f"{name!r} ({use.reason})" for name, use in plan.uses.items() if name != plan.target]
        hint = f": {', '.join(unused[:8])}. Use one anyway with --keep COL." if unused else "."
        raise AppraiserError(f"No column is left to predict {plan.target!r} from{hint}")


def find_groups(plan: Plan, features: pl.DataFrame, declared: pl.Series) -> np.ndarray:
    fingerprint = duplicates.Fingerprinter.learn(plan, features)
    chunks = [slice(start, start + _CHUNK_ROWS) for start in range(0, len(features), _CHUNK_ROWS)]
    return duplicates.group(np.concatenate(map_threads(lambda at: fingerprint(features[at], declared[at]), chunks)))
