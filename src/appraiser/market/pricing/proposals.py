"""What the evidence asks for each price: the market's offers first, and else a model's verdict."""

import polars as pl

from appraiser.market.matching import DOUBTFUL

#: A price this many times its offers', or its estimate or variants', is nearer to a slipped decimal point than not.
_SLIP_FROM_OFFERS, _SLIP_FROM_OTHERS = 6, 5
_SLIPS = 0.001, 0.01, 0.1, 10, 100, 1000
#: How far a variant's price may lie from those of the others, once its decimal point is put back.
_VARIANT_SPREAD = 1.25
_FEW_OFFERS, _WIDEST_SPREAD = 3, 1.75
SLIP = "a slipped decimal point?"
#: What `propose` needs of a comparison and of an audit. Without one, its columns are null.
MARKET_SCHEMA = {
    **dict.fromkeys(("match", "match_title"), pl.String),
    **dict.fromkeys(("match_probability", "offers", "market_price", "market_low", "market_high"), pl.Float64),
}
MODEL_SCHEMA = {"verdict": pl.String, "unfamiliar": pl.Boolean} | dict.fromkeys(("estimate", "low", "high"), pl.Float64)


def has_offers() -> pl.Expr:
    """That a row of a comparison is surely the same as some priced offer."""
    is_sure = (pl.col("match") == "same") & (pl.col("match_probability") >= DOUBTFUL[1])
    return (is_sure & (pl.col("market_price") > 0)).fill_null(False)


def product_has_offers() -> pl.Expr:
    return has_offers().any().over("product")


def propose(rows: pl.DataFrame) -> pl.DataFrame:
    """Row for row: the `wanted` price, whether it `undercuts` the market, the `evidence`, and why it is `held`.

    `rows` has `product`, `price`, `compare_at`, `position` (null for the lowest offer), and both schemas' columns.
    """
    price, position, verdict = pl.col("price"), pl.col("position"), pl.col("verdict")
    is_flagged, is_familiar = _is_flagged(), ~pl.col("unfamiliar").fill_null(False)
    is_doubtful = ~has_offers() & pl.col("match_probability").is_between(*DOUBTFUL, closed="left")
    is_slip_by_others = _is_slip_by_variants() | _is_slip_by_model()
    is_slip = pl.when(has_offers()).then(_is_slip_by_offers()).otherwise(is_slip_by_others) & (price > 0)
    # The median of a few offers, like the lowest of any number, may be one wrong match.
    is_fragile = (pl.col("offers") <= _FEW_OFFERS) | position.is_null()
    disagree = is_fragile & _is_beyond(pl.col("market_price") / pl.col("market_low"), _WIDEST_SPREAD)
    disagree |= _is_far_from_offers()

    by_market = pl.when(position.is_null()).then("market_low").otherwise(pl.col("market_price") * (1 + position))
    # One right price in five lies outside its range, so only a flagged one goes toward it.
    # During a sale the verdict may be on the regular price, so it also has to give the direction.
    by_model = (
        pl.when(verdict == "overpriced").then(price.clip(upper_bound="high"))
        .when(verdict == "underpriced").then(price.clip(lower_bound="low"))
        .when(verdict == "ok").then(price)
    )  # fmt: skip
    by_model = pl.when(price.is_null()).then("estimate").when(~product_has_offers()).then(by_model)
    return rows.select(
        wanted=pl.when(is_slip).then(None).when(has_offers()).then(by_market).otherwise(by_model),
        undercuts=has_offers() & (position < 0).fill_null(True),
        evidence=pl.when(has_offers())
        .then(_offers_in_words())
        .when(_is_slip_by_variants())
        .then(pl.format("a variant at {} has offers near that price", _amount(_confirmed().min().over("product"))))
        .when(is_doubtful & ~is_flagged)
        .then(pl.format('perhaps the same as "{}" ({}%)', "match_title", _percent("match_probability")))
        .when(is_flagged | is_slip | price.is_null())
        .then(_estimate_in_words()),
        held=pl.when(is_slip)
        .then(pl.lit(SLIP))
        .when(has_offers() & disagree)
        .then(pl.lit("offers that disagree"))
        .when(is_doubtful)
        .then(pl.lit("a doubtful match"))
        .when(~product_has_offers() & ~is_familiar)
        .then(pl.lit("an unfamiliar listing"))
        .when(price <= 0)
        .then(pl.lit("a price of nothing")),
    )


def _is_flagged() -> pl.Expr:
    return pl.col("verdict").is_in(["overpriced", "underpriced"]).fill_null(False)


def _is_far_from_offers() -> pl.Expr:
    return _is_beyond(pl.col("price") / pl.col("market_price"), _SLIP_FROM_OFFERS) & (pl.col("price") > 0)


def _is_slip_by_offers() -> pl.Expr:
    """Where one of two offers bears my price out, the slip is the other's."""
    is_borne_out = ~pl.all_horizontal(_is_beyond(pl.col("price") / pl.col("market_low", "market_high"), _WIDEST_SPREAD))
    return _is_far_from_offers() & ~(is_borne_out & (pl.col("offers") == 2))


def _confirmed() -> pl.Expr:
    """The prices that have offers near them."""
    return pl.when(has_offers() & ~_is_far_from_offers() & (pl.col("price") > 0)).then("price")


def _is_slip_by_variants() -> pl.Expr:
    """Far from the variants that have offers, and among them once its decimal point is moved."""
    low, high = _confirmed().min().over("product"), _confirmed().max().over("product")
    is_far = ~pl.col("price").is_between(low / _SLIP_FROM_OTHERS, high * _SLIP_FROM_OTHERS)
    fits = ((pl.col("price") * slip).is_between(low / _VARIANT_SPREAD, high * _VARIANT_SPREAD) for slip in _SLIPS)
    return is_far & pl.any_horizontal(fits)


def _is_slip_by_model() -> pl.Expr:
    """A verdict on the regular price overlooks a slip in the sale price, which shows as a vast discount."""
    is_suspect = _is_flagged() | _is_beyond(pl.col("price") / pl.col("compare_at"), _SLIP_FROM_OTHERS)
    return is_suspect & _is_beyond(pl.col("price") / pl.col("estimate"), _SLIP_FROM_OTHERS)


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
    verdict = pl.when(_is_flagged()).then(pl.format("{}: ", "verdict"))
    bounds = pl.format(", range {} to {}", _amount("low"), _amount("high"))
    estimate = pl.format("estimate {}", _amount("estimate"))
    return pl.when(estimate.is_not_null()).then(pl.concat_str(verdict, estimate, bounds, ignore_nulls=True))


def _amount(column: str | pl.Expr) -> pl.Expr:
    return (pl.col(column) if isinstance(column, str) else column).round(2).cast(pl.Decimal(scale=2), strict=False)


def _percent(column: str) -> pl.Expr:
    return (100 * pl.col(column)).floor().cast(pl.Int64)
