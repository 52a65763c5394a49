"""Every listing's new price, and the log of the changes."""

from dataclasses import dataclass

import polars as pl

from appraiser.market.pricing.endings import TICKS
from appraiser.market.pricing.moves import Listing, moves
from appraiser.market.pricing.proposals import SLIP, propose
from appraiser.market.pricing.rules import RuleBook

#: In the order of the log.
ACTIONS = "check", "lowered", "raised", "filled", "kept"
_AMOUNTS = "price", "wanted", "cost", "floor", "ceiling", "compare_at", "sale_floor"


@dataclass(frozen=True)
class Repricing:
    #: Row for row with my table: the columns of the price list, `product`, `name`, `id`, `brand`, `category`, `row`,
    #: `place`, `wanted`, `new` and `percent` (null where the price stays), `evidence`, `rule`, `action` (null where
    #: nothing was proposed), `is_slip`, and `is_plain` (that the price list found no reason to hold the cell).
    rows: pl.DataFrame
    currency: str | None

    @property
    def log(self) -> pl.DataFrame:
        """A line for each price that changed or that the evidence would change. Those to check come first."""
        rows = self.rows.drop_nulls("action").sort(pl.col("action").cast(pl.Enum(ACTIONS)), maintain_order=True)
        return rows.select(
            pl.col("name").alias("product"),
            "id",
            "row",
            pl.col("price").alias("old"),
            pl.coalesce("new", "price"),
            pl.coalesce("percent", pl.when(pl.col("price").is_not_null()).then(0.0)),
            "action",
            "evidence",
            "rule",
        )


def change_prices(rows: pl.DataFrame, rules: RuleBook, currency: str | None) -> Repricing:
    """`rows` has `name`, `id`, `brand`, `category`, `row`, `place`, the price list, and what `propose` takes."""
    by_row = rules.by_row(rows)
    rows = rows.with_columns(position=pl.Series([each.position for each in by_row], dtype=pl.Float64))
    proposed = propose(rows.with_columns(pl.when("is_listing").then(pl.col("match", "verdict", "match_probability"))))
    rows = rows.with_columns(
        proposed["wanted"],
        proposed["evidence"],
        is_plain=pl.col("held").is_null(),
        is_slip=proposed["held"].eq_missing(SLIP),
        held=pl.coalesce(pl.when(~pl.col("is_listing")).then(pl.lit("--where")), "held", proposed["held"]),
    )
    in_ticks = rows.select("product", (pl.col(_AMOUNTS) * TICKS).round().cast(pl.Int64, strict=False), "held")
    listings = zip(in_ticks.iter_rows(), by_row, proposed["undercuts"], strict=True)
    found = moves([Listing._make((*row, own, undercuts)) for row, own, undercuts in listings])
    rows = rows.with_columns(
        new=pl.Series([move.new and move.new / TICKS for move in found], dtype=pl.Float64),
        rule=pl.Series([move.rule for move in found], dtype=pl.String),
    )
    new, price, rule = pl.col("new"), pl.col("price"), pl.col("rule")
    has_cell = price.is_not_null() | ~pl.col("is_plain")
    is_withheld = pl.col("held").is_not_null() & pl.col("evidence").is_not_null() & has_cell
    rows = rows.with_columns(
        rule=pl.when("is_slip").then(pl.lit(SLIP)).when(is_withheld).then("held").otherwise(rule),
        evidence=pl.when(pl.col("evidence").is_null() & new.is_not_null())
        .then(pl.lit("the product's other variants"))
        .otherwise("evidence"),
    )
    action = (
        pl.when("is_slip").then(pl.lit("check"))
        .when(new < price).then(pl.lit("lowered"))
        .when(new > price).then(pl.lit("raised"))
        .when(new.is_not_null()).then(pl.lit("filled"))
        .when(rule.is_not_null() & (pl.col("evidence").is_not_null() | price.is_null())).then(pl.lit("kept"))
    )  # fmt: skip
    rows = rows.with_columns(
        action=pl.when("is_listing").then(action),
        percent=(100 * (new / price - 1)).round(2),
    )
    return Repricing(rows, currency)
