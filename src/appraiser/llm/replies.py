"""Reading a model's reply as a person would. None means that the reply holds no answer."""

import math
import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from appraiser.llm.thoughts import without_thoughts
from appraiser.runtime.forks import require_polars_threads
from appraiser.tables import money

_EMPHASIS = re.compile(r"[*`\\]")

_SIGN = r"[$£¥฿\u20a0-\u20c0元円원]"
_NAME = rf"rs\.|(?i:{money.CURRENCY_WORDS})|zł|đ"
_CURRENCY = rf"(?:[a-z]{{0,2}}{_SIGN}|(?:{_NAME})(?![a-z]))"
_SCALES = {"k": 1e3, "thousand": 1e3, "lakh": 1e5, "m": 1e6, "million": 1e6, "crore": 1e7, "cent": 0.01, "¢": 0.01}
# A space groups thousands in "1 299 kr", but not in "$25 100-count".
_SPACED = rf"[0-9]{{1,3}}(?:[ '’][0-9]{{3}})+(?=[.,\n]|$| ?(?:{_CURRENCY}|[-–] ?[0-9]|to ))"
_FIGURE = rf"(?:{_SPACED}|[0-9]+|(?<![a-z.])\.[0-9]+)(?:[.,][0-9]+)*+"


def _amount(end: str) -> str:
    return (
        rf"(?P<{end}_minus>[-−])?(?P<{end}_before>{_CURRENCY} ?)?(?P<{end}>{_FIGURE})"
        rf"(?: ?(?P<{end}_scale>{'|'.join(_SCALES)})s?(?![a-z]))?(?P<{end}_after> ?{_CURRENCY}(?![0-9]))?"
    )


#: An amount, or a range of two. It starts at the start of a word, so there is none in "RTX4090" or "XR-15".
_MENTION = re.compile(
    rf"(?<![a-z0-9])(?<![a-z0-9]-)(?P<between>between )?{_amount('low')}"
    rf"(?:(?: ?[-–—~] ?| to |(?(between) and |(?!))){_amount('high')})?"
)
_CONCLUSION = re.compile(r"\b(?:answer|estimated?|guess|i(?:['’]d| would) say|now|price is|price:)")
# Without a currency, a price must be announced, or part numbers and sizes would pass for one.
_HEDGE = r"[ \"':=~≈]*(?:(?:about|around|roughly|approximately) )?$"
_LEADS_TO_A_PRICE = re.compile(
    rf"(?:^|\n|(?<!number )\b(?:is|be|costs?|price|priced at|worth|estimate|guess|answer|say)){_HEDGE}"
)
_LEADS_TO_A_NUMBER = re.compile(rf"{_LEADS_TO_A_PRICE.pattern}|(?:[:=]|\b(?:at|it|about|around)){_HEDGE}")
_ENDS_A_CLAUSE = re.compile(r" *(?:$|[\n.,;!\"')}])")
_LIST_NUMBER = re.compile(r"(?m)^ ?[0-9][.)] ")
_REFUSAL = re.compile(
    r"\b(?:sorry|cannot|can['’]t|unable|not able|no idea|not sure|(?:don['’]t|do not) (?:know|have))\b"
)


def read_price(reply: str) -> float | None:
    """The price that a reply gives. A range counts as its middle.

    >>> [read_price(reply) for reply in ("This 2-pack costs $19.99", "12,99 €", "$1.2k", "$20-$30")]
    [19.99, 12.99, 1200.0, 25.0]
    >>> read_price("<think>maybe 3</think>$45"), read_price("I cannot price item 4521.")
    (45.0, None)
    """
    value = _read_amount(reply, may_have_unit=False)
    return value if value is not None and value > 0 else None


def read_number(reply: str) -> float | None:
    """The number that a reply gives, which may be zero or negative, and may have a unit.

    >>> read_number("I would rate it 4.5 stars."), read_number("About -3 degrees")
    (4.5, -3.0)
    """
    return _read_amount(reply, may_have_unit=True)


def read_label(reply: str, labels: Sequence[Any]) -> Any:
    """The one label that a reply names.

    >>> read_label("It is not negative. I would say **Positive**.", ["negative", "positive"])
    'positive'
    """
    spoken = without_thoughts(reply)
    if exact := [label for label in labels if str(label) == spoken]:
        return exact[0]
    text, named = _plain(spoken).replace("_", " "), {_plain(str(label)).replace("_", " "): label for label in labels}
    lines = text.splitlines() or [""]
    for line in (lines[0], lines[-1]):
        if (alone := line.rpartition(": ")[2].strip(" .!\"'")) in named:
            return named[alone]
    if _REFUSAL.search(text):
        return None
    longest_first = "|".join(map(re.escape, sorted(named, key=len, reverse=True)))
    mentions = re.findall(rf"(?<![a-z0-9])(?<!not )(?<![0-9]\.)({longest_first})(?![a-z0-9]|\.[0-9])", text)
    return named[mentions[0]] if len(set(mentions)) == 1 else None


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", _EMPHASIS.sub("", text)).strip().casefold()


def _read_amount(reply: str, *, may_have_unit: bool) -> float | None:
    """Amounts with a currency come before bare numbers. Of several, the one that concludes, else the first."""
    text = _plain(without_thoughts(reply))
    if len(_LIST_NUMBER.findall(text)) > 1:
        text = _LIST_NUMBER.sub("", text)
    mentions, lead = list(_MENTION.finditer(text)), _LEADS_TO_A_NUMBER if may_have_unit else _LEADS_TO_A_PRICE
    candidates = [mention for mention in mentions if _has_currency(mention)] or [
        mention
        for mention in mentions
        if lead.search(text, max(0, mention.start() - 40), mention.start())
        and (_ENDS_A_CLAUSE.match(text, mention.end()) or (may_have_unit and not _REFUSAL.search(text)))
    ]
    if not candidates:
        return None
    cues = [cue.end() for cue in _CONCLUSION.finditer(text, 0, candidates[-1].start())]
    return _value(next(mention for mention in candidates if mention.start() >= max(cues, default=0)))


def _has_currency(mention: re.Match[str]) -> bool:
    marks = mention.group("low_before", "low_after", "high_before", "high_after")
    return any(marks) or mention["low_scale"] in ("cent", "¢")


def _value(mention: re.Match[str]) -> float | None:
    low, high = _size(mention, "low"), _size(mention, "high") if mention["high"] else None
    if low is None:
        return None
    low_scale, high_scale = (_SCALES.get(mention[f"{end}_scale"], 1) for end in ("low", "high"))
    if high is not None and low_scale == 1 and low < high:
        low_scale = high_scale  # as in "$1-2k"
    # "$20 - 2 pack" is no range, since it would run downwards.
    is_range = high is not None and high * high_scale > low * low_scale
    value = (low * low_scale + high * high_scale) / 2 if high is not None and is_range else low * low_scale
    return round(value, 10) if math.isfinite(value) else None


def _size(mention: re.Match[str], end: str) -> float | None:
    figure = mention[end]
    # "1.299 €" is in thousands, where "$1.299" and a bare 1.299 are not.
    mark = "," if mention[f"{end}_after"] and re.search("€|eur|kr|zł|₫|đ|vnd", mention[f"{end}_after"]) else "."
    require_polars_threads()
    size = pl.select(money.number(pl.lit(figure), mark)).item()
    return -size if size and mention[f"{end}_minus"] else size
