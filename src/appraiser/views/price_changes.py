"""A repricing cut in the ways that an owner reads before importing it."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import polars as pl

from appraiser.market.pricing.changes import ACTIONS, Repricing
from appraiser.tables.formatting import format_money

DEMAND = "Repricing follows the market. It does not predict demand, so sales may change."
#: In percentage points.
_BIN_WIDTHS, _MOST_BINS_A_SIDE = (0.5, 1, 2, 5, 10, 20, 50, 100, 200), 6
#: An expression on these gives its value before and after.
_PRICES = pl.col("price", "new")


class Bin(NamedTuple):
    """The moves between two percentages. One that lies on an edge is in the bin nearer to zero."""

    low: float
    high: float
    prices: int


class Effect(NamedTuple):
    before: float
    after: float
    listings: int


@dataclass(frozen=True)
class PriceChanges:
    repricing: Repricing

    def money(self, amount: float | None) -> str:
        return "" if amount is None else format_money(amount, self.repricing.currency, 2)

    def total(self, amount: float) -> str:
        return format_money(amount, self.repricing.currency)

    @property
    def listings(self) -> int:
        return int(self.repricing.rows["is_listing"].sum())

    @property
    def counts(self) -> dict[str, int]:
        return {action: len(self._rows(action)) for action in ACTIONS}

    @property
    def unpriced(self) -> int:
        """The listings that have no price, and were not to be filled."""
        return len(self.repricing.rows.filter("is_listing", pl.col("price").is_null(), pl.col("action").is_null()))

    @property
    def changed(self) -> int:
        return self.repricing.rows["new"].count()

    @property
    def to_check(self) -> pl.DataFrame:
        return self._rows("check")

    @property
    def filled(self) -> pl.DataFrame:
        return self._rows("filled")

    @property
    def largest(self) -> pl.DataFrame:
        """Each product's largest move, by whole percent and then by amount, since many stop at the max change."""
        sizes = pl.col("percent").abs().round(), (pl.col("new") - pl.col("price")).abs()
        moves = self._rows("raised", "lowered").sort(sizes, descending=True, maintain_order=True)
        return moves.unique("product", keep="first", maintain_order=True)

    def rules(self, *actions: str) -> list[tuple[str | None, int]]:
        """How many prices each rule bound, commonest first."""
        counts = self._rows(*actions).group_by("rule", maintain_order=True).len()
        return counts.sort("len", descending=True, maintain_order=True).rows()

    @property
    def histogram(self) -> list[Bin]:
        """From the largest rise to the largest cut."""
        percents = self._rows("raised", "lowered")["percent"].to_list()
        if not percents:
            return []
        reach = max(map(abs, percents)) / _MOST_BINS_A_SIDE
        width = next((width for width in _BIN_WIDTHS if width >= reach), reach)
        places = [-ceil(-each / width) if each < 0 else max(ceil(each / width) - 1, 0) for each in percents]
        span = range(max(places), min(places) - 1, -1)
        return [Bin(place * width, (place + 1) * width, places.count(place)) for place in span]

    @property
    def stock_value(self) -> Effect | None:
        return self._effect(pl.col("stock").is_not_null(), (_PRICES * pl.col("stock")).sum())

    @property
    def stock_profit(self) -> Effect | None:
        profit = ((_PRICES - pl.col("cost")) * pl.col("stock")).sum()
        return self._effect(pl.col("stock").is_not_null() & pl.col("cost").is_not_null(), profit)

    @property
    def margin(self) -> Effect | None:
        """The mean of the listings' margins."""
        return self._effect(pl.col("cost").is_not_null(), ((_PRICES - pl.col("cost")) / _PRICES).mean())

    def _effect(self, is_known: pl.Expr, total: pl.Expr) -> Effect | None:
        rows = self.repricing.rows.filter("is_listing", "is_plain", ~pl.col("is_slip"), pl.col("price") > 0, is_known)
        before, after = rows.with_columns(new=pl.coalesce("new", "price")).select(total).row(0)
        return Effect(before, after, len(rows)) if len(rows) else None

    def _rows(self, *actions: str) -> pl.DataFrame:
        return self.repricing.rows.filter(pl.col("action").is_in(actions))
