"""What a listing's text says about which product it is: its words, model numbers, measures and pack count."""

import re
from operator import add
from typing import NamedTuple, Self
from unicodedata import normalize

from appraiser.market.words import OPENINGS, PHRASES, SIZE_LETTERS, SPELLINGS, UNITS
from appraiser.tables.packs import split_pack

_UNIT_NAMES = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_MEASURE = re.compile(rf"(?<![\w.-])(\d+(?:[.,]\d+)?|\.\d+)[ -]?({_UNIT_NAMES})s?(?![\w-])")
_FRACTION = re.compile(r"\b([0-9]{1,3})[ -]([1-7])/([2-8])\b")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+(?:(?<=\d)\.\d+)*")
_TOKEN = re.compile(r"\w+(?:[-/.]\w+)*")
_VERSION = re.compile(r"(?:v|ver|r)?(\d{1,4}(?:\.\d+)*)(?:st|nd|rd|th)?")
_SEQUEL = re.compile(r"[a-z] ((?<=mark )[2-9]\b|ii\b|iii\b)")
_SIZE_LETTER = re.compile(r"(\b(?:size|gr\.|gro(?:ß|ss)e|taille):? |[,/-] |\()([sml])(?=\s*$|\)|,| [/-])")
_ENDING = re.compile(r"(?: - |, | \()([^,(-]{1,30})$")
_SEPARATORS = re.compile(r"[\W_]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_FOR = re.compile(r"\b(?:for|fits|compatible|für|pour|para)\b")
_WITH = re.compile(r"\b(?:with|w/|incl|mit|avec|con)\b|\bjewel case")
#: As in "4x optical zoom", which is no pack.
_MAGNIFICATION = re.compile(r"(?i)(?<=\s|\()\d+x(?=\)| +[a-z])")
#: As in "Galaxy S24+".
_PLUS = re.compile(r"(?<=[a-z]\d\d)\+(?!\S)|(?<=\bpro)\+(?!\S)")
_PHRASE = re.compile(rf"\b(?:{'|'.join(PHRASES)})\b")
#: As in "4x40 mm", or a waist and a length as in "32/34".
_DIMENSIONS = re.compile(r"(?<![\w./])(?:\d+(?:[.,]\d+)?(?: ?[x×] ?\d+(?:[.,]\d+)?)+|[2-4]\d/[23]\d(?![\w/]))")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)?")
_IMPERIAL = re.compile(r"(?<![a-z])(?:(?:fl)?oz|ounce|lb|pound)")
_HAS_DIGIT = re.compile(r"\d").search
DETAIL_CHARACTERS = 600


class Description(NamedTuple):
    words: frozenset[str]
    #: The name without separators, and every run of up to four of its words without them, and of three letters.
    joined: str
    runs: frozenset[str]
    trigrams: frozenset[str]
    #: Model and part numbers, without separators.
    codes: frozenset[str]
    #: Bare numbers, which tend to be versions and years.
    numbers: frozenset[str]
    #: As in "Mark II": a number that the first of a line does not have.
    sequel: str
    measures: dict[str, list[float]]
    #: Whether no weight or volume is in ounces or pounds, which are rounded when they are converted.
    is_metric: bool
    #: The figures of "4x40", sorted.
    dimensions: list[float]
    pack: int
    options: frozenset[str]
    #: The few words after the title's last dash or comma, where shops without options name the variant.
    ending: frozenset[str]
    part_number: str
    brand: frozenset[str]
    #: The title's first two words, of which the first tends to be the brand.
    opening: list[str]
    #: The words before "for" or "with", which say what the thing is rather than what goes with it.
    subject: frozenset[str]
    #: The words after "for".
    fits: frozenset[str]
    #: The words of the longer text beside the name, and that text without separators.
    details: frozenset[str]
    joined_details: str

    def codes_shared(self, other: Self) -> frozenset[str]:
        return (self.codes & other.runs) | (other.codes & self.runs)

    def codes_beyond(self, other: Self) -> list[str]:
        return [code for code in self.codes if code not in other.joined]

    def has_numbers_beyond(self, other: Self) -> bool:
        return not all(map(other._has_number, self.numbers))

    def _has_number(self, number: str) -> bool:
        """Also as a part of a code, but not of a longer number."""
        if any(_agree(number, own) for own in self.numbers):
            return True
        is_in_number = number not in self.runs and any(number in own for own in self.numbers)
        return len(number) > 1 and number in self.joined and not is_in_number


