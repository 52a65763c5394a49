"""The product exports of shop platforms, known by their headers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from appraiser.tables.columns import folded


@dataclass(frozen=True)
class Shop:
    """Which column holds what. Each is a pattern for a `folded` name, and an empty one matches no column."""

    name: str
    #: An export has a column for each of these.
    signature: tuple[str, ...]
    title: str
    price: str
    sku: str
    option_names: str
    option_values: str
    #: What a product's variants have in common.
    product_key: str = ""
    #: If a product has a row of its own, `product_key` refers to it: by this column, as `id:123`, or by its SKU.
    row_id: str = ""
    row_type: str = ""
    #: Replaces `price` during a promotion.
    sale_price: str = ""
    sale_starts: str = ""
    sale_ends: str = ""
    #: Shown struck through beside `price`.
    compare_at_price: str = ""
    cost: str = ""
    #: The quantity on hand, in one column for each location.
    stock: str = ""
    gift_card: str = ""
    barcode: str = ""
    #: A product's further images have a row each.
    extra_image: str = ""
    #: What a variant takes from its product where its own cell is empty, apart from its `variant_fields`.
    inherited: str = ""
    #: What says nothing about the product.
    bookkeeping: str = ""
    #: What the shop's importer needs beside a new price. Empty if it has none that updates listings.
    import_columns: str = ""

    @property
    def variant_fields(self) -> str:
        return "|".join([self.price, self.sale_price, self.compare_at_price, self.cost, self.sku, self.barcode])

    @property
    def identifiers(self) -> str:
        return "|".join([self.sku, self.barcode, self.row_id, self.bookkeeping])


SHOPIFY = Shop(
    name="Shopify",
    signature=("title", "(url)?handle", "variantprice|variantsku|option1value"),
    product_key="(url)?handle",
    title="title",
    price="(variant)?price",
    compare_at_price="(variant)?compareatprice",
    cost="costperitem",
    stock="(variant)?inventory(qty|quantity)",
    gift_card="giftcard",
    sku="(variant)?sku",
    barcode="(variant)?barcode",
    option_names=r"option\dname",
    option_values=r"option\dvalue",
    extra_image="imagesrc|productimageurl",
    inherited=r"title|body\(?html\)?|description|vendor|(custom|standardized)?(product)?(type|category)|tags"
    r"|published.*|status|option\dname|giftcard|seo.*|googleshopping/(?!mpn).*|.*\(product\.metafields\..*",
    bookkeeping="(url)?handle|imageposition",
    import_columns=r"(url)?handle|title|option\d(name|value|linkedto)",
)
# WooCommerce writes its headers in the shop's language. These are English, German, French and Spanish.
_PARENT = "parent|übergeordnetesprodukt|superior"
_NAME = "name|nom|nombre"
_REGULAR_PRICE = "regularprice|regulärerpreis|tarifrégulier|precionormal"
_SALE_PRICE = "saleprice|angebotspreis|tarifpromo|preciorebajado"
_ATTRIBUTE_VALUES = r"attribute\d+value\(s\)|attribut\d+wert\(e\)|valeur\(s\)del.attribut\d+|valor\(es\)delatributo\d+"
WOOCOMMERCE = Shop(
    name="WooCommerce",
    signature=(_NAME, _PARENT, f"{_REGULAR_PRICE}|{_SALE_PRICE}|{_ATTRIBUTE_VALUES}"),
    product_key=_PARENT,
    row_id="id",
    row_type="type|typ|tipo",
    title=_NAME,
    price=_REGULAR_PRICE,
    sale_price=_SALE_PRICE,
    sale_starts="datesalepricestarts|.*angebotspreis(beginnt|gültigab)|datededébutdepromo.*|.*empiezaelpreciorebajado",
    sale_ends="datesalepriceends|.*angebotspreis(endet|gültigbis)|datedefindepromo.*|.*terminaelpreciorebajado",
    cost="costofgoods|m[eé]ta:(alg)?wccogcost",
    stock="stock|lager|(lager)?bestand|inventario",
    sku="sku|artikelnummer|ugs",
    barcode="gtin,upc,ean.*",
    option_names=r"attribute?\d+name|nomdel.attribut\d+|nombredelatributo\d+",
    option_values=_ATTRIBUTE_VALUES,
    inherited=".*",
    bookkeeping=f"{_PARENT}|position|posición",
    import_columns="id",
)
ETSY = Shop(
    name="Etsy",
    signature=("title", "currencycode", "materials", "image1|variation1(type|values)"),
    title="title",
    price="price",
    sku="sku",
    option_names=r"variation\dname",
    option_values=r"variation\dvalues",
    bookkeeping="listingid",
)
SQUARE = Shop(
    name="Square",
    signature=("token", "itemname", "variationname"),
    product_key="itemname",
    title="itemname",
    price="price",
    sale_price="onlinesaleprice",
    cost="defaultunitcost",
    stock="currentquantity.*",
    sku="sku",
    barcode="gtin",
    option_names=r"optionname\d",
    option_values=r"variationname|optionvalue\d",
    bookkeeping="token|referencehandle|permalink|defaultvendorcode",
    import_columns=r"referencehandle|token|itemname|variationname|sku|description|price|option(name|value)\d|enabled.+",
)
SHOPS = SHOPIFY, WOOCOMMERCE, ETSY, SQUARE


@dataclass(frozen=True)
class Export:
    """A shop, and the header of one of its files.

    >>> export = recognise(["Handle", "Title", "Variant Price", "Price / International"])
    >>> export.shop.name, export.column(export.shop.price), export.column(export.shop.cost)
    ('Shopify', 'Variant Price', None)
    """

    shop: Shop
    header: tuple[str, ...]

    def columns(self, *patterns: str) -> list[str]:
        matches = re.compile("|".join(patterns)).fullmatch
        return [name for name in self.header if (key := folded(name)) and matches(key)]

    def column(self, pattern: str) -> str | None:
        return next(iter(self.columns(pattern)), None)


def recognise(header: Iterable[str]) -> Export | None:
    return _recognise(tuple(header))


@lru_cache(maxsize=16)  # a server sees the same header in every request
def _recognise(header: tuple[str, ...]) -> Export | None:
    exports = (Export(shop, header) for shop in SHOPS)
    return next((export for export in exports if all(map(export.column, export.shop.signature))), None)
