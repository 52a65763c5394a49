"""A prediction's options as they are typed, on a command line or in a query."""

import re
from collections.abc import Sequence

from appraiser.runtime.errors import AppraiserError


def pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    """The `values` or `rename` that are typed as COL=VALUE.

    >>> pairs(["year = 2008", "note=a=b"], "--set")
    {'year': '2008', 'note': 'a=b'}
    """
    found: dict[str, str] = {}
    for text in texts:
        name, sign, value = map(str.strip, text.partition("="))
        if not (name and sign):
            raise AppraiserError(f"{option} takes a column's name, = and a value, not {text!r}.")
        if found.setdefault(name, value) != value:
            raise AppraiserError(f"{option}: {name!r} is given twice.")
    return found


def rates(texts: Sequence[str]) -> dict[str, str]:
    """
    >>> rates(["EUR=1,08,GBP=1.27", "CHF=1.1"])
    {'EUR': '1.08', 'GBP': '1.27', 'CHF': '1.1'}
    """
    given = [each.replace(",", ".") for text in texts for each in re.split(",(?![0-9])", text)]
    if bare := [each for each in given if "=" not in each]:
        raise AppraiserError(f"--rates takes a currency and its worth in yours, such as EUR=1.08, not {bare[0]!r}.")
    return pairs(given, "--rates")


def shares(text: str, option: str) -> tuple[float, ...]:
    """
    >>> shares("0.1, 0.9", "--quantiles"), shares("", "--quantiles")
    ((0.1, 0.9), ())
    """
    mistake = AppraiserError(f"{option} takes shares between 0 and 1, such as 0.1,0.9, not {text!r}.")
    try:
        found = tuple(map(float, text.split(","))) if text else ()
    except ValueError:
        raise mistake from None
    if not all(0 < share < 1 for share in found):
        raise mistake
    return found
