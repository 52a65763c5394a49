"""For each of my listings: whether the market has it, at what price, and my gap to that price."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from appraiser.curate.target import decimals_of
from appraiser.market.alignment import Shop
from appraiser.market.estimates import estimate_prices
from appraiser.market.matching import SAME, match
from appraiser.market.products import products_of
from appraiser.runtime.threads import Executor
from appraiser.tables import append_columns

#: How alike a near offer's name is with half its words in common, or any two. Kenwood makes both radios and wine.
_NEAR, _NEAR_WITH_WORDS = 0.45, 0.2
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]{1,2}|\p{L}{3,}"
_PRICES = "market_price", "market_low", "market_high"
_ADDED = "match", "match_id", "match_title", "match_probability", "offers", *_PRICES, "gap"


@dataclass(frozen=True)
class Comparison:
    mine: Shop
    market: Shop
    #: As `match_shops` gives them.
    pairs: pl.DataFrame
    #: Row for row with my table. A row that is no listing has nulls.
    added: pl.DataFrame
    #: Where each of my rows is in its file, in words, once that has been looked up.
    places: pl.Series | None = None

    @property
    def table(self) -> pl.DataFrame:
        return append_columns(self.mine.table, self.added)

    @cached_property
    def products(self) -> pl.Series:
        """For each of my rows, a number that variants share."""
        return products_of(self.mine)


def match_shops(
    mine: Shop, market: Shop, marks: pl.DataFrame | None = None, pool: Executor | None = None
) -> pl.DataFrame:
    """The pairs that `match` finds among the listings, with `mine` and `market` as rows of the shops' tables."""
    is_named = pl.any_horizontal(pl.col("title", "barcode", "part_number").is_not_null())
    sides = {
        side: shop.listings.with_columns(row=pl.int_range(pl.len())).filter("is_listing", is_named)
        for side, shop in (("mine", mine), ("market", market))
    }
    if marks is not None:
        marks = marks.filter(pl.col(side).is_in(each["row"].implode()) for side, each in sides.items())
        marks = marks.with_columns(
            each["row"].search_sorted(marks[side]).cast(pl.Int64).alias(side) for side, each in sides.items()
        )
    pairs = match(sides["mine"].drop("row"), sides["market"].drop("row"), marks, pool)
    return pairs.with_columns(each["row"].gather(pairs[side]).alias(side) for side, each in sides.items())


def compare_shops(
    mine: Shop,
    market: Shop,
    marks: pl.DataFrame | None = None,
    pool: Executor | None = None,
    seed: int = 0,
    estimates: bool = True,
) -> Comparison:
    """Without `estimates` no model is trained, and a similar listing gets the median of its near offers."""
    pairs = match_shops(mine, market, marks, pool)
    kept = _most_telling(pairs, mine, market)
    found = _summaries(kept)
    if estimates:
        found = found.update(estimate_prices(mine, market, kept, seed), on="mine")
    best_probability = pairs.group_by("mine").agg(best=same_probability().max())
    rows = mine.listings.select("price", "is_listing", mine=pl.int_range(pl.len()))
    for more in (found, best_probability):
        rows = rows.join(more, on="mine", how="left", maintain_order="left")
    added = rows.with_columns(
        pl.col(_PRICES).round(_decimals(mine, market)),
        pl.col("match").fill_null("none"),
        pl.col("offers").fill_null(0).cast(pl.Int64),
        match_probability=pl.coalesce("match_probability", "best", 0.0).round(4),
    ).with_columns(gap=(pl.col("price") / pl.col("market_price").replace(0, None) - 1).round(4) + 0.0)
    return Comparison(mine, market, pairs, added.select(pl.when("is_listing").then(pl.col(_ADDED))))


def same_probability() -> pl.Expr:
    """That a pair is the same product. Another pack count is not, unless the user has marked it so."""
    return pl.when((pl.col("packs") == 1) | pl.col("mark")).then("probability").otherwise(0.0)


def _most_telling(pairs: pl.DataFrame, mine: Shop, market: Shop) -> pl.DataFrame:
    """Each of my rows' offers of the best `kind` that it has, best first, with their `price` for my pack count."""
    kind = (
        pl.when(same_probability() >= SAME)
        .then(pl.lit("same"))
        .when(pl.col("probability") >= SAME)
        .then(pl.lit("other pack"))
        .when(pl.col("similarity") >= _NEAR_WITH_WORDS, pl.col("mark").is_null())
        .then(pl.lit("near"))
    )
    pairs = pairs.with_columns(kind=kind.cast(pl.Enum(["same", "other pack", "near"]))).drop_nulls("kind")
    pairs = pairs.filter(pl.col("kind").to_physical() == pl.col("kind").to_physical().min().over("mine"))
    pairs = pairs.filter(_is_close(pairs, mine, market))
    offers = market.listings.select("id", "has_id", "source", "title", "options", "price")[pairs["market"]]
    pairs = pairs.hstack(offers).with_columns(pl.col("price") / pl.col("packs"), own_id=pl.when("has_id").then("id"))
    # A shop's repeats of one offer, as under each of its categories, must not outvote other shops.
    distinct = pairs.unique(
        ["mine", "source", "own_id", "title", "options", "price"], keep="first", maintain_order=True
    )
    nearness = pl.when(pl.col("kind") == "near").then("similarity").otherwise("probability")
    return distinct.sort("mine", -nearness, pl.col("price").is_null(), maintain_order=True)


def _is_close(pairs: pl.DataFrame, mine: Shop, market: Shop) -> pl.Series:
    """False for near offers that are alike only by chance."""
    is_near = pairs["kind"] == "near"
    near, name = pairs.filter(is_near), pl.concat_str("brand", "title", separator=" ", ignore_nulls=True)
    own, offered = (
        shop.listings.select("brand", "title")[near[side]]
        .select(name.str.to_lowercase().str.extract_all(_WORD))
        .to_series()
        for side, shop in (("mine", mine), ("market", market))
    )
    common = own.list.set_intersection(offered)
    long_words = common.list.eval(pl.element().str.len_chars() != 3).list.sum()  # "the" and "red" say little
    has_half = (2 * common.list.len() >= own.list.len().clip(1)) | (2 * common.list.len() >= offered.list.len().clip(1))
    is_alike = ((near["similarity"] >= _NEAR) & has_half) | (long_words >= 2)
    return (~is_near).scatter(is_near.arg_true(), is_alike.fill_null(False))


def _summaries(offers: pl.DataFrame) -> pl.DataFrame:
    """A row for each of mine. Near offers give it a price only until a model gives a better one."""
    kind = pl.col("kind").first()
    return offers.group_by("mine").agg(
        match=pl.when(kind == "same").then(pl.lit("same")).otherwise(pl.lit("similar")),
        match_id=pl.col("id").first(),
        match_title=full_title().first(),
        match_probability=same_probability().first(),
        offers=(pl.col("kind") != "near").sum(),
        market_price=pl.median("price"),
        market_low=pl.min("price"),
        market_high=pl.max("price"),
    )


def full_title() -> pl.Expr:
    """A listing's title, with the options that tell it from its variants."""
    title, options = pl.col("title"), pl.col("options")
    is_told = title.str.ends_with(options).fill_null(False)
    return pl.concat_str(title, pl.when(~is_told).then(options), separator=" - ", ignore_nulls=True).replace("", None)


def _decimals(mine: Shop, market: Shop) -> int:
    """Cents, or more where prices have more."""
    prices = [each for shop in (mine, market) if len(each := shop.listings["price"].drop_nulls().head(2000))]
    return min(max([2, *(decimals_of(each) or 0 for each in prices[:1])]), 4)
