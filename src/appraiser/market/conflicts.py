"""What makes two listings different products, however alike they read otherwise."""

import re
from math import isclose

from appraiser.market.descriptions import Description
from appraiser.market.words import ACCESSORIES, ALTERNATIVES, CONDITIONS, EDITIONS, GRADES

#: As shares of the product's price: the most that an accessory costs, and a price that only an accessory has.
_DEAREST_ACCESSORY, _CLEARLY_ACCESSORY = 0.7, 0.4
#: Prices this close, for one model number, are for one pack even if only one name gives its count.
_SAME_PRICE = 0.2
_FULL_CODE_LENGTH = 5
_SEQUELS = frozenset("23456789")
_DIGITS = re.compile(r"\d+")


def conflict(one: Description, other: Description, price_ratio: float) -> str | None:
    """`price_ratio` is by unit, or NaN."""
    both_ways = (one, other), (other, one)
    own_words, other_words = one.words - other.words, other.words - one.words
    if any(_differ(sizes, other.measures.get(kind)) for kind, sizes in one.measures.items()):
        return "another size or capacity"
    for kind, words in ALTERNATIVES:
        if own_words & words and other_words & words:
            return f"another {kind}"
    has_options = bool(one.options or other.options) or _differ_in_ending_alone(one, other)
    if has_options and all((a.options or a.ending) - b.words for a, b in both_ways):
        return "another variant"
    if _is_accessory(one, other, price_ratio) or _is_accessory(other, one, 1 / price_ratio):
        return "an accessory"
    if all(a.part_number and a.part_number not in b.joined for a, b in both_ways):
        return "another part number"
    if (own_words | other_words) & CONDITIONS & (one.subject | other.subject):
        return "another condition"
    if _share_a_full_code(one, other):
        return None  # it says more than the words beside it
    is_sequel = any(a.sequel and a.sequel not in b.joined and not b.sequel for a, b in both_ways)
    is_sequel |= len(differing := own_words | other_words) == 1 and differing <= _SEQUELS
    if is_sequel or all(a.has_numbers_beyond(b) for a, b in both_ways):
        return "another version"
    lone_words = (one.subject - other.words - other.details) | (other.subject - one.words - one.details)
    if lone_words & EDITIONS or (own_words & GRADES and other_words & GRADES):
        return "another edition"
    return "another model number" if _have_sibling_codes(one, other) else None


def packs(one: Description, other: Description, price: float | None, other_price: float | None) -> float:
    """How many of the first listing the other is."""
    is_left_out = min(one.pack, other.pack) == 1 and _share_a_full_code(one, other)
    if is_left_out and price and other_price and isclose(price, other_price, rel_tol=_SAME_PRICE):
        return 1
    return other.pack / one.pack


def _differ_in_ending_alone(one: Description, other: Description) -> bool:
    """As "Shirt, Moss" and "Shirt (Slate)" do. Codes are left out, since each shop may end a title with its own."""
    differing = one.words ^ other.words
    return differing <= one.ending | other.ending and all(map(str.isalpha, differing))


def _share_a_full_code(one: Description, other: Description) -> bool:
    return any(len(code) >= _FULL_CODE_LENGTH for code in (one.codes & other.runs) | (other.codes & one.runs))


def _have_sibling_codes(one: Description, other: Description) -> bool:
    """As in P-45 and P-125: codes that are alike but for their digits."""
    return any(
        _DIGITS.findall(a) != _DIGITS.findall(b) and a[0].isalpha() and _DIGITS.sub("", a) == _DIGITS.sub("", b)
        for a in one.codes_beyond(other)
        for b in other.codes_beyond(one)
    )


def _differ(sizes: list[float], others: list[float] | None) -> bool:
    """Unless one listing's sizes are all among the other's, up to the rounding of a change of unit."""

    def are_among(some: list[float], among: list[float]) -> bool:
        return all(any(isclose(a, b, rel_tol=0.05) for b in among) for a in some)

    return others is not None and not (are_among(sizes, others) or are_among(others, sizes))


def _is_accessory(one: Description, other: Description, price_ratio: float) -> bool:
    """The other's name stands in this one's after "for", or beside a word such as "case", and this is not as dear."""
    if price_ratio > _DEAREST_ACCESSORY or other.subject & ACCESSORIES:
        return False
    after_for = len(one.fits & other.subject)
    if after_for > max(len(one.subject & other.subject), len(other.subject) / 2) and one.subject - other.words:
        return True
    # What goes with something else is an accessory itself, even if its name does not say which kind.
    is_named = not other.fits and len(other.subject & one.words) >= 0.6 * len(other.subject)
    return bool(one.subject & ACCESSORIES - other.words) and (is_named or price_ratio < _CLEARLY_ACCESSORY)
