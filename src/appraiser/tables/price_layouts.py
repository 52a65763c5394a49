"""What a price cell's wording says about its figures. Cells that differ only in their digits share a layout."""

import re
from functools import lru_cache
from typing import NamedTuple

from appraiser.tables import currencies
from appraiser.tables.price_words import PERIODS, Kind, Token, scales, tokens


class Term(NamedTuple):
    """The figure at this place in a cell, times a factor."""

    start: int
    length: int
    factor: float


class Layout(NamedTuple):
    #: The amount is their sum. Most cells have one, "1億2000万" has two, and a cell that is no price has none.
    terms: tuple[Term, ...] = ()
    currency: str | None = None
    #: The period or the measure that the price is for, as in "$900/month" and "4 €/kg".
    per: str | None = None


# In the letters of `Kind`: words, one amount with its currency, and words again.
_WORDING = re.compile(
    r"(?P<before>[QWETU/C]*?)"
    r"(?P<amount>-?C{0,2}-?N(?:SN)*S?(?:/?-)?C{0,2}-?)"
    r"(?P<after>(?:[QWETU/C]|-(?!N)|N%|(?<=Q)D)*)"
)
_MOST_OTHER_WORDS = 4
_STEM = 4
_LONGEST_CELL = 80


@lru_cache(maxsize=10_000)
def layout_of(cell: str) -> Layout:
    """The layout of a cell in NFKC form with ASCII digits, whose values do not count.

    >>> layout_of("from $0.0k/mo")
    Layout(terms=(Term(start=6, length=3, factor=1000),), currency='$', per='month')
    >>> layout_of("$0 off").terms, layout_of("0-00 €").terms
    ((), ())
    """
    if len(cell) > _LONGEST_CELL:
        return Layout()
    found = list(tokens(cell))
    if split := _with_cents_apart(cell, found):
        return split
    if not (wording := _WORDING.fullmatch("".join(token.kind for token in found))):
        return Layout()
    before, amount, after = (found[slice(*wording.span(part))] for part in ("before", "amount", "after"))
    names = [_as_written(token, cell) for token in amount if token.kind == Kind.CURRENCY]
    currency = max(names, key=lambda name: bool(currencies.iso_code(name)), default=None)
    if not _is_price(wording, names) or _may_hide_scale(amount, after):
        return Layout()
    if currency and cell.startswith("- "):  # a list's dash, or a minus
        return Layout()
    factor: float = -1 if _is_negative(cell, amount) else 1
    if currency == "¢":
        factor, currency = factor / 100, "$"
    terms = tuple(term._replace(factor=factor * term.factor) for term in _terms(amount, currency))
    return Layout(terms, currency, _per(before) or _per(after))


def _with_cents_apart(cell: str, found: list[Token]) -> Layout | None:
    """As in "35€ 99" and "118, 99 TL", where a page set the cents in smaller type."""
    kinds = "".join(token.kind for token in found)
    if kinds not in ("NCN", "NNC", "CNN"):
        return None
    whole, cents = (token for token in found if token.kind == Kind.FIGURE)
    between = cell[whole.start + len(whole.text) : cents.start]
    if not (whole.text.isdigit() and cents.text.isdigit() and len(cents.text) == 2):
        return None
    if between not in (", ", ". ", "€", "€ "):
        return None
    terms = Term(whole.start, len(whole.text), 1), Term(cents.start, 2, 0.01)
    return Layout(terms, _as_written(found[kinds.index("C")], cell))


def _is_price(wording: re.Match[str], names: list[str]) -> bool:
    """Unknown words may surround an amount that names its currency. A bare figure needs known ones."""
    before, _, after = wording.groups()
    if len(names) > 1 and not frozenset.intersection(*map(currencies.codes, names)):
        return False
    if "N%" in after and "Q" not in after:  # "incl. 19% VAT" has a qualifier
        return False
    if not names:
        return bool(re.fullmatch(r"Q*", before) and re.fullmatch(r"(?:[QDT]|/[QETU]|N%)*", after))
    return (before + after).count("W") <= _MOST_OTHER_WORDS


