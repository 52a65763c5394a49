"""Amounts in input columns and in running text.

Stored models read and mask by these patterns, so their currencies are a fixed list. `prices` reads the target.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from appraiser.tables.numbers import OTHER_MARK, computed, is_ambiguous, number, proofs

_SIGN = r"(?:(?-u:\b)(?:(?:US|CA|AU|NZ|HK|MX|NT) ?|[ACRS]))?\p{Sc}"
CODES = (
    "USD|EUR|GBP|INR|JPY|CNY|RMB|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|RON|BGN|RUB|UAH|TRY|ILS|AED|SAR|QAR|KWD|EGP"
    "|ZAR|NGN|KES|MAD|PKR|BDT|LKR|NPR|SGD|HKD|TWD|KRW|THB|VND|IDR|MYR|PHP|BRL|MXN|ARS|CLP|COP|PEN|ISK"
)
_SHORT_NAMES = "rs|rp|rm|sr|kr|fr|ft|tl|dh|ksh|lei|zł|kč|đ|руб|грн|元|円|원"
_NAMES = "dollars?|euros?|rupees?|bucks|quid|yen|yuan|pesos?"
#: A currency in a cell that holds nothing but an amount.
CURRENCY = rf"(?i:{_SIGN}|{_NAMES}|{CODES}|(?:{_SHORT_NAMES})\.?)"

# In running text "RS 3", "PHP 7" and "try 2" are no prices, so fewer spellings count.
_SURE_CODES = "(?i:usd|eur|gbp|inr|jpy|cny|rmb|aud|nzd|chf|pln|czk|aed|sgd|hkd|krw|vnd|idr|myr|brl|mxn)"
#: The words that make the figure before them an amount.
CURRENCY_WORDS = f"{_SURE_CODES}|(?i:{_NAMES})|CAD|SAR|SEK|NOK|DKK|Rs|kr"
_FIGURE = r"[0-9]+(?:[.,'’][0-9]+|[\xa0\u202f][0-9]{3})*"
_SPACED_FIGURE = r"[0-9]+(?:[.,'’][0-9]+|\s[0-9]{3})*"
_BEFORE = rf"(?:{_SIGN}|(?-u:\b)(?:{_SURE_CODES}|Rs\.?|(?i:rs\.)|Rp\.?|SAR))"
_AFTER = rf"(?:\p{{Sc}}|元|円|원|zł|Kč|руб|đồng|(?:{CURRENCY_WORDS})(?-u:\b))"
#: Anything that may be an amount in running text. Group 1 is a number that only stands beside it, as in "size 8 $20".
MONEY = "|".join(
    [
        rf"({_FIGURE} )?{_BEFORE}\.?{_FIGURE}(?:[kK](?-u:\b))?(?:[-–]\p{{Sc}}?{_FIGURE})?",
        rf"{_SPACED_FIGURE}[kK]?\s?{_AFTER}(?:\s{_FIGURE})?",
        rf"{_BEFORE}\s{{1,2}}{_SPACED_FIGURE}",
        rf"(?-u:\b)(?i:price|msrp|rrp|mrp)(?: is)?[:=]? ?{_SPACED_FIGURE}(?:\s?{_AFTER})?",
        rf"{_FIGURE}(?:/-|đ(?:\s|$))",
    ]
)
#: An amount that names its currency.
NAMED = rf"{_BEFORE}\.?\s?{_FIGURE}|{_FIGURE}[kK]?\s?{_AFTER}"
#: "iPhone 13 450€" or "only 1 299 €": one amount with a space in it, or a number and then an amount.
SPACED = (
    rf"(?:(?<word>\p{{L}}+) )?(?-u:\b)(?<thousands>[0-9]{{1,3}}) (?<rest>[1-9][0-9]{{2}})(?:[.,][0-9]+)?\s?{_AFTER}"
)

_AMOUNT = (
    rf"^\s*[(+\-−]?\s*(?:{CURRENCY}\s*){{0,2}}[(\-−]?"
    r"([.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[eE][-+]?[0-9]+)?)"
    rf"(?:[.,/][-–—]|\.)?\s*(?:{CURRENCY}\s*){{0,2}}[)\-]?\s*$"
)
_NEGATIVE = r"^[^0-9]*[(\-−]|[0-9]-\s*$"


@dataclass(frozen=True)
class DecimalMark:
    mark: str
    #: False where the cells leave it open, as 1.299 and 2.450 do.
    is_sure: bool = True


def _figures(cells: pl.Expr) -> pl.Expr:
    return cells.str.normalize("NFKC").str.extract(_AMOUNT)


def decimal_mark(column: pl.Series) -> DecimalMark:
    """Whether a column writes its decimals with a point or a comma.

    >>> decimal_mark(pl.Series(["1.299,00 €", "15 €"]))
    DecimalMark(mark=',', is_sure=True)
    """
    if column.dtype != pl.String:
        return DecimalMark(".")
    cells = column.to_frame("cell").with_columns(figure=_figures(pl.col("cell"))).drop_nulls()
    figures = cells["figure"]
    proven = proofs(figures)
    if any(proven.values()):
        return DecimalMark(max(proven, key=proven.__getitem__))

    unsettled = cells.filter(is_ambiguous(figures))
    if unsettled.is_empty():
        return DecimalMark(".")
    cell, figure = unsettled.row(0)
    sign = figure[-4]
    if figures.str.contains("^[0-9]{4,}$").any():  # thousands go ungrouped here
        mark = sign
    elif sign == "," and (re.search("[$£₹¥]", cell) or figures.str.contains("^[0-9]+$").any()):
        return DecimalMark(".")
    else:
        in_thousands = sign == "," or cell.strip() != figure or figures.str.contains("^[1-9][0-9]{1,2}$").any()
        mark = OTHER_MARK[sign] if in_thousands else sign
    return DecimalMark(mark, is_sure=False)


def amounts(cells: pl.Expr, mark: str = ".") -> pl.Expr:
    """Text cells as Float64: null unless the cell is one number, with or without a currency.

    >>> pl.select(amounts(pl.lit(pl.Series(["₹1,29,999", "69.71 gbp", "(5)", "—"])))).to_series().to_list()
    [129999.0, 69.71, -5.0, None]
    """
    parts = pl.struct(figure=_figures(cells), is_negative=cells.str.contains(_NEGATIVE))
    return computed(parts, number(pl.field("figure"), mark) * pl.when(pl.field("is_negative")).then(-1).otherwise(1))


def in_text(most_thousands: int, numbered_words: Sequence[str] = ()) -> str:
    """The pattern of an amount in running text. Groups 1 and 2 are numbers that only stand beside it.

    A space groups digits after a number up to `most_thousands`, unless that follows one of `numbered_words`.
    """
    thousands = "[0-9]{1,3}" if most_thousands >= 100 else "|".join(map(str, range(1, most_thousands + 1)))
    grouped = rf"(?:{thousands})(?: [0-9]{{3}})+|[0-9]{{1,3}}(?: [0-9]{{3}})* 0[0-9]{{2}}"
    before_currency = rf"(?:(?-u:\b)(?:{grouped})(?:[.,][0-9]+)?|{_FIGURE})"
    after_currency = rf"(?:(?:{grouped})(?:[.,][0-9]+)?(?-u:\b)|{_FIGURE})"
    numbered = "".join(rf"|(?i:{re.escape(word)}) [0-9]+ " for word in numbered_words)
    return "|".join(
        [
            rf"({_FIGURE} )?(?:{_BEFORE}\.?|(?:[£₹]|(?-u:\b)Rs\.?) ){after_currency}"
            rf"(?:[kK](?-u:\b))?(?:[-–]\p{{Sc}}?{_FIGURE})?",
            # In "13 € 450" either figure may be the amount.
            rf"{before_currency}\s{_AFTER}\s{after_currency}(?-u:\b)",
            rf"([0-9]+[.,][0-9]+ {numbered})?{before_currency}[kK]?\s?{_AFTER}",
            rf"{_BEFORE}\s{{1,2}}{after_currency}",
            rf"(?-u:\b)(?i:price|msrp|rrp|mrp)(?: is)?[:=]? ?(?:{before_currency}\s?{_AFTER}|{after_currency})",
            rf"{_FIGURE}(?:/-|đ(?:\s|$))",
        ]
    )


def mask(text: pl.Expr, pattern: str = MONEY) -> pl.Expr:
    """Text with a space in place of each amount of money."""
    return text.str.replace_all(pattern, "${1}${2} ")
