"""A synthetic competitor of a synthetic catalogue, with its own columns, wording, pack sizes and prices."""

import numpy as np
import polars as pl

from appraiser.jobs.catalogue import catalogue

_TITLE = r"^\w+ (?<letter>[A-Z])(?<number>\d+) (?<grade>\w+) (?<kind>[^,]+), (?<size>\d+) (?<unit>\w+), (?<colour>\w+)$"
#: The competitor's prices as multiples of the catalogue's. Each brand and each product strays from these.
_LEVELS = {"Home": 0.9, "Kitchen": 1.02, "Audio": 0.84, "Music": 0.97, "Outdoors": 1.12, "Tools": 0.95}
_SHARE_IN_COMMON, _SHARE_OF_OTHERS = 0.6, 0.5
#: Cheap things may be sold only in packs, where each one costs a little less.
_DEAREST_IN_PACKS, _PACKS, _PACK_SHARES, _PACK_DISCOUNT = 40, [1, 2, 4], [0.8, 0.1, 0.1], 0.92
_ONE_OFFER_IN = 30


def competitor(listings: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A shop that sells a part of a catalogue's products, and others. `seed` must differ from the catalogue's.

    >>> competitor(catalogue(10), seed=1).columns
    ['Item ID', 'Department', 'Manufacturer', 'Product name', 'Our price', 'Condition', 'Details']
    """
    random = np.random.default_rng(seed)
    own = _with_title_parts(listings)
    is_in_common = random.random(len(own))[own["product"]] < _SHARE_IN_COMMON
    others = _with_title_parts(catalogue(int(_SHARE_OF_OTHERS * len(own)) + 1, seed))
    offers = pl.concat([own.filter(is_in_common), others.with_columns(pl.col("product") + len(own))])

    products, brands = offers["product"], offers["brand"].rank("dense") - 1
    count = len(own) + len(others)
    packs = pl.Series(random.choice(_PACKS, count, p=_PACK_SHARES)[products])
    offers = offers.with_columns(
        packs=pl.when(pl.col("price") < _DEAREST_IN_PACKS).then(packs).otherwise(1),
        whim=random.lognormal(0, 0.05, count)[brands] * random.lognormal(0, 0.07, count)[products],
    )
    is_pack = pl.col("packs") > 1
    level = pl.col("category").replace_strict(_LEVELS, return_dtype=pl.Float64) * pl.col("whim")
    price = pl.col("price") * level * pl.when(is_pack).then(pl.col("packs") * _PACK_DISCOUNT).otherwise(1)
    brand = pl.col("brand").str.to_uppercase()
    name = pl.format("{} {} {}{} {} {}-{} ({})", brand, "kind", "size", "unit", "grade", "letter", "number", "colour")
    return offers[random.permutation(len(offers))].select(
        pl.format("RV{}", pl.int_range(pl.len()) + 10_001).alias("Item ID"),
        pl.col("category").alias("Department"),
        brand.alias("Manufacturer"),
        pl.when(is_pack).then(pl.format("{}, pack of {}", name, "packs")).otherwise(name).alias("Product name"),
        pl.format("${}.95", price.cast(pl.Int64)).alias("Our price"),
        pl.col("condition").str.to_titlecase().alias("Condition"),
        pl.col("description").str.replace(r"^.* finished in ([^.]+)\. ([^.]+\.).*", "$2 Finish: $1.").alias("Details"),
    )


def _with_title_parts(listings: pl.DataFrame) -> pl.DataFrame:
    """Also `product`, a number from 0 that a product's colours share."""
    product = pl.col("title").str.replace(r", \w+$", "").rank("dense").cast(pl.Int64) - 1
    return listings.with_columns(pl.col("title").str.extract_groups(_TITLE).struct.unnest(), product=product)


def marketplace(listings: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A few of the products under titles too short to be sure of, so that there are doubtful matches to settle."""
    offers = (
        _with_title_parts(listings).unique("product", keep="first", maintain_order=True).gather_every(_ONE_OFFER_IN)
    )
    whim = np.random.default_rng(seed).lognormal(0, 0.1, len(offers))
    return offers.select(
        pl.format("{} {} {}", "brand", "kind", "colour").str.to_lowercase().alias("Offer"),
        pl.format("${}", (pl.col("price") * whim).ceil().cast(pl.Int64)).alias("Price"),
    )
