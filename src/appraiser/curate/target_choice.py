"""Choosing the column to predict: the price that a buyer pays for one item."""

from itertools import permutations

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.names import PriceRank
from appraiser.curate.target import holds_money
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, currencies, money, shops
from appraiser.tables.prices import Prices

_SAMPLE_ROWS = 20_000
#: How often a price must be filled, beside the fullest one. Rows without a promotion sell at the regular price.
_LEAST_FILL, _LEAST_PROMOTION_FILL = 0.5, 0.9
_COST = names.vocabulary("cost costs purchase buy buying wholesale trade dealer supplier ek")
#: Beside a cost, these name a price without any word for one, as in `Our retail`.
_RESALE = names.vocabulary("retail selling sale list")


def choose_column(table: pl.DataFrame, dropped: set[str]) -> tuple[str, str]:
    """The selling price, else a column named as a label, and why."""
    columns = [name for name in table.columns if name not in dropped]
    sample = table.select(columns).gather_every(len(table) // _SAMPLE_ROWS + 1)
    if price := _shop_price(sample):
        return price, "the selling price"
    best = _best_prices(sample)
    labels = [name for name in columns if names.words(name) and names.words(name) <= names.LABEL]
    if len(best) == 1 and names.price_rank(best[0]) == PriceRank.PAID:
        return best[0], "the selling price"

    # A bare "rate" or "amount" may be the price, or anything else.
    vague = [name for name in columns if best and names.words(name) in ({"rate"}, {"amount"})]
    candidates = best + labels + [name for name in vague if _amounts(sample[name]).count()]
    if len(candidates) == 1:
        return candidates[0], "the likeliest column named as a price" if best else "named as the label"
    candidates = candidates or [name for name in columns if holds_money(cells.text(table[name].head(1000)))]
    if len(candidates) == 1 and not names.words(candidates[0]) & names.CHARGE:
        return candidates[0], "the only column of amounts of money"
    if candidates:
        raise AppraiserError(f"The target could be any of {names.listed(candidates)}. Choose with --target COL.")
    raise AppraiserError(
        f"No column is clearly the price. Choose the target with --target from {names.listed(columns)}."
    )


def _shop_price(table: pl.DataFrame) -> str | None:
    """A shop's own price, or its sale price if nearly everything is on sale."""
    if not (export := shops.recognise(table.columns)) or not (price := export.column(export.shop.price)):
        return None
    sale = export.column(export.shop.sale_price)
    is_on_sale = sale and _amounts(table[sale]).count() > _LEAST_PROMOTION_FILL * _amounts(table[price]).count()
    return sale if is_on_sale else price


def _best_prices(table: pl.DataFrame) -> list[str]:
    """The columns that have the best claim to be the price. Several are a tie."""
    amounts = {name: _amounts(table[name]) for name in table.columns if names.price_rank(name)}
    counts = {name: values.count() for name, values in amounts.items()}
    fullest = max((counts[name] for name in amounts if names.price_rank(name) > PriceRank.OTHER), default=0)
    filled = [name for name in amounts if counts[name] and counts[name] >= _least_fill(name) * fullest]
    beside = _scaled_prices(table, {name: amounts[name] for name in filled})
    claims = {name: _claim(name) for name in [name for name in filled if name not in beside] or amounts}
    best = [name for name, claim in claims.items() if claim == max(claims.values())]
    costs = [name for name in best if names.words(name) & _COST]
    return (_resale_prices(table, amounts[costs[0]]) if costs else []) or best


def _resale_prices(table: pl.DataFrame, costs: pl.Series) -> list[str]:
    """The columns that are named for selling and whose amounts are marked up from `costs`."""
    no_price = _COST | names.CHARGE | names.STATISTIC | names.FROM_PRICE - {"vat"} | {"quantity", "total"}
    named = [
        name
        for name in table.columns
        if names.words(name) & _RESALE and not (names.words(name) & no_price or names.describes_money(name))
    ]
    markups = {name: (_amounts(table[name]) / costs).drop_nulls() for name in named}
    counts = {name: len(each) for name, each in markups.items() if 2 * each.is_between(1, 20).sum() > len(each)}
    return [name for name, count in counts.items() if count >= _LEAST_PROMOTION_FILL * max(counts.values())]


def _least_fill(name: str) -> float:
    may_be_promotion = names.words(name) & names.PROMOTION or _has_strange_words(name)
    return _LEAST_PROMOTION_FILL if may_be_promotion else _LEAST_FILL


def _claim(name: str) -> tuple[int, ...]:
    """Higher is better."""
    rank = names.price_rank(name)
    words = names.words(name) - names.PRICE - names.FILLER
    if rank != PriceRank.PAID:
        return rank, "retail" in words
    is_taxed = ("gross" in words) - ("net" in words)
    return rank, not _has_strange_words(name), bool(words & names.SELLING), not words, is_taxed


def _has_strange_words(name: str) -> bool:
    """A word that is not understood, as in `member_price`, may well name some other price."""
    rest = names.words(name) - names.PRICE - names.FILLER - names.SELLING - names.NEUTRAL
    return not all(word.isdigit() or currencies.codes(word) for word in rest)


def _scaled_prices(table: pl.DataFrame, amounts: dict[str, pl.Series]) -> set[str]:
    """Prices that are the item's price times a quantity, or divided by its weight or area."""
    factors = {name: _amounts(table[name]) for name in table.columns if len(amounts) > 1 and names.is_measure(name)}
    scaled = set()
    for whole, part in permutations(list(amounts)[:8], 2):
        for name, factor in factors.items():
            if _is_proportional(amounts[whole] / amounts[part], factor):
                scaled.add(whole if "quantity" in names.words(name) else part)
    return scaled


def _is_proportional(one: pl.Series, other: pl.Series) -> bool:
    ratios = (one / other).drop_nulls().to_numpy()
    if len(ratios) < 5:
        return False
    holds = pl.Series(np.isclose(one / other, np.median(ratios), rtol=0.02))
    return holds.sum() >= 0.95 * len(ratios) and other.filter(holds).n_unique() > 2


def _amounts(column: pl.Series) -> pl.Series:
    """The positive numbers, and null elsewhere."""
    if column.dtype == pl.Boolean:
        return pl.Series(dtype=pl.Float64).clear(len(column))
    values = Prices(column).amounts(money.decimal_mark(column.drop_nulls().head(1000)).mark)
    return values.set(~(values > 0).fill_null(False), None)
