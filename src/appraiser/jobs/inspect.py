"""Say what `fit` would do with some files, without holding them in memory."""

from collections.abc import Sequence

import polars as pl

from appraiser import tables
from appraiser.curate import Choices, Plan
from appraiser.curate.dataset import Tally, screen
from appraiser.curate.planning import decide
from appraiser.curate.streaming import read_shard, sample
from appraiser.curate.summary import Distribution, Inspection
from appraiser.runtime.progress import tracked
from appraiser.runtime.threads import Threads


def inspect(sources: Sequence[tables.Source], choices: Choices) -> Inspection:
    """Decide the plan on a sample, then count every row."""
    plan = decide(sample(sources, choices.where), choices)
    tally, distribution = Tally(), Distribution()
    for screened in tracked(Threads().map(_screen_shard, tables.shards(*sources), plan), "Counting rows"):
        tally += Tally.of(screened)
        distribution = distribution.including(screened.filter(pl.col("reason").is_null())["target"])
    plan.target_spec.check_currencies(tally.currencies)
    return Inspection(plan, tally, distribution)


def _screen_shard(plan: Plan, shard: tables.Shard) -> pl.DataFrame:
    return screen(read_shard(shard, plan), plan)


def first_rows(sources: Sequence[tables.Source], count: int) -> pl.DataFrame:
    """At most `count` rows, as they were read."""
    parts: list[pl.DataFrame] = []
    for part in tables.batches(*sources):
        parts.append(part)
        if sum(map(len, parts)) >= count:
            break
    return tables.concat(parts).head(count)


def reasons_to_leave_out(table: pl.DataFrame, plan: Plan) -> pl.Series:
    """Row for row, null where the row is used."""
    return screen(plan.align(table), plan)["reason"]
