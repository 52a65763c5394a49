"""What a column's name says about it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum
from functools import lru_cache

from appraiser.curate.glossary import in_english
from appraiser.runtime.errors import AppraiserError
from appraiser.tables.columns import folded


def vocabulary(spelled: str) -> frozenset[str]:
    return frozenset(spelled.split())


# Other languages reach these words through the glossary.
PRICE = vocabulary("price prices")
#: Names of money that are not always the price of the thing listed.
MONEY = vocabulary("cost costs msrp mrp rrp srp uvp rent fare salary")
#: Beside a word for a price, these mark the one that is paid.
PROMOTION = vocabulary("sale discount discounted deal offer promo special")
SELLING = PROMOTION | vocabulary("sales selling sold final current")
#: These mark the price before any reduction.
LISTED = vocabulary("list msrp mrp rrp srp uvp original regular actual retail recommended suggested")
NOT_SELLING = vocabulary(
    "old compare was before previous new purchase buy buying wholesale trade dealer supplier cost costs ek competitor "
    "estimated predicted min max avg average log total subtotal extended line"
)
#: These leave a price what it is.
NEUTRAL = vocabulary("unit each per piece gross net vat tax after with asking")
FILLER = vocabulary("product goods item variant listing amount in of de di do da du")
#: A name with one of these says something about a price, and holds none.
ASPECT = vocabulary(
    "type kind period term frequency months weeks days date starts ends code id center centre status source "
    "currency negotiable included includes enabled measure"
)
#: Figures that are worked out from a price.
STATISTIC = vocabulary("pct percent percentage perc ratio index rank score change diff difference drop off rating")
FROM_PRICE = vocabulary("discount saving savings profit margin markup markdown vat revenue")
#: Charges beside the price, which are known before it is set.
CHARGE = vocabulary("shipping delivery postage freight fee fees")
CURRENCY = vocabulary("currency währung devise moneda moeda valuta")
BAND = vocabulary("band tier range category class level bucket bin group segment")
LABEL = vocabulary("label labels target class sentiment y")
RATIO = vocabulary("per ratio rate total")
MEASURE = vocabulary(
    "year age weight grams kg carat carats area sqft sqm size length width height depth volume capacity mileage "
    "milage km kilometers miles power hp rooms bedrooms pages gb quantity acre acres acreage hectare hectares ha sq "
    "square footage m2 m² m3 m³ ft2 ft² qm kvm mq feet ft yards meters metres cm mm inches diameter mass g gram oz "
    "ounces lb lbs tons tonnes ct ml l litre litres liters gallons kw kwh watts tb hours minutes nights "
    "duration measure"
)
DATE = vocabulary("date day datetime timestamp listed posted created updated added published")
IDENTIFIER = vocabulary("id uuid guid sku asin barcode upc ean gtin isbn mpn vin slug unnamed")
#: Numbers that only name something.
CODE = vocabulary("id code zip zipcode postcode pincode")
#: Listings that differ in one of these are different things, however alike their titles.
PARTICULAR = vocabulary(
    "year vintage mileage milage odometer km kms kilometers kilometres miles latitude lat area sqft"
)
#: In order of preference.
TITLE = ("title", "name", "names", "headline", "titel", "titre", "título", "nombre", "product", "item", "model")
#: A name of one of these is not the name of the listing.
OTHER_PARTY = vocabulary(
    "brand host seller vendor store shop user author category class option1 attribute seo meta file clean type"
)
CATEGORY = ("category", "type", "department", "genre", "categories")
#: Names of a price that do not use the word.
_is_price_phrase = re.compile(
    r"(selling|retail|asking)( (rate|amount|value))?|(sale|sales|unit|list|purchase|net|room|nightly|hourly|daily) rate"
    r"|rate per (unit|item|piece|night|day|hour)|value (de )?(unit|selling)"
).fullmatch


@lru_cache(maxsize=16_384)
def words(name: str) -> frozenset[str]:
    """The lower-case words of a name, in English.

    >>> sorted(words("Variant compareAt_Price"))
    ['at', 'compare', 'price', 'variant']
    """
    named = frozenset(in_english(name))
    is_price = _is_price_phrase(" ".join(in_english(name)))
    return named - {"rate", "value"} | {"price"} if is_price else named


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


def is_measure(name: str) -> bool:
    """A property of the thing itself, such as its weight, which a price may follow exactly."""
    named = words(name)
    is_lone_letter = name.isascii() and len(name) == 1  # a unit in `gold_g`, and nothing in `g`
    return bool(named & MEASURE) and not (named & (RATIO | PRICE | MONEY) or "/" in name or is_lone_letter)


def particulars(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if words(name) & PARTICULAR]


def is_identifier(name: str) -> bool:
    named = words(name)
    return bool(named & IDENTIFIER and not named & MEASURE) or named - {"url", "product", "reference"} == {"handle"}


def describes_money(name: str) -> bool:
    """As `rent_type` and `price_date` do."""
    return bool(words(name) & (ASPECT - {"included", "includes"} if words(name) & {"vat", "tax"} else ASPECT))


class PriceRank(IntEnum):
    NONE = 0
    #: A cost, a total, a former price, a price by weight.
    OTHER = 1
    LISTED = 2
    PAID = 3


def price_rank(name: str) -> PriceRank:
    """How near a name comes to the price that a buyer pays for one item."""
    named = words(name)
    if not named & (PRICE | MONEY) or named & (CHARGE | BAND | STATISTIC) or _is_reduction(name):
        return PriceRank.NONE
    if describes_money(name) and "per" not in named:
        return PriceRank.NONE
    is_by_measure = named & (MEASURE | {"measure"}) and ("per" in named or "/" in name)
    if named & NOT_SELLING or is_by_measure or not named & (PRICE | LISTED):
        return PriceRank.OTHER
    return PriceRank.LISTED if named & LISTED and not named & SELLING else PriceRank.PAID


def _is_reduction(name: str) -> bool:
    """`price_discount` and `price %` are taken off a price. `discount_price` and `price incl. 19% VAT` are prices."""
    is_share = re.search(r"(?<![0-9 ]) *%", name)
    return bool(
        is_share or re.search(r"price (discount|savings?|margin|markup|markdown)\b", " ".join(in_english(name)))
    )
