"""Cell styles: the currency that a number format shows, and new styles for added figures."""

import re
import unicodedata
from functools import lru_cache

import polars as pl

from appraiser.tables import currencies, units
from appraiser.tables.prices import Prices
from appraiser.tables.xlsx import markup
from appraiser.tables.xlsx.markup import attribute, content_of, elements, first, with_attributes, with_content

# The built-in currency and accounting formats. Outside the United States, Excel spells them out with the local sign.
_BUILT_IN = dict.fromkeys(["5", "6", "7", "8", "42", "44"], "$0")
_FIRST_CUSTOM_FORMAT = 164
_TOKEN = re.compile(
    r"""\[\$(?P<sign>[^\]-]*)[^\]]*\] | "(?P<quoted>[^"]*)" | \\(?P<escaped>.)
    | \[[^\]]*\] | [_*].  # a colour, a condition, or padding as wide as a character
    | (?P<digits>General|[0\#?;@][0\#?.,]*) | (?P<bare>.)""",
    re.VERBOSE,
)


@lru_cache(maxsize=1024)
def currency_shown(number_format: str) -> str | None:
    r"""The currency that a format puts beside a positive number.

    >>> [currency_shown(code) for code in ('[$€-407]#,##0.00', '0.00\\ "zł"', '0.00\\ _€', '0 "kg"', '[$-409]d-mmm')]
    ['€', 'zł', None, None, None]
    """
    texts = [""]
    for token in _TOKEN.finditer(number_format):
        if token[0].startswith(";"):
            break
        if token["sign"] and _is_readable(token["sign"]):
            return token["sign"].strip()
        if token["digits"]:
            texts.append("")
        elif token.lastgroup:
            texts[-1] += token[token.lastgroup]
    words = [word for text in texts for word in re.findall(r"[^\s/()+,-]+", text)] if len(texts) > 1 else []
    return next(filter(_is_currency, words), None)


def _is_currency(word: str) -> bool:
    """Ft are forints, and ft are feet."""
    is_named = currencies.codes(word.rstrip(".")) or any(unicodedata.category(sign) == "Sc" for sign in word)
    return bool(is_named) and not (word.islower() and units.is_known(word)) and _is_readable(word)


def _is_readable(currency: str) -> bool:
    """A number stays one where the text would not be read as an amount in a currency."""
    return Prices(pl.Series([f"1 {currency}"])).currencies.item() is not None


class Styles:
    """A cell names its style by its position in the list of them."""

    def __init__(self, xml: str) -> None:
        self._xml, self._prefix = xml, markup.prefix_of(xml)
        self._formats = list(elements(first(xml, "numFmts"), "numFmt"))
        self._styles = list(elements(first(xml, "cellXfs"), "xf"))
        self._added: dict[str | None, int] = {None: 0}

    def currencies(self) -> dict[int, str]:
        codes = _BUILT_IN | {attribute(tag, "numFmtId"): attribute(tag, "formatCode") for tag in self._formats}
        by_style = (currency_shown(codes.get(attribute(style, "numFmtId"), "")) for style in self._styles)
        return {position: currency for position, currency in enumerate(by_style) if currency}

    def showing(self, number_format: str | None) -> int:
        """The default style with this number format."""
        if self._styles and number_format not in self._added:
            # Conditional formats take their numbers from the same series.
            taken = re.findall(r"numFmtId=.([0-9]{1,9})", self._xml + "".join(self._formats))
            number = max([_FIRST_CUSTOM_FORMAT - 1, *map(int, taken)]) + 1
            self._formats.append(with_attributes(f"<{self._prefix}numFmt/>", numFmtId=number, formatCode=number_format))
            self._styles.append(with_attributes(self._styles[0], numFmtId=number, applyNumberFormat=1))
            self._added[number_format] = len(self._styles) - 1
        return self._added.get(number_format, 0)

    def xml(self) -> str:
        if len(self._added) == 1:
            return self._xml
        formats = markup.with_children(f"<{self._prefix}numFmts/>", self._formats)
        xml = markup.changed(self._xml, "numFmts", lambda _: "")
        xml = markup.changed(xml, "cellXfs", lambda tag: markup.with_children(tag, self._styles))
        return markup.changed(xml, "styleSheet", lambda tag: with_content(tag, formats + content_of(tag)))
