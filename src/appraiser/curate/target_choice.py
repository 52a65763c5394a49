"""Choosing the column to predict."""

from __future__ import annotations

import polars as pl

from appraiser.curate import names
from appraiser.curate.target import holds_money
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells

_SAMPLE_CELLS = 20_000


def choose_column(table: pl.DataFrame, dropped: set[str]) -> tuple[str, str]:
    """The selling price, else a column named as a label, and why."""
    columns = [name for name in table.columns if name not in dropped]
    ranks = {name: rank for name in columns if (rank := names.price_rank(name))}
    usable = {name: _usable_prices(table[name]) for name in ranks}
    # A sale price that is set on few rows is a promotion: the other rows sell at the regular price.
    ranks = {
        name: rank for name, rank in ranks.items() if usable[name] and 2 * usable[name] >= max(usable.values())
    } or ranks
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    labels = [name for name in columns if names.words(name) and names.words(name) <= names.LABEL]

    if len(best) == 1 and (ranks[best[0]] > 1 or not labels):
        return best[0], "the selling price" if ranks[best[0]] > 1 else "the only column named as a price"
    candidates = best + labels
    if len(candidates) == 1:
        return candidates[0], "named as the label"
    candidates = candidates or [name for name in columns if holds_money(cells.text(table[name].head(1000)))]
    if len(candidates) == 1 and not names.words(candidates[0]) & names.CHARGE:
        return candidates[0], "the only column of amounts of money"
    if candidates:
        raise AppraiserError(f"The target could be any of {names.listed(candidates)}. Choose with --target COL.")
    raise AppraiserError(
        f"No column is clearly the price. Choose the target with --target from {names.listed(columns)}."
    )


def _usable_prices(column: pl.Series) -> float:
    sample = column.drop_nulls().gather_every(column.count() // _SAMPLE_CELLS + 1)
    if sample.is_empty() or sample.dtype == pl.Boolean:
        return 0
    return int((cells.numbers(sample) > 0).sum()) / len(sample) * column.count()
