"""Which rows are variants of one product."""

import polars as pl

from appraiser.curate.duplicates import find_groups
from appraiser.curate.fingerprints import NO_KEY, Fingerprinter
from appraiser.market.alignment import Shop
from appraiser.market.headings import headed_as
from appraiser.tables import cells
from appraiser.tables.columns import folded

_TEXTS = {"title": "text", "detail": "text"}
_PRODUCT_HEADINGS = {"handle", "urlhandle", "productid", "itemid", "styleid", "stylecode", "stylenumber"}


def products_of(shop: Shop) -> pl.Series:
    """A number that variants share: without a product column, a brand and a title but for a colour or a size.

    A title of a word or two may name a series of unlike products, so there the description or the category must agree
    too, unless a column of options tells the rows apart.
    """
    (roles,), listings = shop.roles.values(), shop.listings
    if "product" in roles:
        return listings["product"]
    if headed_as("description", list(roles.get("options", ()))):  # as matching takes the description of a series
        listings = listings.with_columns(description="options", options=pl.lit(None, pl.String))
    listings, options = _with_shared_titles(shop.table, listings), pl.col("options")
    has_variants = (options.is_not_null().any() & options.is_unique().all()).over("brand", "title")
    texts = listings.select(
        title=pl.when(pl.col("title").is_not_null()).then(
            pl.concat_str("brand", "title", separator=" ", ignore_nulls=True)
        ),
        detail=pl.when(pl.col("title").is_not_null(), ~has_variants).then(pl.coalesce("description", "category")),
    )
    # Declared, since `find_groups` alone never joins most of a table, which in a small one may be a single product.
    unknown = pl.Series(dtype=pl.Float32).clear(len(texts))
    keys = pl.Series(Fingerprinter.learn(_TEXTS, texts)(texts, unknown.cast(pl.String), unknown)["product"].copy())
    return pl.Series(find_groups(_TEXTS, texts, keys.replace(NO_KEY, None).cast(pl.String)), dtype=pl.Int64)


def _with_shared_titles(table: pl.DataFrame, listings: pl.DataFrame) -> pl.DataFrame:
    """Rows with one handle or product id take the first one's texts, if their titles also open alike."""
    name = next((name for name in table.columns if folded(name) in _PRODUCT_HEADINGS), None)
    if name is None:
        return listings
    key, texts = pl.col("key"), pl.col("brand", "title", "description", "category")
    shared = texts.first().over(key, pl.col("title").str.extract(r"^(\w+(?:\W+\w+)?)"))
    keyed = listings.with_columns(key=cells.text(table[name]))
    return keyed.with_columns(pl.when(key.is_not_null()).then(shared).otherwise(texts))
