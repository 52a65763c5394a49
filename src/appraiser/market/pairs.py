"""Scoring one shard of my listings against its candidates. It changes nothing, so it may run on any machine."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.market.candidates import NameIndex, word_rarities
from appraiser.market.conflicts import conflict, packs
from appraiser.market.descriptions import Description, describe
from appraiser.market.distinct import Distinct
from appraiser.market.evidence import Evidence, weigh

_TEXTS = "title", "brand", "options", "part_number", "description"


class Market(NamedTuple):
    """The distinct offers, and what every shard needs to search them."""

    offers: Distinct
    names: NameIndex
    rarities: dict[str, float]

    @classmethod
    def of(cls, listings: pl.DataFrame, *queries: pl.DataFrame) -> Self:
        """`queries`, where they are known beforehand, also have a say in what is rare."""
        offers = Distinct.of(listings)
        names = NameIndex.of(offers.listings["name"], *(each["name"] for each in queries))
        return cls(offers, names, word_rarities(*queries, offers.listings))


class Shard(NamedTuple):
    listings: pl.DataFrame
    #: The pairs, as `mine` and `market`, that are to be weighed whatever the index finds.
    known_pairs: pl.DataFrame


def descriptions(listings: pl.DataFrame) -> Iterable[Description]:
    return (describe(*row) for row in listings.select(_TEXTS).iter_rows())


def weigh_pairs(market: Market, shard: Shard) -> pl.DataFrame:
    """For each candidate: `mine`, `market`, its `Evidence`, any `conflict`, and the offer's `packs` for one of mine."""
    listings = shard.listings
    pairs = pl.concat([market.names.candidates(listings), shard.known_pairs], how="diagonal")
    pairs = pairs.unique(["mine", "market"], keep="first", maintain_order=True)
    offers = market.offers.listings[pairs["market"].unique()]
    mine, theirs = (
        dict(zip(each["node"], zip(descriptions(each), each["price"], each["barcode"], strict=True), strict=True))
        for each in (listings, offers)
    )
    weighed = []
    for own, other, spelling in pairs.iter_rows():
        (one, price, barcode), (offer, offered, its_barcode) = mine[own], theirs[other]
        listed_ratio = abs(price / offered) if price and offered else np.nan
        count = packs(one, offer, listed_ratio, barcode is not None and barcode == its_barcode)
        ratio = listed_ratio * count
        evidence = weigh(one, offer, spelling or 0, ratio, market.rarities)
        weighed.append((*map(float, evidence), conflict(one, offer, ratio), count))
    schema = dict.fromkeys(Evidence._fields, pl.Float32) | {"conflict": pl.String, "packs": pl.Float64}
    return pairs.select("mine", "market").hstack(pl.DataFrame(weighed, schema, orient="row"))
