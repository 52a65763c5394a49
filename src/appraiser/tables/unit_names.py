"""The many spellings of one unit, and the unit that a column's name gives."""

import itertools
import re

from appraiser.tables import units
from appraiser.tables.columns import ordered_words

#: The first spelling is the usual one. A plural's s need not be listed.
_SPELLINGS = [
    line.split("|")
    for line in (
        *("kg|kilogramme|kilogramm|кг", "g|gr|gm|gramme|gramm|г", "l|lt|ltr|л", "ml|millilitre|milliliter|мл"),
        *("cc|ccm|cm³|cm3", "in|″|”|''", "km|км", "mi|mile|mileage|milage", "fl oz|floz|fluid ounce"),
        *("MB|megabyte", "GB|gigabyte|gig", "TB|terabyte", "MP|megapixel", "Hz|hertz", "GHz|gigahertz"),
        "m²|m2|qm|sq metre|sq meter|square m|square metre|square meter",
        "sq ft|sqft|ft²|ft2|sf|sq feet|square ft|square foot|square feet",
        *("hp|bhp|horsepower", "W|watt", "kW|kilowatt", "kWh", "mAh", "V|volt", "Nm", "rpm", "acre"),
        *("km/h|kmh|kph|kmph", "mph", "mpg", "km/l|kmpl", "%|percent|pct", "°C|celsius", "°F|fahrenheit"),
        *("years|year|yr|y", "months|month|mo", "weeks|week|wk", "days|day|d"),
        *("hours|hour|hr|h", "minutes|minute|min", "seconds|second|sec|s", "pieces|piece|pc", "carats|carat|ct"),
    )
]
_USUAL = {
    spelling.lower() + plural: spellings[0]
    for spellings in _SPELLINGS
    for spelling in spellings
    for plural in (("", "s") if len(spelling) > 1 else ("",))
}
#: In a column's name, these mostly mean something else, as in `model_year` and `age_min`.
_NO_UNITS = {"year", "yr", "month", "week", "day", "hour", "minute", "min", "second", "mileage", "milage", "ct", "mo"}
_BRACKETS = re.compile(r"[(\[](?:in )?([^()\[\]]+)[)\]]")


def usual(unit: str) -> str:
    """A unit in its usual spelling, or else in lower case.

    >>> usual("Sq. Ft."), usual("Gigabytes"), usual("Lbs")
    ('sq ft', 'GB', 'lbs')
    """
    plain = " ".join(unit.lower().replace(".", " ").split())
    return _USUAL.get(plain, plain)


def in_name(name: str) -> str:
    """The unit that a column's name states, if any.

    >>> [in_name(name) for name in ("Power (HP)", "km_driven", "lot_sq_ft", "ABV %", "in_stock", "price_per_kg")]
    ['hp', 'km', 'sq ft', '%', '', '']
    """
    words = ordered_words(name)
    if bracketed := [usual(each) for each in _BRACKETS.findall(name) if _is_unit(each)]:
        return bracketed[-1]
    if "%" in name:
        return "%"
    if "per" in words or "/" in name:
        return ""
    # A short word, such as "in", is a unit only at the end. Splitting at capitals takes "mAh" apart.
    phrases = [*map(" ".join, itertools.pairwise(words)), *re.split(r"[\W_]+", name)[-1:], *words[-1:]]
    phrases += [word for word in words if len(word) > 2 or word == "km"]
    stated = (each for each in phrases if each.lower() not in _NO_UNITS and (len(each) > 1 or units.is_known(each)))
    return next((usual(each) for each in stated if _is_unit(each)), "")


def worth(spelling: str, unit: str, name: str) -> float | None:
    """What one of `spelling` is worth in a column's own `unit`, or else in the one of its `name`.

    >>> worth("gr.", "", "weight_kg"), worth("seats", "", "Seat count"), worth("cm", "", "weight_kg")
    (0.001, 1.0, None)
    """
    typed = usual(spelling).lower()
    if own := unit or in_name(name):
        sizes = units.worth_in(usual(own))
        return sizes.get(typed, sizes.get(spelling.lower()))
    words = ordered_words(name)
    is_named = any(units.worth_in(usual(word)).get(typed) == 1 for word in words if word != "in")
    is_named |= typed == "years" and "age" in words
    return 1.0 if is_named and "per" not in words else None


def _is_unit(spelling: str) -> bool:
    return bool(spelling.strip(". ")) and (usual(spelling).lower() in _USUAL or units.is_known(usual(spelling)))