def _may_hide_scale(amount: list[Token], after: list[Token]) -> bool:
    """Whether the next word may change the amount: a unit, an unknown abbreviation, or a form of a scale's name."""
    if not after:
        return False
    word, follows_figure = after[0].text.lower(), amount[-1].kind != Kind.CURRENCY
    if after[0].kind != Kind.OTHER:
        return follows_figure and after[0].kind == Kind.UNIT
    if word in scales() or (follows_figure and len(word) < _STEM):
        return True
    return follows_figure and any(scale.startswith(word[:_STEM]) for scale in scales())


def _is_negative(cell: str, amount: list[Token]) -> bool:
    """With a minus before the figure, or as accountants write it: "(5.50)" and "5.50-", but not "5,-"."""
    kinds = "".join(token.kind for token in amount)
    return "-" in kinds.partition("N")[0] or bool(re.search(r"^[^\w]*\([^()]*\)[^\w]*$|[0-9]-$", cell))


def _terms(amount: list[Token], currency: str | None) -> list[Term]:
    """A term for each figure, or none where a scale is unclear or the scales do not fall, as in "5k 10k"."""
    terms: list[Term] = []
    for token in amount:
        if token.kind == Kind.FIGURE:
            terms.append(Term(token.start, len(token.text), 1))
        elif token.kind == Kind.SCALE:
            terms[-1] = terms[-1]._replace(factor=_scale(token.text, currency))
    factors = [term.factor for term in terms]
    if not all(factors) or factors != sorted(set(factors), reverse=True):
        return []
    if len(terms) == 1:
        return terms
    scale = next(token.text for token in amount if token.start > terms[-2].start and token.kind == Kind.SCALE)
    factor = _last_factor(terms[-1], scale.lower(), factors[-2])
    return [*terms[:-1], terms[-1]._replace(factor=factor)] if factor else []


def _last_factor(last: Term, scale: str, size: float) -> float | None:
    """Speech drops the last scale: "2tr5" is 2.5 million, "1万5" is 15,000, and "2억 5천" is 250 million."""
    if scale == "억" and last.factor <= 1000 and last.length <= len("5,000"):
        return last.factor * 10_000
    if last.factor != 1:
        return last.factor
    if last.length == 1 or (last.length <= 3 and scale in ("tr", "triệu", "tỷ", "tỉ", "k")):
        return size / 10**last.length
    return 1 if scale in "万萬만億亿억千천" else None


def _scale(word: str, currency: str | None) -> int:
    """0 for a word whose size the currency does not settle."""
    codes, word = currencies.codes(currency or ""), word.lower()
    if word == "m" and codes == {"IDR"}:  # miliar
        return 10**9
    is_unclear = {
        "l": "INR" not in codes,
        "w": "CNY" not in codes,
        "mil": bool(codes & {"USD", "GBP", "CZK"}),
        "mm": not codes,
        "b": not codes,
    }
    return 0 if is_unclear.get(word) else scales()[word]


def _per(words: list[Token]) -> str | None:
    """A period next to the amount, as in "900 pcm", or a period or measure after "per"."""
    for place, token in enumerate(words):
        follows_per = place > 0 and words[place - 1].kind == Kind.PER
        if (token.kind == Kind.PERIOD and (follows_per or place == 0)) or (token.kind == Kind.UNIT and follows_per):
            return PERIODS.get(token.text.lower(), token.text.lower())
    return None


def _as_written(token: Token, cell: str) -> str:
    """A code in capitals, and anything else as the cell has it, with the point of "лв." and "د.إ."."""
    name = token.text
    if name.upper() in currencies.codes(name):
        return name.upper()
    has_point = not name.isascii() and name[-1].isalpha() and cell.startswith(name + ".", token.start)
    return name + "." * has_point
