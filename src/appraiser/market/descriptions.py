"""What a listing's text says about which product it is: its words, model numbers, measures and pack count."""

import re
from collections import defaultdict
from typing import NamedTuple, Self
from unicodedata import normalize

from appraiser.curate.names import vocabulary
from appraiser.tables.packs import split_pack
from appraiser.tables.units import INCHES, LITRES, POUNDS

COLOURS = vocabulary(
    "black white gray silver gold red pink orange yellow green blue navy teal turquoise purple violet brown beige "
    "ivory khaki olive maroon burgundy charcoal cyan magenta"
)
SIZES = vocabulary("xxs xs small medium large xl xxl xxxl 2xl 3xl 4xl")
PLATFORMS = vocabulary("mac windows linux ps3 ps4 ps5 xbox wii")
CONDITIONS = vocabulary("refurbished used")
#: Words that make another model or licence of the same line, even if only one name has them.
EDITIONS = vocabulary("pro plus max mini ultra lite air slim upgrade academic")
#: Words that do so where the other name has another of them.
GRADES = EDITIONS | vocabulary(
    "se basic standard deluxe premium premier platinum ultimate advanced enterprise server oem"
)
ACCESSORIES = vocabulary(
    "case cover sleeve skin protector charger cable adapter mount stand holder strap battery remote filter cartridge "
    "refill replacement bag dock lid bracket warranty"
)
_SPELLINGS = {
    **{"grey": "gray", "blk": "black", "wht": "white", "professional": "pro", "prof": "pro", "dlx": "deluxe"},
    **{"upg": "upgrade", "upgr": "upgrade", "std": "standard", "acad": "academic", "ii": "2", "iii": "3", "iv": "4"},
    **{"upsell": "upgrade", "student": "academic", "education": "academic", "educational": "academic"},
    **{"win": "windows", "macintosh": "mac", "renewed": "refurbished"},
}
_OPTION_SIZES = {"s": "small", "m": "medium", "l": "large"}
#: Each unit's kind of measure, and what it is worth in that kind.
_UNITS = {
    **{unit: ("weight", size) for unit, size in POUNDS.items()},
    **{unit: ("length", size) for unit, size in {**INCHES, "'": 1.0, "”": 1.0}.items()},
    **{unit: ("volume", size) for unit, size in LITRES.items()},
    **{"mb": ("capacity", 0.001), "gb": ("capacity", 1.0), "tb": ("capacity", 1000.0)},
    **dict.fromkeys(("w", "watt"), ("power", 1.0)),
    **dict.fromkeys(("v", "volt"), ("voltage", 1.0)),
    **dict.fromkeys(("mp", "megapixel"), ("pixels", 1.0)),
    **dict.fromkeys(("yr", "year"), ("years", 1.0)),
    **dict.fromkeys(("u", "user", "usr"), ("users", 1.0)),
    **{"mhz": ("frequency", 0.001), "ghz": ("frequency", 1.0), "mah": ("charge", 1.0), "port": ("ports", 1.0)},
}
_UNIT_NAMES = "|".join(sorted(map(re.escape, _UNITS), key=len, reverse=True))
_MEASURE = re.compile(rf"(?<![\w.-])(\d+(?:[.,]\d+)?|\.\d+)[ -]?({_UNIT_NAMES})s?(?![\w-])")
_FRACTION = re.compile(r"\b([0-9]{1,3})[ -]([1-7])/([2-8])\b")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:(?<=\d)\.\d+)*")
_TOKEN = re.compile(r"\w+(?:[-/.]\w+)*")
_VERSION = re.compile(r"(?:v|ver|r)?(\d{1,4}(?:\.\d+)*)")
_SEPARATORS = re.compile(r"[\W_]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_FOR = re.compile(r"\b(?:for|fits|compatible|für|pour|para)\b")
_WITH = re.compile(r"\b(?:with|w/|incl|mit|avec|con)\b|\bjewel case")
#: As in "4x optical zoom", which is no pack.
_MAGNIFICATION = re.compile(r"(?i)(?<=\s|\()\d+x(?=\)| +[a-z])")
_HAS_DIGIT = re.compile(r"\d").search
DETAIL_CHARACTERS = 600


class Description(NamedTuple):
    words: frozenset[str]
    #: The name without separators, and every run of up to four of its words without them.
    joined: str
    runs: frozenset[str]
    #: Model and part numbers, without separators.
    codes: frozenset[str]
    #: Bare numbers, which tend to be versions and years.
    numbers: frozenset[str]
    measures: dict[str, list[float]]
    pack: int
    options: frozenset[str]
    part_number: str
    brand: frozenset[str]
    #: The words before "for" or "with", which say what the thing is rather than what goes with it.
    subject: frozenset[str]
    #: The words after "for".
    fits: frozenset[str]
    #: The words of the longer text beside the name, and that text without separators.
    details: frozenset[str]
    joined_details: str

    def codes_beyond(self, other: Self) -> list[str]:
        return [code for code in self.codes if code not in other.joined]

    def has_numbers_beyond(self, other: Self) -> bool:
        return any(
            not (len(number) > 1 and number in other.joined) and not any(_agree(number, b) for b in other.numbers)
            for number in self.numbers
        )


def describe(
    title: str | None, brand: str | None, options: str | None, part: str | None, details: str | None
) -> Description:
    """
    >>> camera = describe("Nikon DX-200 camera, 8 GB, 2-pack", None, None, None, None)
    >>> camera.codes, camera.measures, camera.pack
    (frozenset({'dx200'}), {'capacity': [8.0]}, 2)
    """
    options = " ".join(_OPTION_SIZES.get(word, word) for word in plain(options).split())
    pack, name = split_pack(f"{_MAGNIFICATION.sub('', title or '')} {options}")
    name, brand, part, details = plain(name), plain(brand), plain(part), plain((details or "")[:DETAIL_CHARACTERS])
    name = _FRACTION.sub(lambda found: f"{int(found[1]) + int(found[2]) / int(found[3]):g}", name)
    measures = defaultdict(list)
    for figure, unit in _MEASURE.findall(name):
        kind, size = _UNITS[unit]
        measures[kind].append(float(figure.replace(",", "" if _THOUSANDS.fullmatch(figure) else ".")) * size)
    rest = _MEASURE.sub(" ", name)
    tokens = [token for token in _TOKEN.findall(rest) if _HAS_DIGIT(token)]
    codes = {code for token in (*tokens, part) if _is_code(code := _SEPARATORS.sub("", token))}
    numbers = {_without_zeros(found[1]) for word in _words(rest) if (found := _VERSION.fullmatch(word))}
    pieces = [_SEPARATORS.sub("", word) for word in _WORD.findall(f"{brand} {name} {part}")]
    subject, *fits = _FOR.split(_WITH.split(name.replace("compatible with", "for"), maxsplit=1)[0])
    return Description(
        words=frozenset(_words(f"{brand} {rest} {part}"))
        | {f"{kind} {size:.2g}" for kind in measures for size in measures[kind]},
        joined="".join(pieces),
        runs=frozenset("".join(pieces[start : start + size]) for size in range(1, 5) for start in range(len(pieces))),
        codes=frozenset(codes),
        numbers=frozenset(number for number in numbers if not any(number in code for code in codes)),
        measures=dict(measures),
        pack=pack,
        options=frozenset(_words(_MEASURE.sub(" ", split_pack(options)[1]))),
        part_number=_SEPARATORS.sub("", part),
        brand=frozenset(_words(brand)),
        subject=frozenset(_words(subject)),
        fits=frozenset(_words(" ".join(fits))),
        details=frozenset(_words(details)),
        joined_details=_SEPARATORS.sub("", details),
    )


def plain(text: str | None) -> str:
    """Lower case, without accents."""
    text = (text or "").lower()
    return text if text.isascii() else _ACCENTS.sub("", normalize("NFKD", text))


def _words(text: str) -> list[str]:
    return [_SPELLINGS.get(word) or (_without_zeros(word) if word[-1] == "0" else word) for word in _WORD.findall(text)]


def _without_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def _agree(one: str, other: str) -> bool:
    """Version 11 agrees with 11.2, and the year 07 with 2007."""
    return any(f"{a}.".startswith(f"{b}.") or a == f"20{b}" for a, b in ((one, other), (other, one)))


def _is_code(token: str) -> bool:
    return len(token) >= 5 if token.isdecimal() else len(token) >= 3 and not _VERSION.fullmatch(token)
