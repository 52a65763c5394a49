"""Write src/appraiser/tables/cldr.json: the words for currencies and scales in the Unicode CLDR, as Babel has it.

Loading every language's data takes longer than reading most tables, so it is done here, once.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.core import get_cldr_version, get_global
from babel.languages import get_official_languages
from babel.numbers import get_territory_currencies, list_currencies

OUTPUT = Path(__file__).parents[1] / "src/appraiser/tables/cldr.json"
#: Currencies that sellers quote far from home, so that each language's names for them count.
WORLD_CURRENCIES = "USD", "EUR", "GBP"
LARGEST_SCALE = 10**9


def plain(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf").strip()


def home_locales() -> Iterator[tuple[Locale, list[str]]]:
    """Each territory's languages, with the currencies that it has used since 2020."""
    for territory in sorted(get_global("territory_currencies")):
        used = get_territory_currencies(territory, date(2020, 1, 1), date(2026, 1, 1))
        for language in (*get_official_languages(territory, de_facto=True), "en"):
            for name in (f"{language}_{territory}", language):
                try:
                    yield Locale.parse(name), used
                    break
                except UnknownLocaleError:
                    continue


def names_of(locale: Locale, code: str) -> Iterator[str]:
    """Full names, and the unit without its country where the language's word order is known: "rupees", "рублей"."""
    for name in {locale.currencies.get(code, code), *locale._data["currency_names_plural"].get(code, {}).values()}:
        words = plain(name).lower().split()
        yield " ".join(words)
        if locale.language in {"en", "de", "nl", "ru", "uk", "bg", "cs", "sk", "hu", "sv", "da", "nb", "sr", "hi"}:
            yield words[-1] if code != "USD" or locale.language == "en" else ""
        elif locale.language in {"ar", "fa", "es", "pt", "fr", "pl", "ro", "he", "id"}:
            yield words[0]


def scales_of(locale: Locale) -> Iterator[tuple[str, int]]:
    for forms in locale.compact_decimal_formats.values():
        for patterns in forms.values():
            for size, pattern in patterns.items():
                if found := re.fullmatch(r"(0+)\s?([^0;]+)", plain(pattern.pattern).replace("'", "")):
                    yield found[2].lower(), int(size) // 10 ** (len(found[1]) - 1)


def main() -> None:
    symbols, names, scales = defaultdict(set), defaultdict(set), defaultdict(set)
    for locale, used in home_locales():
        for code in {*used, *WORLD_CURRENCIES}:
            symbols[plain(locale.currency_symbols.get(code, code))].add(code)
            for name in names_of(locale, code):
                names[name].add(code)
        for word, size in scales_of(locale):
            scales[word].add(size)
    for code in list_currencies():
        symbols[code] = {code}
    is_word = re.compile(r"[^\x00-\u024f]{2}|.{3}|[\u3000-\ud7ff]").match  # "m" and "t" differ by language
    data = {
        "source": f"Unicode CLDR {get_cldr_version()}, © Unicode, Inc., Unicode License v3. Made by scripts/cldr.py.",
        "symbols": {symbol: " ".join(sorted(codes)) for symbol, codes in symbols.items()},
        "names": {name: " ".join(sorted(codes)) for name, codes in names.items() if is_word(name)},
        "scales": {
            word: min(sizes)
            for word, sizes in scales.items()
            if is_word(word) and sum(size <= LARGEST_SCALE for size in sizes) == 1
        },
        "digits": {code: digits for code, (digits, *_) in get_global("currency_fractions").items() if digits != 2},
    }
    OUTPUT.write_text(json.dumps(data, ensure_ascii=False, indent=0, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
