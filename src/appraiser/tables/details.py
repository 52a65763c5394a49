"""Numbers in one unit, out of the "key: value" lines that `text.as_text` makes of a detail map."""

import polars as pl

from appraiser.tables.numbers import computed, number
from appraiser.tables.units import INCHES, POUNDS

_FIGURE = r"([0-9]+(?:[.,][0-9]+)*|\.[0-9]+)"
_HEAVY = rf"{_FIGURE} ?(?i-u:{'|'.join(POUNDS)})[sS]?(?-u:\b)"
# Not "Maximum Weight", which is what a chair can bear.
_WEIGHT = rf"(?i-u:(?:^|\n|(?:item|product|net|gross|package|shipping) )weight)(?: \([^)\n]*\))?:[: ]+{_HEAVY}"
# Amazon often gives the weight only after the size: "Package Dimensions: 8 x 4 x 1 inches; 3 Ounces".
_WEIGHT_AFTER_SIZE = rf"(?i-u:dimensions)[^:\n]*: [^;\n]*; {_HEAVY}"
_LENGTH_UNIT = f"(?i-u:{'|'.join(INCHES)})"
_BY = r'[ "a-zA-Z]{0,12}?[x×] ?'
_SIZE = rf"(?i-u:dimensions|size)[^:\n]{{0,14}}:[: ]+{_FIGURE}{_BY}{_FIGURE}(?:{_BY}{_FIGURE})? ?({_LENGTH_UNIT})"
# The first rank is the one in the broadest category.
_RANK = r"(?-u:\b)(?:Rank|rank)[^:\n]{0,3}: (?:[^:\n#]*: )?#?([0-9]{1,12}(?:[.,][0-9]{3}){0,4})"


def _in_unit(figure: pl.Expr, unit: pl.Expr, factors: dict[str, float]) -> pl.Expr:
    return figure * unit.str.to_lowercase().replace_strict(factors, default=None, return_dtype=pl.Float64)


def weight(details: pl.Expr) -> pl.Expr:
    """The weight in pounds.

    >>> round(pl.select(weight(pl.lit("Item Weight: 1,200 Grams"))).item(), 3)
    2.646
    """
    found = pl.coalesce(details.str.extract(pattern, 0) for pattern in (_WEIGHT, _WEIGHT_AFTER_SIZE))
    parts = found.str.extract_groups(r"(?<figure>[0-9.,]+) ?(?<unit>[a-zA-Z ]+?)[sS]?$")
    return computed(parts, _in_unit(number(pl.field("figure")), pl.field("unit"), POUNDS))


def size(details: pl.Expr) -> pl.Expr:
    """The longest side in inches."""
    sides = (number(pl.field(side)) for side in "123")
    return computed(details.str.extract_groups(_SIZE), _in_unit(pl.max_horizontal(sides), pl.field("4"), INCHES))


def rank(details: pl.Expr) -> pl.Expr:
    """The best sellers rank."""
    return details.str.extract(_RANK).str.replace_all("[.,]", "").cast(pl.Float64, strict=False)


#: Every number that a detail map can give, by the name of its feature.
MEASURES = {"weight (lb)": weight, "size (in)": size, "rank": rank}