def describe(
    title: str | None, brand: str | None, options: str | None, part: str | None, details: str | None
) -> Description:
    """
    >>> camera = describe("Nikon DX-200 camera, 8 GB, 2-pack", None, None, None, None)
    >>> camera.codes, camera.measures, camera.pack
    (frozenset({'dx200'}), {'capacity': [8.0]}, 2)
    """
    options = " ".join(SIZE_LETTERS.get(word, word) for word in _shortened(plain(options)).split())
    pack, name = split_pack(f"{_MAGNIFICATION.sub('', title or '')} {options}")
    name = _SIZE_LETTER.sub(lambda found: f"{found[1]}{SIZE_LETTERS[found[2]]}", plain(name))
    name = _FRACTION.sub(lambda found: f"{int(found[1]) + int(found[2]) / int(found[3]):g}", name)
    name = _PLUS.sub(" plus", _shortened(name))
    brand, part, details = plain(brand), plain(part), plain((details or "")[:DETAIL_CHARACTERS])
    measures = _measures(name)
    rest = _MEASURE.sub(" ", name) if measures else name
    tokens = filter(_HAS_DIGIT, _TOKEN.findall(rest))
    codes = {code for token in (*tokens, part) if _is_code(code := _SEPARATORS.sub("", token))}
    words = _words(rest)
    numbers = {_without_zeros(found[1]) for word in filter(_HAS_DIGIT, words) if (found := _VERSION.fullmatch(word))}
    sizes = [f"{kind} {size:.2g}" for kind in measures for size in measures[kind]]
    pieces = [piece.replace(".", "") for piece in _WORD.findall(f"{brand} {name} {part}")]
    subject, *fits = _FOR.split(_WITH.split(name.replace("compatible with", "for"), maxsplit=1)[0])
    sequel, ending = _SEQUEL.search(subject), _ENDING.search(rest)
    return Description(
        words=frozenset((*words, *sizes, *_words(f"{brand} {part}"))),
        joined=(joined := "".join(pieces)),
        trigrams=frozenset(map(add, map(add, joined, joined[1:]), joined[2:])),
        runs=_runs(pieces),
        codes=frozenset(codes),
        numbers=frozenset(number for number in numbers if not any(number in code for code in codes)),
        sequel=SPELLINGS.get(sequel[1], sequel[1]) if sequel else "",
        measures=measures,
        is_metric=not (measures and _IMPERIAL.search(name)),
        dimensions=_dimensions(name),
        pack=pack,
        options=frozenset(_words(_MEASURE.sub(" ", split_pack(options)[1])) if options else ()),
        ending=frozenset(_words(ending[1]) if ending else ()),
        part_number=_SEPARATORS.sub("", part),
        brand=frozenset(_words(brand)),
        opening=[word for word in words[:5] if len(word) > 1 and word not in OPENINGS][:2],
        subject=frozenset(words if subject == rest else _words(subject)),
        fits=frozenset(_words(" ".join(fits))),
        details=frozenset(_words(details)),
        joined_details=_SEPARATORS.sub("", details),
    )


def _shortened(text: str) -> str:
    return _PHRASE.sub(lambda found: PHRASES[found[0]], text)


def _measures(name: str) -> dict[str, list[float]]:
    measures: dict[str, list[float]] = {}
    for figure, unit in _MEASURE.findall(name):
        kind, size = UNITS[unit]
        amount = float(figure.replace(",", "" if _THOUSANDS.fullmatch(figure) else "."))
        measures.setdefault(kind, []).append(amount * size)
    return measures


def _dimensions(name: str) -> list[float]:
    found = _DIMENSIONS.search(name)
    return sorted(float(figure.replace(",", ".")) for figure in _FIGURE.findall(found[0])) if found else []


def _runs(pieces: list[str]) -> frozenset[str]:
    runs, longest = set(pieces), pieces
    for start in range(1, 4):
        longest = list(map(add, longest, pieces[start:]))
        runs.update(longest)
    return frozenset(runs)


def plain(text: str | None) -> str:
    """Lower case, without accents."""
    text = (text or "").lower()
    return text if text.isascii() else _ACCENTS.sub("", normalize("NFKD", text))


def _words(text: str) -> list[str]:
    return [SPELLINGS.get(word) or (_without_zeros(word) if word[-1] == "0" else word) for word in _WORD.findall(text)]


def _without_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def _agree(one: str, other: str) -> bool:
    """Version 11 agrees with 11.2, and the year 07 with 2007."""
    return any(f"{a}.".startswith(f"{b}.") or a == f"20{b}" for a, b in ((one, other), (other, one)))


def _is_code(token: str) -> bool:
    return len(token) >= 5 if token.isdecimal() else len(token) >= 3 and not _VERSION.fullmatch(token)
