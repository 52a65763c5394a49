"""What makes two listings different products, however alike they read otherwise."""

import re
from math import isclose, log
from operator import ne

from appraiser.market.descriptions import Description
from appraiser.market.words import ACCESSORIES, ALTERNATIVES, CONDITIONS, EDITIONS, GRADES

#: As shares of the product's price: the most that an accessory costs, and a price that only an accessory has.
_DEAREST_ACCESSORY, _CLEARLY_ACCESSORY = 0.7, 0.4
#: Prices this close, for one model number, are for one pack even if only one name gives its count.
_SAME_PRICE = 0.2
#: How far two statements of one measure may differ: in grams or litres, and where a unit was converted or is nominal.
_EXACT, _ROUNDED = 0.015, 0.05
#: Up to three letters and digits that spell no word.
_MARK = re.compile(r"[b-df-hj-np-tv-z0-9]{1,3}")
_MODEL_SUFFIXES = "aest"
_FULL_CODE_LENGTH = 5
_SEQUELS = frozenset("23456789")
_DIGITS = re.compile(r"\d+")


def conflict(one: Description, other: Description, price_ratio: float) -> str | None:
    """`price_ratio` is by unit, or NaN."""
    both_ways = (one, other), (other, one)
    own_words, other_words = one.words - other.words, other.words - one.words
    if _differ_in_measures(one, other) or _differ_in_one_dimension(one.dimensions, other.dimensions):
        return "another size or capacity"
    for kind, words in ALTERNATIVES:
        if own_words & words and other_words & words:
            return f"another {kind}"
    has_options = bool(one.options or other.options) or _differ_in_ending_alone(one, other)
    if has_options and all((a.options or a.ending) - b.words for a, b in both_ways):
        return "another variant"
    if all(any(map(str.isdecimal, a.options - b.options)) for a, b in both_ways):
        return "another variant"  # even if the title has that number too, as a Pegasus 40 in size 40 does
    if _is_accessory(one, other, price_ratio) or _is_accessory(other, one, 1 / price_ratio):
        return "an accessory"
    if all(a.part_number and a.part_number not in b.joined for a, b in both_ways):
        return "another part number"
    if (own_words | other_words) & CONDITIONS & (one.subject | other.subject):
        return "another condition"
    if _are_sibling_marks(own_words, other_words) and one.joined != other.joined:
        return "another model or size"
    if _share_a_full_code(one, other):
        return None  # it says more than the words beside it
    is_sequel = any(a.sequel and a.sequel not in b.joined and not b.sequel for a, b in both_ways)
    is_sequel |= len(differing := own_words | other_words) == 1 and differing <= _SEQUELS
    if is_sequel or all(a.has_numbers_beyond(b) for a, b in both_ways):
        return "another version"
    lone_words = (one.subject - other.words - other.details) | (other.subject - one.words - one.details)
    codes = one.codes | other.codes  # the FE of FE-360 is no edition
    has_lone_edition = any(not any(code.startswith(word) for code in codes) for word in lone_words & EDITIONS)
    if has_lone_edition or (own_words & GRADES and other_words & GRADES):
        return "another edition"
    if _have_sibling_codes(one, other):
        return "another model number"
    return "another brand" if _open_with_other_brands(one, other) else None


def packs(one: Description, other: Description, price_ratio: float, has_same_barcode: bool) -> float:
    """How many of the first listing the other is. `price_ratio` is of the prices as listed, or NaN.

    A name without a count may have left it out. But shops also sell a case under the barcode of its cans.
    """
    count = other.pack / one.pack
    if count == 1 or min(one.pack, other.pack) > 1:
        return count
    if has_same_barcode and abs(log(price_ratio)) < abs(log(price_ratio * count)):
        return 1
    return 1 if _share_a_full_code(one, other) and isclose(price_ratio, 1, rel_tol=_SAME_PRICE) else count


def _differ_in_ending_alone(one: Description, other: Description) -> bool:
    """As "Shirt, Moss" and "Shirt (Slate)" do. Codes are left out, since each shop may end a title with its own."""
    differing = one.words ^ other.words
    return differing <= one.ending | other.ending and all(map(str.isalpha, differing))


def _share_a_full_code(one: Description, other: Description) -> bool:
    return any(len(code) >= _FULL_CODE_LENGTH for code in one.codes_shared(other))


def _have_sibling_codes(one: Description, other: Description) -> bool:
    """As in P-45 and P-125: codes that are alike but for their digits."""
    return any(
        _DIGITS.findall(a) != _DIGITS.findall(b) and a[0].isalpha() and _DIGITS.sub("", a) == _DIGITS.sub("", b)
        for a in one.codes_beyond(other)
        for b in other.codes_beyond(one)
    )


def _are_sibling_marks(own_words: frozenset[str], other_words: frozenset[str]) -> bool:
    """Whether all that differs is one short mark in each name, as with M6 and M8, GSR and GSB, or 8 and 8a."""
    if not len(own_words) == len(other_words) == 1:
        return False
    short, long = sorted((*own_words, *other_words), key=len)
    if short.isdecimal():
        return long[:-1] == short and long[-1] in _MODEL_SUFFIXES
    is_alike = len(short) == len(long) and sum(map(ne, short, long)) == 1
    return is_alike and bool(_MARK.fullmatch(short) and _MARK.fullmatch(long))


def _open_with_other_brands(one: Description, other: Description) -> bool:
    """Where a brand is not given, the title's first word stands for it, unless a model number says otherwise."""
    both_ways = (one, other), (other, one)
    if (one.brand and other.brand) or any(
        code[:_FULL_CODE_LENGTH] in b.joined for a, b in both_ways for code in a.codes
    ):
        return False
    if not all(len(a.opening) == 2 and a.opening[0].isalpha() for a, _ in both_ways):
        return False
    # A longer phrase in other words more likely says what the thing is, as French titles do first.
    return any(a.opening[1] in b.words for a, b in both_ways) and not any(
        word[:4] in b.joined or word in b.words or word in b.details
        for a, b in both_ways
        for word in (a.opening[0], *a.brand)
    )


def _differ_in_one_dimension(sizes: list[float], others: list[float]) -> bool:
    """As 4x40 and 4x50 do. If all differ, the unit may."""
    return len(sizes) == len(others) and not set(sizes).isdisjoint(others) and sizes != others


def _differ_in_measures(one: Description, other: Description) -> bool:
    exact = ("weight", "volume") if one.is_metric and other.is_metric else ()
    return any(
        _differ(sizes, other.measures.get(kind), _EXACT if kind in exact else _ROUNDED)
        for kind, sizes in one.measures.items()
    )


def _differ(sizes: list[float], others: list[float] | None, tolerance: float) -> bool:
    """Unless one listing's sizes are all among the other's."""

    def are_among(some: list[float], among: list[float]) -> bool:
        return all(any(isclose(a, b, rel_tol=tolerance) for b in among) for a in some)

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
