"""Finding my listings among a market's offers, with no labelled pairs and no settings."""

import numpy as np
import polars as pl

from appraiser.engine.native.sparse import chunks
from appraiser.market.candidates import NameIndex, word_rarities
from appraiser.market.evidence import conflict
from appraiser.market.pairs import Market, Shard, descriptions, weigh_pairs
from appraiser.market.probabilities import SURE_LOG_ODDS, compete, log_odds
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor, Threads

#: The String columns that say which product a listing is. `options` are a variant's values, such as "Red XL".
IDENTITY = "title", "brand", "options", "part_number", "barcode"
#: A pair with this probability is the same product.
SAME = 0.5
_SHARD_ROWS = 2000
#: A barcode or a part number that more offers than this share is a placeholder.
_MOST_WITH_A_KEY = 200
#: A further offer must be this probable on its own, and no further than this in log odds behind the best.
_FURTHER_OFFER, _FURTHER_LAG = 0.9, 4


def match(
    mine: pl.DataFrame, market: pl.DataFrame, marks: pl.DataFrame | None = None, pool: Executor | None = None
) -> pl.DataFrame:
    """Every candidate pair, by my row and then best first.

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
    (own_nodes, own), (offer_nodes, offers) = _distinct(mine), _distinct(market)
    marks = pl.DataFrame(schema={"mine": pl.Int64, "market": pl.Int64, "mark": pl.Boolean}) if marks is None else marks
    node_marks = marks.with_columns(mine=own_nodes.gather(marks["mine"]), market=offer_nodes.gather(marks["market"]))
    node_marks = node_marks.group_by("mine", "market", maintain_order=True).agg(pl.col("mark").any())
    pairs = _weighed(own, offers, node_marks, pool or Threads(1))
    scores = log_odds(pairs)
    pairs = pairs.with_columns(score=scores, probability=0.0)
    # An offer of another pack size is a rival only to its like: a shop may sell both the can and the case.
    parts = (
        [_with_probabilities(part, offers) for part in (part for _, part in pairs.group_by(pl.col("packs") == 1))]
        if len(pairs)
        else [pairs]
    )
    pairs = pl.concat(parts).select(
        "mine", "market", "probability", "packs", "conflict", similarity=pl.col("spelling").clip(0, 1), score="score"
    )
    rows = _by_row(_by_row(pairs, "mine", own_nodes), "market", offer_nodes).join(
        marks, on=["mine", "market"], how="left"
    )
    rows = rows.with_columns(probability=pl.coalesce(pl.col("mark").cast(pl.Float64), "probability"))
    return rows.sort("mine", "probability", "score", "market", descending=[False, True, True, False]).drop("score")


def _distinct(listings: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """Each row's node, and the nodes. Listings that read the same are one node, and so never each other's rivals."""
    title, brand = pl.col("title").fill_null(""), pl.col("brand")
    has_brand = title.str.to_lowercase().str.contains(brand.str.to_lowercase(), literal=True)
    listings = listings.with_columns(
        barcode=_gtin(pl.col("barcode")), product=pl.col("product") if "product" in listings else 0
    )
    identity = pl.struct(pl.col(IDENTITY).str.to_lowercase())
    nodes = (
        listings.with_row_index()
        .select(pl.col("index").min().over(identity).rank("dense").cast(pl.Int64) - 1)
        .to_series()
    )
    distinct = listings.group_by(nodes.alias("node"), maintain_order=True).agg(
        pl.col(*IDENTITY, "description", "product").first(), pl.median("price")
    )
    name = pl.concat_str(
        pl.when(~has_brand).then(brand), title, "options", "part_number", separator=" ", ignore_nulls=True
    )
    return nodes, distinct.with_columns(name=name)


def _gtin(barcodes: pl.Expr) -> pl.Expr:
    """One spelling for the UPC, EAN and GTIN forms of a code. Null if it has too few digits, as 4.01E+12 has."""
    digits = barcodes.str.strip_suffix(".0").str.replace_all(r"[\s'-]", "").str.strip_chars_start("0")
    return digits.str.extract("^([0-9]{7,14})$")


def _weighed(own: pl.DataFrame, offers: pl.DataFrame, marks: pl.DataFrame, pool: Executor) -> pl.DataFrame:
    """The candidates' evidence, with `mark`, `product` and `has_same_key`, which is null where no key decides."""
    part_number = pl.col("part_number").str.to_lowercase().str.replace_all(r"[\W_]", "").str.extract(r"^(?:.*\d.*)$", 0)
    part_number = pl.when(part_number.str.len_chars() >= 4).then(part_number)
    by_barcode, by_part = (_sharing(own, offers, key) for key in (pl.col("barcode"), part_number))
    known = pl.concat([by_barcode, by_part, marks.drop("mark")])
    market = Market(offers, NameIndex.of(offers["name"], own["name"]), word_rarities(own, offers))
    shards = [
        Shard(own[rows], known.filter(pl.col("mine").is_between(rows.start, rows.stop - 1)))
        for rows in chunks(len(own), _SHARD_ROWS)
    ]
    pairs = pl.concat(collected(pool.map(weigh_pairs, shards, market), "Matching", len(shards)))
    on = ["mine", "market"]
    for decided in (marks, by_barcode.with_columns(same_barcode=True), by_part.with_columns(same_part=True)):
        pairs = pairs.join(decided, on=on, how="left", maintain_order="left")
    other_barcode = own["barcode"].gather(pairs["mine"]) != offers["barcode"].gather(pairs["market"])
    return pairs.with_columns(
        product=own["product"].gather(pairs["mine"]).cast(pl.Int64),
        has_same_key=pl.when("same_barcode")
        .then(True)
        .when(other_barcode)
        .then(False)
        .when(pl.col("same_part") & (pl.col("other_brand") == 0))
        .then(True),
        conflict=pl.when(other_barcode).then(pl.lit("another barcode")).otherwise("conflict"),
    ).with_columns(conflict=pl.when(~pl.coalesce("mark", "has_same_key", False)).then("conflict"))


