"""Figures typed with a unit, such as "6.8 kg", and what one unit is worth in another."""

from functools import cache

import polars as pl

POUNDS = {
    "hundredths pound": 0.01,
    **dict.fromkeys(("pound", "lb"), 1.0),
    **dict.fromkeys(("ounce", "oz"), 1 / 16),
    **dict.fromkeys(("kilogram", "kilo", "kg"), 1000 / 453.59237),
    **dict.fromkeys(("milligram", "mg"), 0.001 / 453.59237),
    **dict.fromkeys(("gram", "g"), 1 / 453.59237),
}
INCHES = {
    **dict.fromkeys(("inch", "inches", "in", '"'), 1.0),
    **dict.fromkeys(("feet", "foot", "ft"), 12.0),
    **dict.fromkeys(("millimeter", "millimetre", "mm"), 1 / 25.4),
    **dict.fromkeys(("centimeter", "centimetre", "cm"), 1 / 2.54),
    **dict.fromkeys(("meter", "metre", "m"), 100 / 2.54),
}
# Apart from lengths, since "m" on a car may be miles.
_KILOMETRES = {**dict.fromkeys(("kilometer", "kilometre", "km"), 1.0), **dict.fromkeys(("mile", "mi"), 1.609344)}
LITRES = {**dict.fromkeys(("liter", "litre", "l"), 1.0), "cl": 0.01, **dict.fromkeys(("ml", "cc"), 0.001)}
_GIGABYTES = {"mb": 1 / 1024, "gb": 1.0, "tb": 1024.0}
_SQUARE_METRES = {**dict.fromkeys(("m²", "m2", "sqm", "sq m"), 1.0), **dict.fromkeys(("sqft", "sq ft"), 0.09290304)}
_FAMILIES = POUNDS, INCHES, _KILOMETRES, LITRES, _GIGABYTES, _SQUARE_METRES
NAMES = frozenset().union(*_FAMILIES)

_WITH_UNIT = r"""^\s*(?<figure>[-−+]?[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)\s*(?<unit>''|(?i:sq\.? ?|square |fl\.? ?|fluid )?[\p{L}%°"″”][\p{L}/]{0,11}[²³23]?)\.?\s*$"""  # noqa: E501


def split(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell's figure and its unit. A cell that is no figure with a unit comes back whole, with a null unit.

    >>> [part.to_list() for part in split(pl.Series(["51,000 mi.", "7"]))]
    [['51,000', '7'], ['mi', None]]
    """
    figures, found = cells.str.extract_groups(_WITH_UNIT).struct.unnest()
    return figures.fill_null(cells), found


@cache
def worth_in(unit: str) -> dict[str, float]:
    """What each unit of the same kind is worth in `unit`, by its lower-case spelling.

    >>> worth_in("KG")["grams"], worth_in("seats")
    (0.001, {'seat': 1.0, 'seats': 1.0})
    """
    unit = unit.lower()
    stem = unit.removesuffix("s") if len(unit) > 2 else unit
    family, own = next(((each, name) for each in _FAMILIES for name in (unit, stem) if name in each), ({stem: 1}, stem))
    return {name + plural: float(f"{size / family[own]:.12g}") for name, size in family.items() for plural in ("", "s")}


def is_known(unit: str) -> bool:
    return any(name in family for family in _FAMILIES for name in worth_in(unit))
