"""Which columns of my file hold the prices, the cost and the stock."""

import re
from dataclasses import dataclass

import polars as pl

from appraiser.curate import names
from appraiser.curate.names import PriceRank, vocabulary
from appraiser.tables import cells, shops
from appraiser.tables.columns import folded
from appraiser.tables.prices import Prices
from appraiser.tables.text import as_text

#: Beside a word for a price, these mark one that is shown for comparison and that nobody pays.
_FORMER = vocabulary("compare was old before previous crossed strikethrough strike")
_RECOMMENDED = vocabulary("msrp mrp rrp srp uvp recommended suggested")
#: In order of preference.
_COST = (
    vocabulary("cost costs cogs"),
    vocabulary("purchase purchasing buy buying ek"),
    vocabulary("wholesale supplier trade dealer"),
)
_OTHER_COST = names.CHARGE | vocabulary(
    "handling packaging packing labor labour advertising ad ads marketing return returns repair installation storage "
    "fulfillment fulfilment transport total subtotal extended line measure margin markup competitor ship port"
)
_STARTS, _ENDS = vocabulary("start starts from begin begins"), vocabulary("end ends to until expires expiry")
_is_stock = re.compile(
    r"(current|available|variant)?(stock|inventory|instock|onhand)(level|count|qty|quantity|onhand)?"
    r"|(qty|quantity|units)(onhand|instock|available)?|(lager)?bestand|lagermenge|menge|existencias|inventario"
    r"|cantidad|quantité|quantità|giacenza|estoque|voorraad|lager|остаток|库存|在庫数?|재고"
).fullmatch


@dataclass(frozen=True)
class PriceColumns:
    regular: str
    #: Replaces `regular` during a sale.
    sale: str | None
    sale_starts: str | None
    sale_ends: str | None
    #: Shown struck through beside the price.
    compare_at: list[str]
    cost: str | None
    #: One for each location.
    stock: list[str]


def price_columns(table: pl.DataFrame, target: str) -> PriceColumns:
    """The columns around `target`, which is the price that was learned from."""
    export = shops.recognise(table.columns)
    if export and export.shop.import_columns:
        return _of_export(export, table, target)
    prices = [name for name in table.columns if name != target and _holds_amounts(table[name])]
    regular, sale = _regular_and_sale(target, prices)
    others = [name for name in prices if name not in (regular, sale)]
    return PriceColumns(
        regular,
        sale,
        _sale_date(table.columns, _STARTS),
        _sale_date(table.columns, _ENDS),
        compare_at=list(filter(_is_compare_at, others)),
        cost=_cost(others),
        stock=[name for name in table.columns if _is_stock(folded(name))][:1],
    )


def _of_export(export: shops.Export, table: pl.DataFrame, target: str) -> PriceColumns:
    shop = export.shop
    regular, sale = export.column(shop.price), export.column(shop.sale_price)
    if target not in (regular, sale) or not regular:  # such as the price in another market
        return PriceColumns(target, None, None, None, [], None, export.columns(shop.stock))
    # A plugin, or the owner, may have added a cost column of its own.
    costs = [name for name in export.columns(shop.cost) if cells.filled(table[name]).any()]
    return PriceColumns(
        regular,
        sale,
        export.column(shop.sale_starts),
        export.column(shop.sale_ends),
        compare_at=export.columns(shop.compare_at_price),
        cost=costs[0] if costs else _cost([name for name in table.columns if _holds_amounts(table[name])]),
        stock=export.columns(shop.stock),
    )


def _holds_amounts(column: pl.Series) -> bool:
    """Whether a column is named for money, and some cell has an amount, or a formula that was to give one."""
    named = names.words(column.name)
    is_named = named & (names.PRICE | names.MONEY) or named & _FORMER.union(*_COST)
    if not is_named or column.dtype == pl.Boolean or column.dtype.is_temporal():
        return False
    sample = column.drop_nulls().head(1000)
    return bool((Prices(sample).amounts() > 0).any() or as_text(sample).str.contains(r"^[#=]\D").any())


def _regular_and_sale(target: str, prices: list[str]) -> tuple[str, str | None]:
    if is_sale_price(target):
        regular = min(filter(_is_regular, prices), key=lambda name: len(names.words(name)), default=None)
        return (regular, target) if regular else (target, None)
    return target, next(filter(is_sale_price, prices), None)


def is_sale_price(name: str) -> bool:
    return names.price_rank(name) == PriceRank.PAID and bool(names.words(name) & names.PROMOTION)


def _is_regular(name: str) -> bool:
    rest = names.words(name) - names.PRICE - names.FILLER - names.NEUTRAL
    return names.price_rank(name) > PriceRank.OTHER and rest <= (names.LISTED - _RECOMMENDED) | {"base", "standard"}


def _is_compare_at(name: str) -> bool:
    named = names.words(name)
    if named & _FORMER:
        return named - _FORMER - names.FILLER - names.NEUTRAL <= names.PRICE | names.LISTED | {"at", "out"}
    return names.price_rank(name) == PriceRank.LISTED


def _cost(columns: list[str]) -> str | None:
    for words in _COST:
        if found := [name for name in columns if names.words(name) & words and _is_item_cost(name)]:
            return min(found, key=lambda name: len(names.words(name)))
    return None


def _is_item_cost(name: str) -> bool:
    """Not `shipping cost` or `cost centre`, nor `supplier` or `purchase quantity`, which name no money."""
    named = names.words(name)
    if named & (_OTHER_COST | names.STATISTIC | names.MEASURE | _FORMER) or names.describes_money(name) or "%" in name:
        return False
    is_money = named & (names.PRICE | _COST[0] | {"ek"})
    return bool(is_money) or named - names.NEUTRAL - names.FILLER in ({"wholesale"}, {"buy"}, {"purchase"}, {"trade"})


def _sale_date(columns: list[str], words: frozenset[str]) -> str | None:
    """Google's `sale_price_effective_date` has both dates in one cell."""
    of_sale = [name for name in columns if names.words(name) & names.PROMOTION]
    return next((name for name in of_sale if names.words(name) & (words | {"effective"})), None)
