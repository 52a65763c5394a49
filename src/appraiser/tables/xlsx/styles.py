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
# The built-in formats that show whole numbers.
_WHOLE = {"1": "0", "3": "#,##0", "37": "#,##0_);(#,##0)", "38": "#,##0_);[Red](#,##0)", "41": "#,##0"}
_WHOLE |= dict.fromkeys(["5", "6", "42"], '"$"#,##0')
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


def with_decimals(number_format: str, places: int) -> str:
    """The format with room for so many decimals.

    >>> with_decimals('#,##0 "kr"', 2), with_decimals("0.000", 2), with_decimals("General", 2)
    ('#,##0.00 "kr"', '0.000', 'General')
    """

    def widened(token: re.Match[str]) -> str:
        digits = re.fullmatch(r"(;?[0#,]*0)(?:\.([0#]*))?", token["digits"] or "")
        return f"{digits[1]}.{'0' * places}" if digits and len(digits[2] or "") < places else token[0]

    return _TOKEN.sub(widened, number_format)


class Styles:
    """A cell names its style by its position in the list of them."""

    def __init__(self, xml: str) -> None:
        self._xml, self._prefix = xml, markup.prefix_of(xml)
        self._formats = list(elements(first(xml, "numFmts"), "numFmt"))
        self._styles = list(elements(first(xml, "cellXfs"), "xf"))
        self._codes = {attribute(tag, "numFmtId"): attribute(tag, "formatCode") for tag in self._formats}
        self._added: dict[tuple[int, str], int] = {}

    def currencies(self) -> dict[int, str]:
        codes = _BUILT_IN | self._codes
        by_style = (currency_shown(codes.get(attribute(style, "numFmtId"), "")) for style in self._styles)
        return {position: currency for position, currency in enumerate(by_style) if currency}

    def with_room(self, style: int, places: int) -> int:
        """A style, or a copy of it if it would round a figure that has so many decimals."""
        number = attribute(self._styles[style], "numFmtId") if style < len(self._styles) else ""
        code = self._codes.get(number) or _WHOLE.get(number, "")
        wider = with_decimals(code, places)
        return style if wider == code else self.showing(wider, style)

    def showing(self, number_format: str | None, like: int = 0) -> int:
        """A style, by default the plain one, with this number format."""
        if not (self._styles and number_format):
            return like
        if (like, number_format) not in self._added:
            # Conditional formats take their numbers from the same series.
            taken = re.findall(r"numFmtId=.([0-9]{1,9})", self._xml + "".join(self._formats))
            number = max([_FIRST_CUSTOM_FORMAT - 1, *map(int, taken)]) + 1
            self._formats.append(with_attributes(f"<{self._prefix}numFmt/>", numFmtId=number, formatCode=number_format))
            self._styles.append(with_attributes(self._styles[like], numFmtId=number, applyNumberFormat=1))
            self._added[like, number_format] = len(self._styles) - 1
        return self._added[like, number_format]

    @property
    def is_changed(self) -> bool:
        return bool(self._added)

    def xml(self) -> str:
        formats = markup.with_children(f"<{self._prefix}numFmts/>", self._formats)
        xml = markup.changed(self._xml, "numFmts", lambda _: "")
        xml = markup.changed(xml, "cellXfs", lambda tag: markup.with_children(tag, self._styles))
        return markup.changed(xml, "styleSheet", lambda tag: with_content(tag, formats + content_of(tag)))
