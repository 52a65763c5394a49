"""A comparison cut in the ways that show where my prices stand. Each product has one vote, however many variants."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from appraiser.market.comparison import Comparison, full_title
from appraiser.market.matching import DOUBTFUL

Rows = list[dict[str, Any]]

#: The median of fewer products says little about a brand or a category.
_FEWEST_IN_A_GROUP = 3


@dataclass(frozen=True)
class Gaps:
    """The rows of one kind of match that have a gap."""

    rows: pl.DataFrame

    @classmethod
    def of(cls, comparison: Comparison, match: str) -> Self:
        rows = _listings(comparison).hstack(comparison.added)
        rows = rows.filter(pl.col("match") == match, pl.col("gap").is_finite())
        return cls(rows.with_columns(is_doubtful=(pl.col("match_probability") < DOUBTFUL[1]) & (match == "same")))

    def __len__(self) -> int:
        return self.rows["product"].n_unique()

    @property
    def by_product(self) -> pl.Series:
        return self.rows.group_by("product").agg(pl.median("gap"))["gap"]

    @property
    def median(self) -> float:
        return self.by_product.to_frame().median().item()

    def groups(self, column: str) -> pl.DataFrame:
        """Each group's `name`, median `gap` and number of `products`, dearest first."""
        named = self.rows.filter(pl.col(column).str.strip_chars() != "")
        products = named.group_by(pl.col(column).str.to_lowercase().alias("key"), "product", maintain_order=True).agg(
            pl.median("gap"), name=pl.first(column)
        )
        groups = products.group_by("key", maintain_order=True).agg(
            pl.first("name"), pl.median("gap"), products=pl.len()
        )
        return groups.sort("gap", "name", descending=[True, False])

    @property
    def dearest(self) -> pl.DataFrame:
        return _one_a_product(self.rows.filter(pl.col("gap") > 0), -pl.col("gap"))

    @property
    def cheapest(self) -> pl.DataFrame:
        return _one_a_product(self.rows.filter(pl.col("gap") < 0), pl.col("gap"))


def extremes(groups: pl.DataFrame, most: int) -> Rows:
    """All of a few ranked groups. Of many, the first and the last of those that are large enough."""
    large = groups.filter(pl.col("products") >= _FEWEST_IN_A_GROUP)
    if len(groups) > most and len(large) > 1:
        groups = large
    return (groups if len(groups) <= most else groups.head(most // 2).vstack(groups.tail(most // 2))).to_dicts()


def counts(comparison: Comparison) -> dict[str, int]:
    return {match: int((comparison.added["match"] == match).sum()) for match in ("same", "similar", "none")}


def doubtful(comparison: Comparison) -> pl.DataFrame:
    """Each product's most doubtful unmarked match, least certain first. The offer's columns start with `offer_`."""
    best = comparison.pairs.unique("mine", keep="first", maintain_order=True)
    pairs = best.filter(pl.col("probability").is_between(*DOUBTFUL), pl.col("mark").is_null())
    offers = comparison.market.listings[pairs["market"]].select("id", "has_id", "source", "price", name=full_title())
    sides = _listings(comparison)[pairs["mine"]], offers.select(pl.all().name.prefix("offer_"))
    return _one_a_product(pl.concat([pairs, *sides], how="horizontal"), (pl.col("probability") - 0.5).abs())


def format_gap(gap: float) -> str:
    """
    >>> format_gap(0.042), format_gap(-0.25), format_gap(-0.0001)
    ('+4.2%', '-25%', '0%')
    """
    return "0%" if abs(gap) < 0.0005 else f"{gap:+.1%}" if abs(gap) < 0.0995 else f"{gap:+,.0%}"


def _listings(comparison: Comparison) -> pl.DataFrame:
    rows = comparison.mine.listings.select(
        "title", "brand", "category", "price", id=pl.when("has_id").then("id"), name=full_title()
    )
    return rows.with_columns(product=comparison.products, place=pl.lit(comparison.places, pl.String))


def _one_a_product(rows: pl.DataFrame, order: pl.Expr) -> pl.DataFrame:
    return rows.sort(order, maintain_order=True).unique("product", keep="first", maintain_order=True)
