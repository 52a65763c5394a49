"""A plan for files of any size, and their shards read under it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import polars as pl

from appraiser import tables
from appraiser.curate import Plan
from appraiser.curate.choices import matching
from appraiser.runtime.errors import AppraiserError
from appraiser.tables.layouts import inherit

Part = TypeVar("Part")

_SAMPLE_SHARDS = 12
_FIRST_ROWS = 100
_SAMPLE_SHARD_BYTES = 1 << 20


def sample(sources: Sequence[tables.Source], where: str | None) -> pl.DataFrame:
    """Rows from all over the files, since exports are often sorted. Small files come whole."""
    shards = tables.shards(*sources, size=_SAMPLE_SHARD_BYTES)
    if where is None:
        first_rows: dict[str, pl.DataFrame] = {}
        chosen = _spread(_noting_first_rows(shards, first_rows))
        # Each file shows something of itself, since it may have a decimal mark of its own.
        labels = {shard.label for shard in chosen}
        others = [rows for label, rows in first_rows.items() if label not in labels]
        return inherit(tables.concat([*(shard.read() for shard in chosen), *others]))
    # The rows that meet a condition may all lie in one place, so every shard has to be looked at.
    parts = (inherit(shard.read()) for shard in shards)
    if found := _spread(part for part in parts if matching(part, where).any()):
        return tables.concat(found)
    raise AppraiserError(f"No row meets --where {where!r}.")


def read_shard(shard: tables.Shard, plan: Plan, inputs: Iterable[str] = ()) -> pl.DataFrame:
    """A shard with the target and `inputs`. Records that all lack a key get it as a null column."""
    needed = [name for name in (plan.target, plan.target_spec.currency_column, plan.date, *inputs) if name]
    table = plan.align(shard.read(None if plan.where or plan.group else needed))
    absent = set(plan.columns if plan.where else needed).difference(table.columns)
    return table.hstack([pl.Series(name, dtype=pl.String).clear(len(table)) for name in absent])


def _noting_first_rows(shards: Iterable[tables.Shard], first_rows: dict[str, pl.DataFrame]) -> Iterator[tables.Shard]:
    for shard in shards:
        if shard.label and shard.label not in first_rows:
            # Through bytes, since a slice would keep the whole shard in memory.
            first_rows[shard.label] = pl.read_ipc(shard.read().head(_FIRST_ROWS).write_ipc(None).getvalue())
        yield shard


def _spread(parts: Iterable[Part]) -> list[Part]:
    """A bounded number of evenly spaced parts of a stream of unknown length, and its last."""
    kept: list[Part] = []
    last: list[Part] = []
    stride = 1
    for index, part in enumerate(parts):
        last = [part] if index % stride else []
        if not last:
            kept.append(part)
        if len(kept) > _SAMPLE_SHARDS:
            kept, stride = kept[::2], 2 * stride
    return kept + last
