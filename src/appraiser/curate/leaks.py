"""Finding the columns that give the target away.

Strength alone is no evidence: a car's year predicts its price very well, and honestly. A leak is named as another
price, or stands in an arithmetic relation to the target that is tighter than any market would produce.
"""

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.arithmetic import FEWEST_ROWS, ROUNDING, pairs, totals
from appraiser.curate.profile import ColumnProfile
from appraiser.curate.quoting import quotes, respells
from appraiser.curate.tasks import PRICE, Task
from appraiser.tables import units

_TOTALS = names.vocabulary("total subtotal amount")
_COSTS = names.NEUTRAL | names.FILLER | names.NOT_SELLING
_PERIODS = names.vocabulary("day night week month year")
_ORDERS = names.vocabulary("order line grand sub invoice basket cart paid due gross net")


def find_leaks(columns: list[ColumnProfile], targets: pl.Series, task: Task, title: str | None) -> dict[str, str]:
    """The reason for each column that leaks. `columns` and `targets` hold the same rows."""
    others = [column for column in columns if column.name != title]
    if task.has_classes:
        listings = next((each.text for each in columns if each.name == title), pl.int_range(len(targets), eager=True))
        reasons = {each.name: _determines(each, targets, listings) or _cut_into(each, targets) for each in others}
        return {name: why for name, why in reasons.items() if why}

    values = targets.to_numpy()
    reasons = {column.name: quotes(column, values) for column in columns}
    for column in others:
        named = _other_price(column) or _named_total(column, values) if task == PRICE else None
        reasons[column.name] = (
            named
            or _near_copy(column, values, task)
            or _bands(column, values)
            or reasons[column.name]
            or respells(column, values)
        )
    leaks = {name: why for name, why in reasons.items() if why}
    leaks |= pairs([column for column in others if column.name not in leaks], values)
    # A discount or a tax is part of a total. With any other leak as a part, an honest column would pass for one.
    parts = [each for each in others if each.name not in leaks or names.words(each.name) & {"discount", "vat"}]
    return dict(totals(parts, values)) | leaks if task == PRICE else leaks


def _other_price(column: ColumnProfile) -> str | None:
    words = names.words(column.name)
    if words & (names.CHARGE | names.CURRENCY):
        return None
    if column.is_money:
        return "another price" if words & names.PRICE else "another amount of money"
    if not words & (names.PRICE | names.MONEY | names.FROM_PRICE):
        return None
    if words & names.PRICE and words & names.BAND:
        return "another price"
    if words & names.BAND or names.describes_money(column.name) or not _may_hold_amounts(column):
        return None
    if words & names.PRICE:
        return "another price"
    return "another amount of money" if words & names.MONEY else "worked out from the price"


def _may_hold_amounts(column: ColumnProfile) -> bool:
    """Not so a flag, a `fare_zone` from 1 to 6, "12 months" or "6 month lease"."""
    words = names.words(column.name)
    if column.values is None:
        is_worded = column.numbers is None or column.match_rate(r"\p{L}{3} +\p{L}{3}") > 0.5
        return column.has_digits and (bool(words & names.PRICE) or not is_worded)
    values = column.values.drop_nulls()
    may_be_coded = not words & (names.PRICE | names.STATISTIC) and words - names.MONEY - names.FROM_PRICE - _COSTS
    is_code = values.is_in([float(code) for code in range(13 if may_be_coded else 2)]).all() and column.distinct > 1
    return not (is_code or column.unit.lower().removesuffix("s") in _PERIODS or units.is_known(column.unit))


def _named_total(column: ColumnProfile, prices: np.ndarray) -> str | None:
    """An order's total, however many charges went into it."""
    words = names.words(column.name)
    if column.numbers is None or not words & _TOTALS or words - _TOTALS - _ORDERS:
        return None
    known = np.isfinite(column.numbers)
    x, y = column.numbers[known], prices[known]
    follows = len(x) >= FEWEST_ROWS and _rank_correlation(x, y) > 0.5 and 2 * np.median(x) > np.median(y)
    return "a total that includes the price" if follows else None


