"""Which currencies a sign, a code or a name may stand for."""

import re
from collections.abc import Iterator

import polars as pl

from appraiser.tables.money import CODES, NAMED

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD"
_PESOS = "MXN ARS CLP COP"
_SPELLINGS = {
    "$ ¢": f"{_DOLLARS} {_PESOS}",
    "dollar dollars bucks": _DOLLARS,
    "peso pesos": f"{_PESOS} PHP",
    "rs ₨ rupee rupees": "INR PKR LKR NPR",
    "kr": "SEK NOK DKK ISK",
    "¥ ￥": "JPY CNY",
    "€ euro euros": "EUR",
    "£ quid": "GBP",
    "c$ ca$": "CAD",
    "a$ au$": "AUD",
    "円 yen": "JPY",
    "元 yuan rmb": "CNY",
    "₩ 원": "KRW",
    "₫ đ đồng": "VND",
    "₽ руб": "RUB",
    "₴ грн": "UAH",
    "₺ tl": "TRY",
    "dh": "AED MAD",
    **{"us$": "USD", "nz$": "NZD", "hk$": "HKD", "s$": "SGD", "nt$": "TWD", "mx$": "MXN", "r$": "BRL", "₹": "INR"},
    **{"zł": "PLN", "kč": "CZK", "rp": "IDR", "rm": "MYR", "sr": "SAR", "fr": "CHF", "ft": "HUF", "lei": "RON"},
    **{"₪": "ILS", "₦": "NGN", "฿": "THB", "₱": "PHP", "৳": "BDT", "ksh": "KES"},
}
_CODES_OF = {code.lower(): frozenset([code]) for code in CODES.split("|")} | {
    spelling: frozenset(codes.split()) for spellings, codes in _SPELLINGS.items() for spelling in spellings.split()
}
_FIGURE = re.compile(r"[0-9][kK](?![^\W\d])|[\d\s.,'’()+/\-−–]")
_WORD = re.compile("[a-z]+")
# Below this many cells, a look in Python is quicker than a call to polars.
_FEW_CELLS = 16


def named_in(amount: str) -> str:
    """What is left of an amount without its figure.

    >>> named_in("1 299,00 €"), named_in("Rs. 5k")
    ('€', 'Rs')
    """
    return _FIGURE.sub("", amount)


def codes(name: str) -> frozenset[str]:
    """The ISO codes that a name may stand for, and none if it is no currency's.

    >>> "USD" in codes("$"), set(codes("Euros")), set(codes("$CAD")), set(codes("on request"))
    (True, {'EUR'}, {'CAD'}, set())
    """
    name = name.lower()
    spellings = name, name.removesuffix("s"), name.strip("$€£¥")
    return next((_CODES_OF[spelling] for spelling in spellings if spelling in _CODES_OF), frozenset())


def amounts_in(texts: pl.Series) -> Iterator[tuple[int, list[str]]]:
    """The rows whose text names a currency beside a figure, and those places in it."""
    if len(texts) < _FEW_CELLS and not any(_may_hold_amount(text) for text in texts.to_list() if text):
        return
    rows = texts.str.contains(NAMED).arg_true()
    yield from zip(rows, texts.gather(rows).str.extract_all(NAMED).to_list(), strict=True)


def _may_hold_amount(text: str) -> bool:
    return not text.isascii() or "$" in text or not _CODES_OF.keys().isdisjoint(_WORD.findall(text.lower()))
