"""Scoring one shard of my listings against its candidates. It changes nothing, so it may run on any machine."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.market.candidates import NameIndex, word_rarities
from appraiser.market.conflicts import conflict, packs
from appraiser.market.descriptions import Description, describe
from appraiser.market.distinct import Distinct
from appraiser.market.evidence import Evidence, weigh
from appraiser.market.keys import Keys

_TEXTS = "title", "brand", "options", "part_number", "description"


class Market(NamedTuple):
    """The distinct offers, and what every shard needs to search them."""

    offers: Distinct
    names: NameIndex
    keys: Keys
    rarities: dict[str, float]

    @classmethod
    def of(cls, listings: pl.DataFrame, *queries: pl.DataFrame) -> Self:
        """`queries`, where they are known beforehand, also have a say in what is rare."""
        offers = Distinct.of(listings)
        names = NameIndex.of(offers.listings["name"], *(each["name"] for each in queries))
        return cls(offers, names, Keys.of(offers.listings), word_rarities(*queries, offers.listings))


class Shard(NamedTuple):
    listings: pl.DataFrame
    #: The pairs, as `mine` and `market`, that are to be weighed whatever the index finds.
    known_pairs: pl.DataFrame


class _Side(NamedTuple):
    description: Description
    price: float | None
    barcode: str | None


def descriptions(listings: pl.DataFrame) -> Iterable[Description]:
    return (describe(*row) for row in listings.select(_TEXTS).iter_rows())


def weigh_pairs(market: Market, shard: Shard) -> pl.DataFrame:
    """For each candidate: `mine`, `market`, its `Evidence`, any `conflict`, and the offer's `packs` for one of mine."""
    listings = shard.listings
    pairs = pl.concat([market.names.candidates(listings), shard.known_pairs], how="diagonal")
    pairs = pairs.unique(["mine", "market"], keep="first", maintain_order=True)
    mine, by_offer = dict(zip(listings["node"], _sides(listings), strict=True)), defaultdict(list)
    for row, (own, offer, spelling) in enumerate(pairs.iter_rows()):
        by_offer[offer].append((row, mine[own], spelling or 0))
    # Descriptions are large and a shard has many more offers than listings, so only one offer's is held at a time.
    weighed: list[tuple[float | str | None, ...]] = [()] * len(pairs)
    for offer, candidates in zip(_sides(market.offers.listings[list(by_offer)]), by_offer.values(), strict=True):
        for row, own, spelling in candidates:
            weighed[row] = _weighed(own, offer, spelling, market.rarities)
    schema = dict.fromkeys(Evidence._fields, pl.Float32) | {"conflict": pl.String, "packs": pl.Float64}
    return pairs.select("mine", "market").hstack(pl.DataFrame(weighed, schema, orient="row"))


def _sides(listings: pl.DataFrame) -> Iterable[_Side]:
    return map(_Side, descriptions(listings), listings["price"], listings["barcode"])


def _weighed(own: _Side, offer: _Side, spelling: float, rarities: dict[str, float]) -> tuple[float | str | None, ...]:
    both = own.description, offer.description
    listed_ratio = abs(own.price / offer.price) if own.price and offer.price else np.nan
    count = packs(*both, listed_ratio, own.barcode is not None and own.barcode == offer.barcode)
    ratio = listed_ratio * count
    return *map(float, weigh(*both, spelling, ratio, rarities)), conflict(*both, ratio), count