def _near_copy(column: ColumnProfile, values: np.ndarray, task: Task) -> str | None:
    if column.numbers is None:
        return None
    known = np.isfinite(column.numbers) & (column.numbers != 0)
    x, y = column.numbers[known], values[known]
    if len(x) < FEWEST_ROWS or np.ptp(y) == 0:
        return None
    same = np.isclose(x, y, rtol=ROUNDING)
    by_chance = np.isclose(x, np.random.default_rng(0).permutation(y), rtol=ROUNDING)
    if same.mean() - by_chance.mean() > (0.3 if len(np.unique(y)) >= FEWEST_ROWS else 0.6) or same.all():
        return f"equals the target in {same.mean():.0%} of its rows"
    if column.is_measure or np.ptp(x) == 0:
        return None
    if task == PRICE and x.min() > 0 and _is_steady(x / y, y):
        return "a near copy of the target: their ratio hardly varies"
    if len(np.unique(y)) >= 2 * FEWEST_ROWS and abs(_rank_correlation(x, y)) > 0.999:
        return "a near copy of the target: it puts the rows in the same order"
    return None


def _is_steady(ratios: np.ndarray, prices: np.ndarray) -> bool:
    """Another price for the same thing is about as large. At any other scale only a conversion is this exact.

    A plot's size is in proportion to its price too, but loosely.
    """
    is_as_large = 0.2 < np.median(ratios) < 5
    return _spread(np.log(ratios)) < min(0.2 * _spread(np.log(prices)), np.inf if is_as_large else 0.08)


def _bands(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Bands cut from the target neither overlap nor leave gaps. Honest categories do one or the other."""
    if not 3 <= column.distinct <= len(np.unique(values)) / 10 or column.is_measure:
        return None
    ranges = (
        pl.DataFrame({"band": column.text, "value": np.log(values) if values.min() > 0 else values})
        .drop_nulls()
        .group_by("band")
        .agg(low=pl.min("value"), high=pl.max("value"))
        .sort("low")
    )
    low, high = ranges["low"].to_numpy(), ranges["high"].to_numpy()
    gaps = low[1:] - high[:-1]
    return "cuts the target into bands" if gaps.min() >= 0 and gaps.sum() < 0.1 * (high[-1] - low[0]) else None


def _determines(column: ColumnProfile, labels: pl.Series, listings: pl.Series) -> str | None:
    """Whether rows that share a value always share a label, counting a repeated listing once."""
    if column.is_prose or column.is_measure:
        return None
    rows = pl.DataFrame({"value": column.text, "label": labels, "listing": listings}).unique().drop_nulls("value")
    repeated = rows.filter(pl.len().over("value") > 1)
    if len(repeated) < max(2 * FEWEST_ROWS, len(rows) / 2):
        return None
    tally = repeated.group_by("value", "label").len()
    mistakes = len(repeated) - tally.group_by("value").agg(pl.max("len"))["len"].to_numpy().sum()
    majority_mistakes = len(repeated) - tally.group_by("label").agg(pl.sum("len"))["len"].to_numpy().max()
    return "determines the label" if majority_mistakes >= FEWEST_ROWS and mistakes <= 0.01 * majority_mistakes else None


def _cut_into(column: ColumnProfile, labels: pl.Series) -> str | None:
    """A score that is cut into the labels at fixed marks, or serial numbers that were handed out label by label."""
    if column.values is None or column.distinct < FEWEST_ROWS or column.is_measure:
        return None
    rows = pl.DataFrame({"value": column.values, "label": labels}).drop_nulls()
    minority = len(rows) - rows["label"].unique_counts().to_numpy().max(initial=0)
    if minority < FEWEST_ROWS or len(rows) < max(2 * FEWEST_ROWS, 3 * rows["label"].n_unique()):
        return None
    commonest = rows.group_by("value").agg(usual=pl.col("label").mode().min(), rows=pl.col("label")).sort("value")
    # A rounded score that lies on a mark may have either label.
    on_marks = (commonest.explode("rows").select(pl.col("usual") != pl.col("rows")).to_series()).sum()
    stray_runs = commonest["usual"].rle().len() - rows["label"].n_unique()
    is_cut = 0 <= stray_runs <= 0.02 * minority and on_marks <= 0.1 * minority
    return "sets the label: each label is one range of it" if is_cut else None


def _spread(values: np.ndarray) -> float:
    return float(np.ptp(np.quantile(values, [0.1, 0.9])))


def _rank_correlation(x: np.ndarray, y: np.ndarray) -> float:
    return pl.select(pl.corr(pl.Series(x), pl.Series(y), method="spearman")).item()
