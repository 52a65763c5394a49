"""Whether the buyer pays the sale price today."""

from datetime import date

import polars as pl

from appraiser.market.pricing.price_cells import Amounts, Hold
from appraiser.market.pricing.price_columns import PriceColumns
from appraiser.tables import cells, dates, shops

_PERIOD = r"^(\d{4}-\d\d-\d\d[^/]*)/\s*(\d{4}-\d\d-\d\d.*)$"


def on_sale(
    table: pl.DataFrame, columns: PriceColumns, regular: Amounts, sale: Amounts, target: str
) -> tuple[pl.Series, list[Hold]]:
    """Whether the buyer pays the sale price, and the rows where that is in doubt."""
    export = shops.recognise(table.columns)
    is_running = _is_running(table, columns.sale_starts, columns.sale_ends)
    # WooCommerce gives away what has a sale price of 0. Other files write 0 for no sale.
    has_sale = (sale.values if export and export.shop is shops.WOOCOMMERCE else sale.positive).is_not_null()
    # A sale price that is no discount would come into force once the regular one rose past it. But in a plain file,
    # a sale price above the other one is just the selling price.
    is_selling_price = columns.sale == target and not export
    is_no_discount = sale.values == regular.positive if is_selling_price else sale.values >= regular.positive
    is_void = has_sale & is_no_discount.fill_null(False)
    is_on_sale = has_sale & is_running.fill_null(False) & ~is_void
    if is_selling_price:
        is_on_sale |= ~regular.is_filled
    return is_on_sale, [
        ("an unreadable sale price", sale.without_words().is_unreadable),
        ("an unreadable regular price", regular.is_unreadable),
        ("unclear sale dates", has_sale & is_running.is_null()),
        ("a sale price that is not below the regular price", is_void & is_running),
    ]


def _is_running(table: pl.DataFrame, starts: str | None, ends: str | None) -> pl.Series:
    """Row for row. A sale without dates runs. Null where a date cannot be read, or could be either side of today."""
    today = dates.parse(pl.Series([date.today().isoformat()]), dates.ISO).item()
    running = pl.repeat(True, len(table), eager=True)
    if starts:
        running &= _agreed([years <= today for years in _readings(table[starts], "${1}")], table[starts])
    if ends:
        running &= _agreed([years >= today for years in _readings(table[ends], "${2}")], table[ends])
    return running


def _readings(column: pl.Series, part_of_period: str) -> list[pl.Series]:
    """The dates as years: twice, if day and month could be swapped."""
    text = cells.text(column).str.replace(_PERIOD, part_of_period)
    return [dates.parse(text, spelling) for spelling in dates.formats(text, is_named_as_date=True) or [dates.ISO]]


def _agreed(answers: list[pl.Series], column: pl.Series) -> pl.Series:
    is_empty = ~cells.filled(column) | cells.text(column).str.starts_with("0000-00-00").fill_null(False)
    return answers[0].set((answers[0] != answers[-1]).fill_null(True), None) | is_empty
