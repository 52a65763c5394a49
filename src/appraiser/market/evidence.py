"""What speaks for and against two listings being the same product."""

from collections.abc import Iterable, Mapping
from math import log, sqrt
from os.path import commonprefix
from typing import NamedTuple

from appraiser.market.descriptions import Description
from appraiser.market.words import GRADES

#: In log units: shops differ by this much for one product, and no greater gap says more.
_USUAL_PRICE_GAP, _WIDEST_PRICE_GAP = 0.3, 1.8
_UNKNOWN_PRICE_GAP = 0.1
#: How far weighting n-grams by their rarity may raise a cosine.
_RARITY_GAIN = 1.3


class Evidence(NamedTuple):
    """Each is 0 where it says nothing, and about 1 at most."""

    #: The cosine of the names' character n-grams.
    spelling: float
    #: Of each name's words, weighted by rarity, the share that the other listing has: the larger, and the smaller.
    more_covered: float
    less_covered: float
    shared_details: float
    #: How long and rare the best model number is that both have, exactly or with a suffix.
    same_code: float
    extended_code: float
    #: Each has a model number that the other lacks, and how nearly alike those are.
    other_code: float
    sibling_code: float
    same_number: float
    other_number: float
    lone_number: float
    other_grade: float
    other_brand: float
    #: The names are alike but for one word in each.
    other_word: float
    price_gap: float


def weigh(
    one: Description, other: Description, spelling: float, price_ratio: float, rarities: Mapping[str, float]
) -> Evidence:
    """`rarities` go from 0 for a word of every listing to 1 for a word of one. `price_ratio` is by unit, or NaN."""
    both_ways = (one, other), (other, one)
    covered = [_covered(a, b, rarities) for a, b in both_ways]
    same = one.codes_shared(other)
    extended = [
        code
        for a, b in both_ways
        for code in a.codes - b.runs
        if len(code) > 4 and (code in b.joined or code in b.joined_details)
    ]
    own_codes, other_codes = (
        [code for code in a.codes_beyond(b) if code not in b.joined_details] for a, b in both_ways
    )
    own_numbers, other_numbers = one.has_numbers_beyond(other), other.has_numbers_beyond(one)
    return Evidence(
        spelling=min(spelling, _most_alike(one, other)),
        more_covered=max(covered),
        less_covered=min(covered),
        shared_details=_shared_details(one, other, rarities),
        same_code=_strength(same, rarities),
        extended_code=max(_strength(extended, rarities) - _strength(same, rarities), 0) if extended else 0,
        other_code=bool(own_codes and other_codes) and not (same or extended),
        sibling_code=any(_are_half_alike(a, b) for a in own_codes for b in other_codes),
        same_number=bool(one.numbers & other.numbers),
        other_number=own_numbers and other_numbers,
        lone_number=own_numbers != other_numbers,
        other_grade=min(len((one.words ^ other.words) & GRADES), 2) / 2,
        other_brand=_lacks_brand(one, other) and _lacks_brand(other, one),
        other_word=min(_lacks_one_word(one, other), _lacks_one_word(other, one)),
        price_gap=_price_gap(price_ratio),
    )


def _most_alike(one: Description, other: Description) -> float:
    """The index leaves out n-grams that only one name has, so in a small file one shared word would be all."""
    shared = len(one.trigrams & other.trigrams)
    return (
        _RARITY_GAIN * shared / sqrt(len(one.trigrams) * len(other.trigrams)) if shared else one.joined == other.joined
    )


def _price_gap(ratio: float) -> float:
    """A usual gap counts a little, so that the nearer price wins between offers that read alike."""
    if not ratio > 0:
        return _UNKNOWN_PRICE_GAP
    gap = min(abs(log(ratio)), _WIDEST_PRICE_GAP)
    return max(gap - _USUAL_PRICE_GAP, 0) + min(gap, _USUAL_PRICE_GAP) / 2


def _lacks_one_word(one: Description, other: Description) -> float:
    """The last word counts double, since it tends to say what a thing is."""
    lacked = [word for word in one.words - other.words if word[:4] not in other.joined]
    if len(lacked) != 1 or not lacked[0].isalpha():
        return 0
    return 1 if one.joined.endswith(lacked[0]) else 0.5


def _lacks_brand(one: Description, other: Description) -> bool:
    return bool(one.brand) and not any(word in other.words or word in other.joined for word in one.brand)


def _shared_details(one: Description, other: Description, rarities: Mapping[str, float]) -> float:
    def mass(words: Iterable[str]) -> float:
        return sum(rarities.get(word, 1) for word in words)

    shared = mass(one.details & other.details)
    return shared and shared / (min(mass(one.details), mass(other.details)) + 3)


def _covered(one: Description, other: Description, rarities: Mapping[str, float]) -> float:
    """A word counts in part if the other name abbreviates it, or if only the other's details have it."""
    found = total = 0.0
    for word in one.words:
        total += (rarity := rarities.get(word, 1))
        if word in other.words or word in other.runs or (len(word) > 4 and word in other.joined):
            found += rarity
        elif word.isalpha() and (
            word[:3] in other.words
            or word[:4] in other.words
            or word[:-1] in other.words
            or (len(word) > 2 and word in other.joined)
        ):
            found += 0.7 * rarity
        elif word in other.details:
            found += 0.5 * rarity
    return found / total if total else 0


def _strength(codes: Iterable[str], rarities: Mapping[str, float]) -> float:
    return max((min(len(code), 8) / 8 * rarities.get(code, 1) ** 2 for code in codes), default=0)


def _are_half_alike(one: str, other: str) -> bool:
    start, end = commonprefix([one, other]), commonprefix([one[::-1], other[::-1]])  # noqa: RUF071 (they are no paths)
    return len(start) + len(end) >= min(len(one), len(other)) / 2
