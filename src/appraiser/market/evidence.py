"""What speaks for and against two listings being the same product."""

import re
from collections.abc import Iterable, Mapping
from math import isclose, log
from os.path import commonprefix
from typing import NamedTuple

from appraiser.market.descriptions import ACCESSORIES, COLOURS, EDITIONS, GRADES, PLATFORMS, SIZES, Description

_DEAREST_ACCESSORY = 0.7
_DIGITS = re.compile(r"\d+")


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
    covered = _covered(one, other, rarities), _covered(other, one, rarities)
    own_codes, other_codes = (
        [code for code in a.codes if code not in b.joined] for a, b in ((one, other), (other, one))
    )
    same = [code for a, b in ((one, other), (other, one)) for code in a.codes if code in b.runs]
    extended = [
        code
        for a, b in ((one, other), (other, one))
        for code in a.codes - b.runs
        if len(code) > 4 and (code in b.joined or code in b.joined_details)
    ]
    rivals = [
        (a, b) for a in own_codes for b in other_codes if a not in other.joined_details and b not in one.joined_details
    ]
    own_numbers, other_numbers = _unmatched_numbers(one, other), _unmatched_numbers(other, one)
    lacked = _lacked(one, other), _lacked(other, one)
    shared_details = _mass(one.details & other.details, rarities)
    return Evidence(
        spelling=spelling,
        more_covered=max(covered),
        less_covered=min(covered),
        shared_details=shared_details / (min(_mass(one.details, rarities), _mass(other.details, rarities)) + 3)
        if shared_details
        else 0,
        same_code=_strength(same, rarities),
        extended_code=max(_strength(extended, rarities) - _strength(same, rarities), 0),
        other_code=bool(rivals) and not (same or extended),
        sibling_code=max((_is_sibling(a, b) for a, b in rivals), default=0),
        same_number=bool(one.numbers & other.numbers),
        other_number=own_numbers and other_numbers,
        lone_number=own_numbers != other_numbers,
        other_grade=min(len((one.words ^ other.words) & GRADES), 2) / 2,
        other_brand=_lacks_brand(one, other) and _lacks_brand(other, one) if one.brand and other.brand else 0,
        other_word=all(len(words) == 1 and words[0].isalpha() for words in lacked),
        price_gap=min(max(abs(log(price_ratio)) - 0.3, 0), 1.5) if price_ratio > 0 else 0.1,
    )


def conflict(one: Description, other: Description, price_ratio: float) -> str | None:
    """What makes two listings different products, however alike they read otherwise."""
    if any(_differ(sizes, other.measures.get(kind)) for kind, sizes in one.measures.items()):
        return "another size or capacity"
    for kind, words in (("size", SIZES), ("colour", COLOURS), ("platform", PLATFORMS), ("edition", GRADES)):
        if (one.words - other.words) & words and (other.words - one.words) & words:
            return f"another {kind}"
    if one.options - other.words and other.options - one.words:
        return "another variant"
    if _is_accessory(one, other, price_ratio) or _is_accessory(other, one, 1 / price_ratio):
        return "an accessory"
    if all(a.part_number and a.part_number not in b.joined for a, b in ((one, other), (other, one))):
        return "another part number"
    if any(len(code) > 5 and code in b.runs for a, b in ((one, other), (other, one)) for code in a.codes):
        return None  # a full model number says more than the words beside it
    if _unmatched_numbers(one, other) and _unmatched_numbers(other, one):
        return "another version"
    if (one.subject - other.words - other.details | other.subject - one.words - one.details) & EDITIONS:
        return "another edition"
    return "another model number" if _has_sibling_code(one, other) else None


def _lacked(one: Description, other: Description) -> list[str]:
    return [word for word in one.words - other.words if word[:4] not in other.joined]


def _has_sibling_code(one: Description, other: Description) -> bool:
    """As in P-45 and P-125: codes that are alike but for their digits."""
    own, others = ({code for code in a.codes if code not in b.joined} for a, b in ((one, other), (other, one)))
    return any(
        _DIGITS.findall(a) != _DIGITS.findall(b) and a[0].isalpha() and _DIGITS.sub("", a) == _DIGITS.sub("", b)
        for a in own
        for b in others
    )


def _mass(words: Iterable[str], rarities: Mapping[str, float]) -> float:
    return sum(rarities.get(word, 1) for word in words)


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


def _strength(codes: list[str], rarities: Mapping[str, float]) -> float:
    return max((min(len(code), 8) / 8 * rarities.get(code, 1) ** 2 for code in codes), default=0)


def _is_sibling(one: str, other: str) -> bool:
    return len(commonprefix([one, other])) + len(commonprefix([one[::-1], other[::-1]])) >= 0.5 * min(  # noqa: RUF071
        len(one), len(other)
    )


def _unmatched_numbers(one: Description, other: Description) -> bool:
    """Version 11 matches 11.2, and the year 07 matches 2007."""
    return any(
        not any(
            f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.") or f"20{a}" == b or f"20{b}" == a
            for b in other.numbers
        )
        and not (len(a) > 1 and a in other.joined)
        for a in one.numbers
    )


def _differ(sizes: list[float], others: list[float] | None) -> bool:
    """Unless one listing's sizes are all among the other's, up to the rounding of a change of unit."""

    def are_among(some: list[float], among: list[float]) -> bool:
        return all(any(isclose(a, b, rel_tol=0.05) for b in among) for a in some)

    return others is not None and not (are_among(sizes, others) or are_among(others, sizes))


def _lacks_brand(one: Description, other: Description) -> bool:
    return not any(word in other.joined for word in one.brand)


def _is_accessory(one: Description, other: Description, price_ratio: float) -> bool:
    """The other's name stands in this one's after "for", or beside a word such as "case", and this is not as dear."""
    if price_ratio > _DEAREST_ACCESSORY or other.subject & ACCESSORIES:
        return False
    if one.subject & ACCESSORIES - other.words and (
        len(other.subject & one.words) >= 0.6 * len(other.subject) or price_ratio < 0.4
    ):
        return True
    after_for = len(one.fits & other.subject)
    return after_for > max(len(one.subject & other.subject), len(other.subject) / 2) and bool(one.subject - other.words)
