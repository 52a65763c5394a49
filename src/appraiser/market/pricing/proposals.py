"""What the evidence asks for each price: the market's offers first, and else a model's verdict."""

import polars as pl

from appraiser.market.matching import DOUBTFUL

#: A price this many times its offers', or its estimate if it is flagged, is nearer to a slipped decimal point than not.
_SLIP_FROM_OFFERS, _SLIP_FROM_ESTIMATE = 6, 5
_FEW_OFFERS, _WIDEST_SPREAD = 3, 1.75
SLIP = "a slipped decimal point?"
#: What `propose` needs of a comparison and of an audit. Without one, its columns are null.
MARKET_SCHEMA = {
    **dict.fromkeys(("match", "match_title"), pl.String),
    **dict.fromkeys(("match_probability", "offers", "market_price", "market_low"), pl.Float64),
}
MODEL_SCHEMA = {"verdict": pl.String, "unfamiliar": pl.Boolean} | dict.fromkeys(("estimate", "low", "high"), pl.Float64)


def has_offers() -> pl.Expr:
    """That a row of a comparison is surely the same as some priced offer."""
    is_sure = (pl.col("match") == "same") & (pl.col("match_probability") >= DOUBTFUL[1])
    return (is_sure & (pl.col("market_price") > 0)).fill_null(False)


def propose(rows: pl.DataFrame) -> pl.DataFrame:
    """Row for row: the `wanted` price, the `evidence` in words, and why the evidence wants the price `held`.

    `rows` has `product`, `price`, `position` (null for the lowest offer), and the columns of both schemas.
    """
    price, position, verdict = pl.col("price"), pl.col("position"), pl.col("verdict")
    is_flagged = verdict.is_in(["overpriced", "underpriced"]).fill_null(False)
    is_familiar = ~pl.col("unfamiliar").fill_null(False)
    is_doubtful = ~has_offers() & pl.col("match_probability").is_between(*DOUBTFUL, closed="left")
    is_far_from_offers = _is_beyond(price / pl.col("market_price"), _SLIP_FROM_OFFERS)
    is_far_from_estimate = is_flagged & _is_beyond(price / pl.col("estimate"), _SLIP_FROM_ESTIMATE)
    is_slip = pl.when(has_offers()).then(is_far_from_offers).otherwise(is_far_from_estimate) & (price > 0)
    # The median of a few offers, like the lowest of any number, may be one wrong match.
    is_fragile = (pl.col("offers") <= _FEW_OFFERS) | position.is_null()
    disagree = is_fragile & _is_beyond(pl.col("market_price") / pl.col("market_low"), _WIDEST_SPREAD)

    by_market = pl.when(position.is_null()).then("market_low").otherwise(pl.col("market_price") * (1 + position))
    # One right price in five lies outside its range, so only a flagged one goes toward it.
    by_model = pl.when(is_flagged).then(price.clip("low", "high")).when(verdict == "ok").then(price)
    by_model = pl.when(price.is_null()).then("estimate").when(~has_offers().any().over("product")).then(by_model)
    return rows.select(
        wanted=pl.when(is_slip).then(None).when(has_offers()).then(by_market).otherwise(by_model),
        evidence=pl.when(has_offers())
        .then(_offers_in_words())
        .when(is_doubtful & ~is_flagged)
        .then(pl.format('perhaps the same as "{}" ({}%)', "match_title", _percent("match_probability")))
        .when(is_flagged | price.is_null())
        .then(_estimate_in_words()),
        held=pl.when(is_slip)
        .then(pl.lit(SLIP))
        .when(has_offers() & disagree)
        .then(pl.lit("offers that disagree"))
        .when(is_doubtful)
        .then(pl.lit("a doubtful match"))
        .when(~has_offers().any().over("product") & ~is_familiar)
        .then(pl.lit("an unfamiliar listing"))
        .when(price <= 0)
        .then(pl.lit("a price of nothing")),
    )


def _is_beyond(ratio: pl.Expr, factor: float) -> pl.Expr:
    return ~ratio.is_between(1 / factor, factor)


def _offers_in_words() -> pl.Expr:
    count, title = pl.col("offers").cast(pl.Int64), pl.col("match_title").fill_null("")
    several = pl.format("{} offers, median {}, lowest {}", count, _amount("market_price"), _amount("market_low"))
    return pl.format(
        '{}: "{}"',
        pl.when(count > 1).then(several).otherwise(pl.format("1 offer at {}", _amount("market_price"))),
        title,
    )


def _estimate_in_words() -> pl.Expr:
    verdict = pl.when(pl.col("price").is_not_null()).then(pl.format("{}: ", "verdict"))
    bounds = pl.format(", range {} to {}", _amount("low"), _amount("high"))
    estimate = pl.format("estimate {}", _amount("estimate"))
    return pl.when(estimate.is_not_null()).then(pl.concat_str(verdict, estimate, bounds, ignore_nulls=True))


def _amount(column: str) -> pl.Expr:
    return pl.col(column).round(2).cast(pl.Decimal(scale=2), strict=False)


def _percent(column: str) -> pl.Expr:
    return (100 * pl.col(column)).floor().cast(pl.Int64)
