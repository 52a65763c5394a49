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
    is_running = is_sale_running(table, columns.sale_starts, columns.sale_ends)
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


def is_sale_running(table: pl.DataFrame, starts: str | None, ends: str | None) -> pl.Series:
    """Row for row. A sale without dates runs. Null where a date cannot be read, or could be either side of today."""
    if not (starts or ends):
        return pl.repeat(True, len(table), eager=True)
    today = dates.parse(pl.Series([date.today().isoformat()]), dates.ISO).item()
    first, last = _days(table, starts, "${1}"), _days(table, ends, "${2}")
    readings = [
        (first.is_null() | (dates.parse(first, spelling) <= today))
        & (last.is_null() | (dates.parse(last, spelling) >= today))
        for spelling in dates.formats(pl.concat([first, last]), is_named_as_date=True) or [dates.ISO]
    ]
    return readings[0].set((readings[0] != readings[-1]).fill_null(True), None)


def _days(table: pl.DataFrame, name: str | None, part_of_period: str) -> pl.Series:
    """The dates as text. Databases write 0000-00-00 for none."""
    if not name:
        return pl.Series(dtype=pl.String).clear(len(table))
    text = cells.text(table[name]).str.replace(_PERIOD, part_of_period)
    return text.set(~cells.filled(text) | text.str.starts_with("0000-00-00").fill_null(False), None)
