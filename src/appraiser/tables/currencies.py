"""Which currencies a sign, a code or a name may stand for."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from appraiser.tables.columns import ordered_words
from appraiser.tables.money import CODES, NAMED

# What sellers type and CLDR lacks, and signs that one currency has all but to itself in listings.
_INFORMAL = {
    "bucks ¢": "USD CAD AUD NZD SGD HKD TWD",
    "rs ₨ रु रू रुपये روپے": "INR PKR LKR NPR MUR",
    "kr :-": "SEK NOK DKK ISK",
    "元 块 圆": "CNY TWD",
    "br": "BYN ETB",
    "bs": "BOB VES",
    "P": "BWP PHP",
    "dh dhs": "AED MAD",
    "kd": "KWD",
    "bd": "BHD",
    "jd": "JOD",
    "qr": "QAR",
    "le": "EGP",
    "£ quid": "GBP",
    "c$ ca$ cdn$ can$": "CAD",
    "au$": "AUD",
    "nz$": "NZD",
    "s$ sg$": "SGD",
    "u$s u$d": "USD",
    "円": "JPY",
    "rmb": "CNY",
    "원": "KRW",
    "đ đồng vnđ": "VND",
    "р руб": "RUB",
    "грн": "UAH",
    "тг тенге": "KZT",
    "дин din": "RSD",
    "tl": "TRY",
    "zl": "PLN",
    "kc": "CZK",
    "sr": "SAR",
    "fr sfr": "CHF",
    "tk টাকা": "BDT",
    "บาท": "THB",
    'ש"ח ש״ח nis': "ILS",
    "so'm сум": "UZS",
    "ლარი": "GEL",
    "դրամ": "AMD",
    "cfa": "XOF XAF",
    "ευρώ": "EUR",
    # A toman is ten rials, so it must never pass for IRR.
    "تومان toman": "IRT",
}
_COMMON_CODES = frozenset(CODES.lower().split("|"))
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


@cache
def cldr() -> dict[str, Any]:
    """Currencies' `symbols`, `names` and `digits`, and the words for `scales`, as scripts/cldr.py wrote them."""
    return json.loads(Path(__file__).with_name("cldr.json").read_bytes())


@cache
def _spellings() -> dict[str, frozenset[str]]:
    """In lower case where case does not count. It does in "ALL", "KM" and "R", which are other things without it."""
    known: dict[str, frozenset[str]] = {}
    for symbol, listed in cldr()["symbols"].items():
        spelling = symbol.rstrip(".")
        needs_case = spelling.isalpha() and len(spelling) <= 3 and spelling.isupper()
        spelling = spelling if needs_case and spelling.lower() not in {*_COMMON_CODES, "rm"} else spelling.lower()
        known[spelling] = known.get(spelling, frozenset()) | frozenset(listed.split())
    informal = {name: listed for names, listed in _INFORMAL.items() for name in names.split()}
    # Or a minor currency's own sign in capitals, such as the Seychelles' SR, would come before what sellers mean by it.
    known = {spelling: listed for spelling, listed in known.items() if spelling.lower() not in informal}
    names = {name: frozenset(listed.split()) for name, listed in cldr()["names"].items()}
    return names | known | {name: frozenset(listed.split()) for name, listed in informal.items()}


def spelled(name: str) -> frozenset[str]:
    """The ISO codes that exactly this sign, code or name may stand for."""
    return _spellings().get(name) or _spellings().get(name.lower(), frozenset())


def codes(name: str) -> frozenset[str]:
    """The ISO codes that a name may stand for, and none if it is no currency's.

    >>> "USD" in codes("$"), set(codes("Euros")), set(codes("$CAD")), set(codes("on request"))
    (True, {'EUR'}, {'CAD'}, set())
    """
    name = unicodedata.normalize("NFKC", name).strip().rstrip(".")
    spellings = filter(None, (name, name.removesuffix("s"), name.strip("$€£¥")))
    return next(filter(None, map(spelled, spellings)), frozenset())


def iso_code(name: str | None) -> str | None:
    """The ISO code of a sign, code or name that stands for one currency only.

    >>> iso_code("€"), iso_code("лв."), iso_code("usd"), iso_code("SR"), iso_code("$"), iso_code("kr"), iso_code("P")
    ('EUR', 'BGN', 'USD', 'SAR', None, None, None)
    """
    found = codes(name or "")
    return min(found) if len(found) == 1 else None


def are_alike(one: str, other: str) -> bool:
    """Whether two names mean one currency when they share a table. A bare `$` beside USD may be any other dollar."""
    if "$" in (one, other) and (iso_code(one) or iso_code(other)):
        return False
    return one.lower() == other.lower() or bool(codes(one) & codes(other))


def decimals(name: str) -> set[int]:
    """How many decimals the currencies of this name have.

    >>> decimals("Rp"), decimals("KWD"), decimals("€")
    ({0}, {3}, {2})
    """
    return {cldr()["digits"].get(code.replace("IRT", "IRR"), 2) for code in codes(name)}


def in_heading(heading: str) -> str | None:
    """The currency that a column's name states.

    >>> in_heading("Harga (Rp)"), in_heading("price_clp"), in_heading("Preis in €"), in_heading("price")
    ('Rp', 'clp', '€', None)
    """
    bracketed = re.findall(r"[(（\[]([^()（）]+)[)）\]]", heading)
    words = [word for word in ordered_words(heading)[1:] if len(word) > 1]
    return next(filter(codes, [*bracketed, *words, *re.findall(r"[^\w\s]", heading)]), None)


def amounts_in(texts: pl.Series) -> Iterator[tuple[int, list[str]]]:
    """The rows whose text names a currency beside a figure, and those places in it."""
    if len(texts) < _FEW_CELLS and not any(_may_hold_amount(text) for text in texts.to_list() if text):
        return
    rows = texts.str.contains(NAMED).arg_true()
    yield from zip(rows, texts.gather(rows).str.extract_all(NAMED).to_list(), strict=True)


def _may_hold_amount(text: str) -> bool:
    return not text.isascii() or "$" in text or not _spellings().keys().isdisjoint(_WORD.findall(text.lower()))