def _sharing(own: pl.DataFrame, offers: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    left, right = (
        each.select(pl.col("node").alias(side), key=key).drop_nulls().filter(pl.len().over("key") <= _MOST_WITH_A_KEY)
        for side, each in (("mine", own), ("market", offers))
    )
    return left.join(right, on="key", maintain_order="left").drop("key")


def _with_probabilities(pairs: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """Shops may sell one product. An offer that is likely alone, and agrees with the best, shares its probability."""
    probabilities, alone = compete(pairs, pairs["score"].to_numpy())
    pairs = pairs.with_columns(probability=probabilities, alone=alone).sort(
        "mine", "probability", descending=[False, True]
    )
    is_near = pl.col("score") > pl.col("score").first().over("mine").clip(upper_bound=10) - _FURTHER_LAG
    pairs = pairs.with_columns(
        best=pl.col("market").first().over("mine"), is_further=(pl.col("alone") > _FURTHER_OFFER) & is_near
    )
    further = pairs.with_row_index().filter(
        "is_further", pl.col("market") != pl.col("best"), pl.col("score") < SURE_LOG_ODDS
    )
    described = (descriptions(offers[further[side]]) for side in ("best", "market"))
    disagreeing = further["index"].filter(
        pl.Series(
            [conflict(one, other, 1) is not None for one, other in zip(*described, strict=True)], dtype=pl.Boolean
        )
    )
    pairs = pairs.with_columns(pairs["is_further"].scatter(disagreeing, False))
    is_shared = pl.col("is_further") | (pl.col("market") == pl.col("best"))
    shared = pl.min_horizontal(
        (pl.col("probability") * is_shared).sum().over("mine"), pl.max_horizontal("alone", "probability")
    )
    return pairs.with_columns(probability=pl.when(is_shared).then(shared).otherwise("probability")).drop(
        "alone", "best", "is_further"
    )


def _by_row(pairs: pl.DataFrame, side: str, nodes: pl.Series) -> pl.DataFrame:
    """With each node of one side replaced by all of its rows."""
    rows = pl.DataFrame({"node": nodes, side: np.arange(len(nodes))})
    return pairs.rename({side: "node"}).join(rows, on="node").select(pairs.columns)
