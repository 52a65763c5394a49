"""Shopify's product export, where only a product's first row has its title, description and vendor."""

import re
from collections.abc import Iterable

import polars as pl

from appraiser.tables.columns import folded

_HANDLES = {"handle", "urlhandle"}
_is_product_field = re.compile(
    r"title|body\(?html\)?|description|vendor|(custom|standardized)?(product)?(type|category)|tags|published.*|status"
    r"|option\dname|giftcard|seo.*|googleshopping/(?!mpn).*|.*\(product\.metafields\..*"
).fullmatch


def is_shopify(columns: Iterable[str]) -> bool:
    names = set(map(folded, columns))
    return bool("title" in names and names & _HANDLES and names & {"variantprice", "variantsku", "option1value"})


def group_column(table: pl.DataFrame) -> str | None:
    """The column whose value a product's variants share, if the table is a Shopify export."""
    if not is_shopify(table.columns):
        return None
    return next(name for name in table.columns if folded(name) in _HANDLES)


def inherit(table: pl.DataFrame) -> pl.DataFrame:
    """Give each variant its product's fields. Any other table comes back as it is."""
    if (handle := group_column(table)) is None:
        return table

    def inherited(column: pl.Series) -> pl.Expr:
        own = pl.col(column.name)
        given = own.replace("", None) if column.dtype == pl.String else own
        return pl.coalesce(given, pl.when(pl.col(handle).is_not_null()).then(given.drop_nulls().first().over(handle)))

    return table.with_columns(inherited(column) for column in table if _is_product_field(folded(column.name)))
