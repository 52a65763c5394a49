"""The prices of several shops, in one currency."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import polars as pl

from appraiser.curate import target
from appraiser.market.pricing.price_columns import price_columns
from appraiser.market.pricing.sales import is_sale_running
from appraiser.runtime.errors import AppraiserError
from appraiser.tables import cells, currencies
from appraiser.tables.prices import Prices
from appraiser.tables.uncalculated import refuse_uncalculated


def read_prices(table: pl.DataFrame, columns: Sequence[str], decimal: str | None) -> pl.DataFrame:
    """Row for row: the `price` in the first of `columns` that has one, and the `currency` that is named for it."""
    found = pl.DataFrame(schema={"price": pl.Float64, "currency": pl.String}).clear(len(table))
    for name in reversed(columns):
        refuse_uncalculated(table[name])
        spec = target.describe(table, name, "price", is_chosen=True, decimal=decimal)
        prices, in_cells = spec.read(table), _tidy(Prices(table[name]).currencies)
        named = _tidy(spec.currencies(table)) if spec.currency_column else in_cells
        heading = currencies.in_heading(name)
        named = named.fill_null(_name(heading)) if heading else named
        # A cell's own sign holds, unless it is one such as $ that the file says more about.
        is_vague = in_cells.is_in([each for each in in_cells.drop_nulls().unique() if not currencies.iso_code(each)])
        named = in_cells.zip_with(~is_vague.fill_null(True) | named.is_null(), named)
        is_priced = prices.is_not_null() & (name == columns[-1] or _is_in_force(table, columns[-1]))
        found = pl.DataFrame(
            {
                "price": prices.zip_with(is_priced, found["price"]),
                "currency": named.zip_with(is_priced, found["currency"]),
            }
        )
    usual = target.TargetSpec("price", "price", currency_column="currency").with_currency(found.drop_nulls("price"))
    commonest = _commonest(found["currency"]) if usual.currency else None
    return found.with_columns(
        pl.when(pl.col("price").is_not_null()).then(pl.col("currency").fill_null(pl.lit(commonest, pl.String)))
    )


def _is_in_force(table: pl.DataFrame, regular: str) -> pl.Series:
    """Whether the sale price beside `regular` holds today, as it does unless its dates plainly say otherwise."""
    around = price_columns(table, regular)
    return is_sale_running(table, around.sale_starts, around.sale_ends).fill_null(True)


def exchange(files: Mapping[str, pl.Series], rates: Mapping[str, float | str]) -> tuple[str | None, dict[str, float]]:
    """My currency, and what each one that is named is worth in it. `files` has each file's currencies, mine first.

    A rate is in terms of the one currency that has none. That is usually mine, but need not be.
    """
    given = {_name(name): _rate(name, rate) for name, rate in rates.items()}
    counts = {label: cells.counts(named) for label, named in files.items()}
    named, own = sum(counts.values(), Counter[str]()), _commonest(next(iter(files.values())))
    rated = {name: rate for name in named if (rate := _rate_of(name, given, is_mine=name == own))}
    unrated = [name for name, _ in named.most_common() if name not in rated]
    if not all(_are_one(*pair) for pair in combinations(unrated, 2)):
        base = own if own in unrated else unrated[0]
        other = next((name for name in unrated if not _are_one(name, base)), unrated[-1])
        tally = "; ".join(f"{', '.join(found)} in {label}" for label, found in counts.items() if found)
        raise AppraiserError(
            f"The prices are in several currencies: {tally}. "
            f"Give what one {_code(other)} is worth in {_code(base)}, as in --rates {_code(other)}=1.08."
        )
    if given and not rated and not all(list(counts.values())[1:]):
        raise AppraiserError(
            f"--rates has {', '.join(given)}, but no price names that currency. Name it in the price's heading, "
            f"as in 'price ({next(iter(given))})', or in a column 'currency'."
        )
    worth = {name: rated.get(name, 1) / rated.get(own or "", 1) for name in named}
    return own or next(iter(unrated), None), worth


def _rate(name: str, rate: float | str) -> float:
    try:
        value = float(rate)
    except ValueError:
        value = math.nan
    if not (currencies.codes(_name(name)) and 0 < value < math.inf):
        raise AppraiserError(f"--rates takes a currency and its worth in yours, such as EUR=1.08, not {name}={rate}.")
    return value


def _rate_of(name: str, rates: Mapping[str, float], is_mine: bool) -> float | None:
    """A sign such as kr takes the rate of the one currency that it may stand for, unless it is my own."""
    alike = [] if is_mine and name != "$" else [rate for code, rate in rates.items() if _are_one(name, code)]
    return rates.get(name) or (alike[0] if len(alike) == 1 else None)


def _are_one(one: str, other: str) -> bool:
    return currencies.are_alike(_code(one), _code(other))


def _code(name: str) -> str:
    """Beside another shop's CAD, a bare $ is more likely American than not."""
    return "USD" if name == "$" else name


def _name(spelled: str) -> str:
    return currencies.iso_code(spelled) or currencies.iso_code(spelled.upper()) or spelled


def _tidy(named: pl.Series) -> pl.Series:
    spellings = {each: _name(each) for each in named.drop_nulls().unique() if currencies.codes(_name(each))}
    return (
        named.replace_strict(spellings, default=None, return_dtype=pl.String) if spellings else named.clear(len(named))
    )


def _commonest(named: pl.Series) -> str | None:
    return next((name for name, _ in cells.counts(named).most_common(1)), None)
