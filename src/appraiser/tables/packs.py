"""How many items a listing's text says that it holds: "24 x 330ml", "pack of 6", "twin pack"."""

import re
from collections.abc import Iterator

_NUMBER_WORDS = {
    **{word: count for count, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight"), 1)},
    **{"nine": 9, "ten": 10, "twelve": 12, "single": 1, "twin": 2, "double": 2, "duo": 2, "triple": 3},
}
_DIGITS = r"[1-9],\d{3}|[1-9]\d{0,3}"
# Neither end of a count may be part of a longer figure, a fraction or a code.
_START, _END = r"(?<![\w/#])(?<!\d[.,])(?<![A-Z]{2}-)", r"(?![\w/%\"'’”″]|[.,]\d)"
_COUNT = rf"(?P<count>{_DIGITS}|{'|'.join(_NUMBER_WORDS)})"
_BUNDLE = r"(?:(?:multi-?)?pack|pk|set|case|box|lot|bundle|carton|crate|tray|paquete|caja|confezione|pacco)"
_CONTAINER = r"(?:can|bottle|tin|jar|bag|roll|sachet|pouch|capsule|pod|tube|bar|carton)"
_CONTENTS = r"\d[\d.,]*\s?(?:[mcd]?l|ltr|lit(?:er|re)s?|[mk]?g|gms?|grams?|(?:fl\.? ?)?oz|lbs?)\b"
_LENGTH = r"(?:[mc]?m|in|inch(?:es)?|ft|feet|px|[hwdl])\b"
_MULTIPLIED = r"(?:zoom|opti|digital|magni|tele|lens|scope|loupe|fast|strong|more|long|power|speed|large|small|dvd|cd)"

_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_BUNDLE}\s+(?:of|de|da|di|mit|von|van|com)[\s-]*{_COUNT}(?:\s?(?:pcs?|pieces?))?{_END}(?!\s?{_LENGTH})",
        rf"{_START}{_COUNT}(?:er)?[\s-]*(?:(?:multi-?)?packs?|pks?|pck|pcs|pieces?|count|stück|stk|pièces)\b(?: of\b)?",
        rf"{_START}{_COUNT}er[\s-]*(?:set|packung|box|kiste)\b",
        rf"{_START}{_COUNT}[\s-]*(?:ct|pc)\b(?!\.?\s*(?:\w+ )?(?:gold|diamond|tw|t\.w|ring|solitaire))",
        rf"{_START}{_COUNT}\s+(?={_CONTAINER}e?s\b)",
    )
]
_DOZENS = re.compile(rf"{_START}(?:(?P<half>half)[\s-]+)?(?:a\s+|{_COUNT}[\s-]*)?dozen\b(?: of\b)?", re.IGNORECASE)
_TIMES_BEFORE = re.compile(
    rf"{_START}(?<![x×*]\s)(?P<count>{_DIGITS})\s?(?:[x×*]\s?(?={_CONTENTS})|(?:(?-i:x)\s|×)\s*(?!{_MULTIPLIED})(?=[^\W\d]{{2}}))",
    re.IGNORECASE,
)
_TIMES_AFTER = re.compile(
    rf"(?P<times>(?<!\w)x|(?<=[lgz])x(?<=\d.x)|(?<=\d[a-z]{{2}})x|×)\s?(?P<count>{_DIGITS}){_END}"
    rf"(?![\s-]?(?:[x×]\s?\d|{_LENGTH}|[gt]b\b|[mc]?l\b|k?g\b))",
    re.IGNORECASE,
)
_ENDS_IN_SIZE = re.compile(rf"\d\s?(?:[\"'’”″]|(?!l\b){_LENGTH})?\.?\s*$", re.IGNORECASE)
_HAS_CONTENTS = re.compile(rf"{_CONTENTS}|\b{_CONTAINER}(?:e?s)?\b", re.IGNORECASE)
#: Every spelling has one of these, and most texts have none.
_HINT = re.compile(
    r"[×*]|x(?:\s?\d|(?<=\dx)|(?<=\d x))|pack|dozen|\d(?:er|[\s-]*(?:p[ckio]|c[aot]|st|b[ao]|t[iu]|jar|roll|sac))"
    r"| (?:of|d[eai]|mit|v[oa]n|com)[\s-]*(?:\d|t[wehr]|f[oi]|s[ie]|one|eight|nine)|piece"
)


def split_pack(text: str) -> tuple[int, str]:
    """The number of items, which is 1 if none is given, and the text without it.

    >>> split_pack("Cola 330ml can x 24"), split_pack("Frame 10 x 20 cm")
    ((24, 'Cola 330ml can'), (1, 'Frame 10 x 20 cm'))
    """
    if not _HINT.search(text.lower()):
        return 1, text
    found = next(_mentions(text), None)
    if found is None:
        return 1, text
    count, mention = found
    return count, " ".join(f"{text[: mention.start()]} {text[mention.end() :]}".replace("( )", "").split())


def _mentions(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """The least ambiguous spellings first."""
    if "dozen" in text.lower() and (dozens := _DOZENS.search(text)):
        yield _count(dozens) * (6 if dozens["half"] else 12), dozens
    for spelling in (*_NAMED, _TIMES_BEFORE):
        if mention := spelling.search(text):
            yield _count(mention), mention
    for mention in _TIMES_AFTER.finditer(text):
        before = text[: mention.start()]
        is_model_name = mention["times"] == "X" and not _HAS_CONTENTS.search(before)  # as in "BMW X5"
        if before and not is_model_name and not _ENDS_IN_SIZE.search(before):
            yield _count(mention), mention


def _count(mention: re.Match[str]) -> int:
    written = (mention["count"] or "1").casefold().replace(",", "")
    return int(written) if written.isdecimal() else _NUMBER_WORDS.get(written, 1)
