"""Shop exports that spread a product over several rows, of which only one has its title or description."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from appraiser.tables import cells
from appraiser.tables.shops import Export, recognise

_PARENT_TYPES = r"(?i)^(variable|grouped)\b"


def has_linked_rows(header: Iterable[str]) -> bool:
    """Whether a row may need another one, so that the table cannot be read in pieces."""
    export = recognise(header)
    return bool(export and export.shop.inherited)


def inherit(table: pl.DataFrame) -> pl.DataFrame:
    """Give each variant its product's fields. Any other table comes back as it is."""
    export = recognise(table.columns)
    if not (export and export.shop.inherited):
        return table
    shop = export.shop
    own = export.columns(shop.variant_fields, shop.identifiers, shop.row_type)
    fields = [table[name] for name in export.columns(shop.inherited) if name not in own]
    key = export.columns(shop.product_key)[0]
    if not shop.row_id:
        return table.with_columns(_first_given(_given(column), pl.col(key)) for column in fields)
    parents = pl.lit(_parent_rows(table, export))
    # A parent may be referred to in two ways. With one spelling, its variations are one group.
    reference = pl.when(parents.is_not_null()).then(pl.col(key).first().over(parents)).otherwise(pl.col(key))
    inherited = (pl.coalesce(cell, cell.gather(parents)) for cell in map(_given, fields))
    return table.with_columns(*inherited, reference.alias(key))


def is_listing(table: pl.DataFrame) -> pl.Series:
    """False for the rows that sell nothing: a product's further images, and a parent without a price of its own."""
    every_row = pl.Series(np.ones(len(table), bool))
    if not (export := recognise(table.columns)):
        return every_row

    def has(*patterns: str) -> pl.Series:
        filled = [cells.filled(table[name]) for name in export.columns(*patterns)]
        return pl.select(pl.any_horizontal(~every_row, *filled)).to_series()

    shop = export.shop
    if export.column(shop.row_type):
        return ~is_parent(table) | has(shop.price)
    if export.column(shop.extra_image):
        is_first = _text(table, export.column(shop.product_key)).is_first_distinct()
        return is_first | ~has(shop.extra_image) | has(shop.variant_fields, shop.option_values)
    return every_row


def is_parent(table: pl.DataFrame) -> pl.Series:
    """Whether each row stands for a product whose variations have rows of their own."""
    export = recognise(table.columns)
    row_type = export.column(export.shop.row_type) if export else None
    return _text(table, row_type).str.contains(_PARENT_TYPES).fill_null(False)


def with_parents_values(table: pl.DataFrame, name: str | None) -> pl.DataFrame:
    """Where a product has a row of its own, fill its variations' empty cells in one column from that."""
    export = recognise(table.columns)
    if not (name and export and export.shop.row_id):
        return table
    cell = _given(table[name])
    return table.with_columns(pl.coalesce(cell, cell.gather(pl.lit(_parent_rows(table, export)))))


def _given(column: pl.Series) -> pl.Expr:
    return pl.col(column.name).replace("", None) if column.dtype == pl.String else pl.col(column.name)


def _first_given(cell: pl.Expr, product: pl.Expr) -> pl.Expr:
    return pl.coalesce(cell, pl.when(product.is_not_null()).then(cell.drop_nulls().first().over(product)))


def _parent_rows(table: pl.DataFrame, export: Export) -> pl.Series:
    """The position of each row's parent, null without one."""
    shop = export.shop
    ids, skus, references = (_text(table, export.column(each)) for each in (shop.row_id, shop.sku, shop.product_key))
    rows = pl.int_range(len(table), eager=True)
    named = pl.DataFrame({"name": pl.concat(["id:" + ids, skus]), "row": pl.concat([rows, rows])})
    # A variation without a SKU of its own may be written with its parent's.
    parents = named.filter(pl.concat([references, references]).is_null()).drop_nulls().unique("name", keep="first")
    return references.replace_strict(parents["name"], parents["row"], default=None, return_dtype=pl.Int64)


def _text(table: pl.DataFrame, name: str | None) -> pl.Series:
    return cells.text(table[name]) if name else pl.Series(dtype=pl.String).clear(len(table))
