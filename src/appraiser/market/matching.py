"""Finding my listings among a market's offers, with no labelled pairs and no settings."""

from collections.abc import Callable

import numpy as np
import polars as pl

from appraiser.market.conflicts import conflict
from appraiser.market.distinct import IDENTITY, Distinct
from appraiser.market.keys import decided, sharing_a_key
from appraiser.market.pairs import Market, Shard, descriptions, weigh_pairs
from appraiser.market.probabilities import SURE_LOG_ODDS, Probabilities, among_rivals, log_odds, without_rivals
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor, Threads

#: A pair with this probability is the same product.
SAME = 0.5
#: Between these, a match is for a person to judge.
DOUBTFUL = 0.2, 0.9
_SHARD_ROWS = 8000
#: A further offer must be this probable on its own, and no further than this in log odds behind the best.
_FURTHER_OFFER, _FURTHER_LAG = 0.9, 4
#: Log odds above this set no higher bar for a further offer.
_CLEAR_LOG_ODDS = 10
#: A shared model number of this strength sets none at all.
_TELLING_CODE = 0.2
_NO_MARKS = pl.DataFrame(schema={"mine": pl.Int64, "market": pl.Int64, "mark": pl.Boolean})


def match(
    mine: pl.DataFrame, market: pl.DataFrame, marks: pl.DataFrame | None = None, pool: Executor | None = None
) -> pl.DataFrame:
    """Every candidate pair, by my row and then best first. My rows are rivals for an offer, unlike in `match_each`.

    Both tables have the columns of `IDENTITY`, `description` and `price`, with nulls where they lack one. `mine` also
    has `product`, which variants share. `marks` has rows as `mine` and `market`, and `mark`: whether they are the same.

    | Column | Meaning |
    |---|---|
    | `mine`, `market` | Row numbers |
    | `probability` | That they are the same product, but for the pack count |
    | `packs` | The offer's pack count divided by mine |
    | `similarity` | Of their names, from 0 to 1 |
    | `conflict` | What makes them differ, if anything does |
    | `mark` | As given |
    """
    # Without a product column, variants are the rows that differ in their options alone.
    namesakes = pl.col("product").min().over(pl.struct(pl.col("title", "brand").str.to_lowercase()))
    product = pl.when(pl.col("options").is_null()).then("product").otherwise(namesakes)
    own = Distinct.of(mine.with_columns(product=product))
    marks = _NO_MARKS if marks is None else marks
    return _match(own, Market.of(market, own.listings), marks, pool or Threads(1), among_rivals)


def match_each(mine: pl.DataFrame, market: Market) -> pl.DataFrame:
    """As `match`, but a row's pairs do not depend on my other rows, and `Market.of(offers)` serves many calls."""
    return _match(Distinct.of(mine, (*IDENTITY, "description")), market, _NO_MARKS, Threads(1), without_rivals)


def _match(
    own: Distinct, market: Market, marks: pl.DataFrame, pool: Executor, rule: Callable[[pl.DataFrame], Probabilities]
) -> pl.DataFrame:
    offers = market.offers
    node_marks = marks.with_columns(
        mine=own.node_of_row.gather(marks["mine"]), market=offers.node_of_row.gather(marks["market"])
    )
    node_marks = node_marks.group_by("mine", "market", maintain_order=True).agg(pl.col("mark").any())
    pairs = _weighed(own.listings, market, node_marks, pool)
    pairs = pairs.with_columns(score=log_odds(pairs), probability=0.0, is_same_pack=pl.col("packs") == 1)
    # An offer of another pack size is a rival only to its like: a shop may sell both the can and the case.
    parts = [_with_further_offers(part, rule(part), offers.listings) for part in pairs.partition_by("is_same_pack")]
    pairs = pl.concat(parts or [pairs]).select(
        "mine", "market", "probability", "packs", "conflict", "score", similarity=pl.col("spelling").clip(0, 1)
    )
    rows = offers.by_row(own.by_row(pairs, "mine"), "market").join(marks, on=["mine", "market"], how="left")
    rows = rows.with_columns(probability=pl.coalesce(pl.col("mark").cast(pl.Float64), "probability"))
    return rows.sort("mine", "probability", "score", "market", descending=[False, True, True, False]).drop("score")


def _weighed(own: pl.DataFrame, market: Market, marks: pl.DataFrame, pool: Executor) -> pl.DataFrame:
    """The candidates' evidence, with `mark`, `product` and `has_same_key`."""
    keyed = sharing_a_key(own, market.keys)
    known = pl.concat(pairs.select("mine", "market") for pairs in (keyed, marks))
    shards = [Shard(own, known)] if len(own) <= _SHARD_ROWS else _shards(own, known)
    weighed = pool.map(weigh_pairs, shards, market)
    pairs = pl.concat(collected(weighed, "Matching", len(shards)) if len(shards) > 1 else weighed)
    pairs = decided(pairs, keyed, own, market.offers.listings)
    return pairs.join(marks, on=["mine", "market"], how="left", maintain_order="left").with_columns(
        product=own["product"].gather(pairs["mine"]).cast(pl.Int64),
        conflict=pl.when(~pl.coalesce("mark", "has_same_key", False)).then("conflict"),
    )


def _shards(own: pl.DataFrame, known: pl.DataFrame) -> list[Shard]:
    """Each shard describes its candidates anew, and listings whose names open alike share many."""
    parts = own.sort(pl.col("name").str.to_lowercase(), maintain_order=True).iter_slices(_SHARD_ROWS)
    return [Shard(part, known.filter(pl.col("mine").is_in(part["node"].implode()))) for part in parts]


def _with_further_offers(pairs: pl.DataFrame, probabilities: Probabilities, offers: pl.DataFrame) -> pl.DataFrame:
    """Shops may sell one product. An offer that is likely alone, and agrees with the best, shares its probability."""
    ranked = pairs.with_columns(probability=probabilities.as_the_one, alone=probabilities.alone)
    ranked = ranked.sort("mine", "probability", descending=[False, True], maintain_order=True)
    is_near = pl.col("score") > pl.col("score").first().over("mine").clip(upper_bound=_CLEAR_LOG_ODDS) - _FURTHER_LAG
    is_near |= pl.col("same_code") > _TELLING_CODE
    ranked = ranked.with_columns(
        best=pl.col("market").first().over("mine"), is_further=(pl.col("alone") > _FURTHER_OFFER) & is_near
    )
    is_best = pl.col("market") == pl.col("best")
    if len(unsure := ranked.with_row_index().filter("is_further", ~is_best, pl.col("score") < SURE_LOG_ODDS)):
        described = zip(descriptions(offers[unsure["best"]]), descriptions(offers[unsure["market"]]), strict=True)
        agrees = np.array([conflict(best, other, 1) is None for best, other in described], bool)
        ranked = ranked.with_columns(ranked["is_further"].scatter(unsure["index"].filter(~agrees), False))
    is_shared = pl.col("is_further") | is_best
    total = (pl.col("probability") * is_shared).sum().over("mine")
    shared = pl.min_horizontal(total, pl.max_horizontal("alone", "probability"))
    return ranked.with_columns(probability=pl.when(is_shared).then(shared).otherwise("probability"))[pairs.columns]
