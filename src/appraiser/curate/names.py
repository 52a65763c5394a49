"""What a column's name says about it."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from appraiser.runtime.errors import AppraiserError
from appraiser.tables.columns import folded, ordered_words


def vocabulary(spelled: str) -> frozenset[str]:
    return frozenset(spelled.split())


PRICE = vocabulary(
    "price prices saleprice sellingprice listprice unitprice preis verkaufspreis prix precio prezzo preço preco prijs "
    "pris hinta cena цена fiyat harga giá 价格 售价 価格 가격"
)
#: Names of money that are not always the price of the thing listed.
MONEY = vocabulary("cost costs msrp mrp rrp srp uvp rent fare salary")
#: Beside a word for a price, these mark the one that is paid.
SELLING = vocabulary(
    "sale sales saleprice sell selling sellingprice sold final discount discounted current deal offer vk"
)
NOT_SELLING = vocabulary(
    "list listprice old original compare regular actual retail was before previous new purchase buying wholesale "
    "recommended suggested estimated predicted min max per log ek"
)
FROM_PRICE = vocabulary("discount saving savings profit margin markup markdown vat revenue")
#: Charges beside the price, which are known before it is set.
CHARGE = vocabulary("shipping delivery postage freight fee fees")
CURRENCY = vocabulary("currency währung devise moneda moeda valuta")
BAND = vocabulary("band tier range category class level bucket bin group segment")
LABEL = vocabulary("label labels target class sentiment y")
RATIO = vocabulary("per ratio rate total")
MEASURE = vocabulary(
    "year age weight grams kg carat carats area sqft sqm size length width height depth volume capacity mileage "
    "milage km kilometers miles power hp rooms bedrooms pages gb quantity"
)
DATE = vocabulary("date day datetime timestamp listed posted created updated added published datum fecha")
IDENTIFIER = vocabulary("id uuid guid sku asin barcode upc ean gtin isbn mpn vin handle slug unnamed")
#: Numbers that only name something.
CODE = vocabulary("id code zip zipcode postcode pincode")
#: Listings that differ in one of these are different things, however alike their titles.
PARTICULAR = vocabulary(
    "year vintage mileage milage odometer km kms kilometers kilometres miles latitude lat area sqft"
)
#: In order of preference.
TITLE = ("title", "name", "names", "headline", "titel", "titre", "título", "nombre", "product", "item", "model")
#: A name of one of these is not the name of the listing.
OTHER_PARTY = vocabulary("brand host seller vendor store shop user author category class option1 seo file clean type")
CATEGORY = ("category", "type", "department", "genre", "categories")


@lru_cache(maxsize=16_384)
def words(name: str) -> frozenset[str]:
    """The lower-case words of a name.

    >>> sorted(words("Variant compareAt_Price"))
    ['at', 'compare', 'price', 'variant']
    """
    return frozenset(ordered_words(name))


def find(name: str, columns: list[str], option: str) -> str:
    """The column that a user means by `name` in `option`."""
    if alike := [column for column in columns if folded(column) == folded(name)]:
        return name if name in alike else alike[0]
    close = get_close_matches(name, columns, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(columns)}."
    raise AppraiserError(f"{option}: there is no column {name!r}. {hint}")


def listed(names: list[str], limit: int = 20) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + more


def best_named(columns: Iterable[str], preferred: tuple[str, ...]) -> str | None:
    """The column whose name has the earliest of the `preferred` words, and the fewest others."""
    columns = list(columns)
    for word in preferred:
        if named := [column for column in columns if word in words(column)]:
            return min(named, key=lambda column: len(words(column)))
    return None


def price_rank(name: str) -> int:
    """3 for a selling price, 2 for a plain price, 1 for any other price, 0 for a name that is none."""
    named = words(name)
    if named & (CHARGE | CURRENCY | BAND) or not named & (PRICE | MONEY):
        return 0
    if named & NOT_SELLING or not named & PRICE:
        return 1
    return 3 if named & SELLING else 2
