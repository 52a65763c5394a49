"""Listings that read the same are one node of the matching, and so are never each other's rivals."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.market.keys import gtin

#: The String columns that say which product a listing is. `options` are a variant's values, such as "Red XL".
IDENTITY = "title", "brand", "options", "part_number", "barcode"


class Distinct(NamedTuple):
    #: One row for each `node`, in order, with the `name` that it is searched by, and as `bare_name` without the brand.
    listings: pl.DataFrame
    node_of_row: pl.Series

    @classmethod
    def of(cls, listings: pl.DataFrame, alike_in: Sequence[str] = IDENTITY) -> Self:
        listings = listings.with_columns(
            barcode=gtin(pl.col("barcode")), product=pl.col("product") if "product" in listings else 0
        )
        first_row = pl.col("index").min().over(pl.struct(pl.col(alike_in).str.to_lowercase()))
        nodes = listings.with_row_index().select(node=first_row.rank("dense").cast(pl.Int64) - 1).to_series()
        distinct = listings.group_by(nodes, maintain_order=True).agg(
            pl.col(*IDENTITY, "description", "product").first(), pl.median("price")
        )
        title, brand = pl.col("title").fill_null(""), pl.col("brand")
        has_brand = title.str.to_lowercase().str.contains(brand.str.to_lowercase(), literal=True)
        bare = pl.concat_str(title, "options", "part_number", separator=" ", ignore_nulls=True)
        name = pl.concat_str(pl.when(~has_brand).then(brand), bare, separator=" ", ignore_nulls=True)
        return cls(distinct.with_columns(name=name, bare_name=bare), nodes)

    def by_row(self, pairs: pl.DataFrame, side: str) -> pl.DataFrame:
        """With each node in the column `side` replaced by all of its rows."""
        rows = pl.DataFrame({"node": self.node_of_row, side: np.arange(len(self.node_of_row))})
        return pairs.rename({side: "node"}).join(rows, on="node").select(pairs.columns)
