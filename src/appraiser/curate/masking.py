"""Learning how a table's text writes amounts of money, so that they are masked and the numbers beside them are not."""

import numpy as np
import polars as pl
from msgspec import Struct, field

from appraiser.tables import cells, currencies, money

#: An amount in text may be a former or a list price, and so lie above every price that was paid.
_HEADROOM = 1.5
_MOST_WORDS = 200
_FEWEST_AMOUNTS = 10
#: Amounts in the prices' currency typically lie within this factor of their row's price.
_NEAR = 4


class Amounts(Struct, frozen=True):
    """Stored as `Plan` describes."""

    #: "13 450€" is one amount if 13 is at most this, and otherwise a number and then 450€.
    most_thousands: int = field(name="most_thousands")
    #: Words after which such a number proved to be no part of the price, as "iphone".
    numbered_words: tuple[str, ...] = field(name="numbered_words", default=())
    #: The currencies that ordinary rows name in their text, commonest first.
    currencies: tuple[str, ...] = field(name="currencies", default=())
    #: The commonest of them, if its amounts are of the prices' size, so that the prices seem to be in it.
    price_currency: str | None = field(name="price_currency", default=None)

    @property
    def pattern(self) -> str:
        return money.in_text(self.most_thousands, self.numbered_words)


def learn_amounts(texts: pl.DataFrame, prices: pl.Series) -> Amounts:
    """`texts` holds String columns, with a row for each price."""
    most_thousands = int(np.clip(_HEADROOM * prices.to_numpy().max() / 1000, 1, 999))
    if not texts.width:
        return Amounts(most_thousands)
    rows = texts.select(text=pl.concat_str(pl.all(), separator="\n", ignore_nulls=True), price=prices)
    rows = rows.filter(pl.col("text").str.contains(money.NAMED))
    spaced = rows.select(pl.col("text").str.extract_groups(money.SPACED).struct.unnest(), "price").drop_nulls("rest")
    joined_words, numbered_words = set(), set()
    for word, thousands, rest, price in spaced.iter_rows():
        # The price is nearer, as a ratio, to the whole figure than to its last three digits.
        if price**2 > (1000 * int(thousands) + int(rest)) * int(rest):
            joined_words.add((word or "").lower())
            most_thousands = max(most_thousands, int(thousands))
        elif word:
            numbered_words.add(word.lower())
    words = tuple(sorted(numbered_words - joined_words)[:_MOST_WORDS])
    return Amounts(
        most_thousands, words, *_currencies(rows["text"].str.extract(money.NAMED, 0), rows["price"], len(texts))
    )


def _currencies(amounts: pl.Series, prices: pl.Series, row_count: int) -> tuple[tuple[str, ...], str | None]:
    """Those of most amounts, where there are enough to tell, or of one row in a hundred; and the prices' own."""
    named = pl.Series("name", map(currencies.named_in, amounts), pl.String)
    counts = named.value_counts().sort("count", "name", descending=True).iter_rows()
    enough = min(max(_FEWEST_AMOUNTS, len(named) / 2), max(row_count / 100, 3))
    usual = tuple(name for name, count in counts if count >= enough and currencies.codes(name))
    if not usual:
        return (), None
    ratios = (cells.numbers(amounts) / prices).filter(named == usual[0]).drop_nulls().to_numpy()
    return usual, usual[0] if len(ratios) and 1 / _NEAR <= np.median(ratios) <= _NEAR else None
