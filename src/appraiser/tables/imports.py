"""The least that a shop's importer needs to change some prices. What a file leaves out, importing it cannot undo."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, layouts
from appraiser.tables.decoding import Text
from appraiser.tables.delimited import Layout
from appraiser.tables.delimited_rewriting import suits
from appraiser.tables.edits import Edit
from appraiser.tables.files import files_in
from appraiser.tables.reading import format_of
from appraiser.tables.rewriting import check_target
from appraiser.tables.shops import Export
from appraiser.tables.styles import usual_mark, with_values
from appraiser.tables.writing import as_plain_text, replacing_file, write_verbatim


def write_import(inputs: Sequence[Path], table: pl.DataFrame, export: Export, edit: Edit, output: Path) -> None:
    """Write the part of `table`, which `as_table` read from `inputs`, that carries the edit's new prices."""
    check_target(output, inputs)
    is_changed = edit.replaced.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    rows = _needed_rows(table, export, is_changed)
    needed = {*_needed_columns(table.filter(rows), export), *edit.replaced.columns}

    text = _model_text(inputs, output)
    layout = Layout.of(text) if text else None
    mark = usual_mark(table, layout.dialect.separator) if layout else "."
    table = table.with_columns(with_values(table[new.name], new, edit.mark, mark) for new in edit.replaced)
    excerpt = table.select(name for name in table.columns if name in needed).filter(rows)
    if text and layout:
        _write_like(text, layout, excerpt, output)
    else:
        prices = [*export.columns(export.shop.price), *edit.replaced.columns]
        write_verbatim(excerpt.with_columns(_without_currency(each) for each in excerpt if each.name in prices), output)


def _needed_rows(table: pl.DataFrame, export: Export, is_changed: pl.Series) -> pl.Series:
    """Where rows make up a product, a variant that is left out may be deleted."""
    if export.shop.row_id:
        return is_changed
    products = cells.text(table[export.columns(export.shop.product_key)[0]])
    is_of_changed = products.is_in(products.filter(is_changed).implode()).fill_null(False)
    return is_changed | (is_of_changed & layouts.is_listing(table))


def _needed_columns(rows: pl.DataFrame, export: Export) -> list[str]:
    shop = export.shop
    columns = export.columns(shop.import_columns)
    if shop.row_id:
        # The SKU only stands in for a missing ID: beside one, it would undo a change of the SKU.
        keys = columns if _all_have(rows, columns) else [*columns, *export.columns(shop.sku)]
        if not _all_have(rows, keys):
            raise _lacks(export, "an ID or a SKU")
        return keys
    products = export.columns(shop.product_key)
    if not _all_have(rows, products):
        raise _lacks(export, f"its {products[0]!r}")
    if rows[products[0]].is_duplicated().any() and not export.columns(shop.option_values):
        raise _lacks(export, "its option names and values")
    return columns


def _all_have(rows: pl.DataFrame, columns: list[str]) -> bool:
    """Whether each row has a value in one of `columns`."""
    texts = as_plain_text(rows.select(columns))
    return bool(columns) and texts.select(pl.any_horizontal(pl.all().str.strip_chars() != "").all()).item()


def _lacks(export: Export, key: str) -> AppraiserError:
    return AppraiserError(
        f"{export.shop.name} finds each row by {key}, which a row with a new price lacks. "
        "Export the products again with all columns, or give --whole."
    )


def _without_currency(prices: pl.Series) -> pl.Series:
    """A workbook's currency format is read as a sign before the number. An importer takes the number alone."""
    if prices.dtype != pl.String:
        return prices
    return prices.str.replace(r"^(?:\D*\p{Sc}(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?) [^\d\s]+)$", "${1}${2}")


def _model_text(inputs: Sequence[Path], output: Path) -> Text | None:
    """The first input, if it is delimited text of the kind that the output is to be."""
    first = [file for path in inputs[:1] for file in files_in(path)][:1]
    if first and format_of(first[0]) == "delimited" and suits(first[0], output.suffix.lower()):
        return Text(first[0])
    return None


def _write_like(text: Text, layout: Layout, table: pl.DataFrame, output: Path) -> None:
    """With the separator, quoting, line ends and encoding of the export."""
    header, dialect = layout.top[-1], layout.dialect
    is_quoted = all(spelling.startswith('"') for spelling in header.spellings)
    rows = [table.columns, *as_plain_text(table).rows()]
    lines = (dialect.separator.join(dialect.spelled(cell, is_quoted) for cell in row) + header.line_end for row in rows)
    with replacing_file(output) as scratch:
        text.save_like(lines, scratch)
