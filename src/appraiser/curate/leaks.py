"""Finding the columns that give the target away.

Strength alone is no evidence: a car's year predicts its price very well, and honestly. A leak is named as another
price, or stands in an arithmetic relation to the target that is tighter than any market would produce.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.arithmetic import FEWEST_ROWS, PROBE_ROWS, ROUNDING, pairs, totals
from appraiser.curate.profile import ColumnProfile
from appraiser.curate.tasks import PRICE, Task
from appraiser.tables import cells, units

_TOTALS = names.vocabulary("total subtotal amount")
_ORDERS = names.vocabulary("order line grand sub invoice basket cart paid due gross net")


def find_leaks(columns: list[ColumnProfile], targets: pl.Series, task: Task, title: str | None) -> dict[str, str]:
    """The reason for each column that leaks. `columns` and `targets` hold the same rows."""
    others = [column for column in columns if column.name != title]
    if task.has_classes:
        listings = next((each.text for each in columns if each.name == title), pl.int_range(len(targets), eager=True))
        reasons = {each.name: _determines(each, targets, listings) or _cut_into(each, targets) for each in others}
        return {name: why for name, why in reasons.items() if why}

    values = targets.to_numpy()
    reasons = {column.name: _quotes(column, values) for column in columns}
    for column in others:
        named = _other_price(column) or _named_total(column, values) if task == PRICE else None
        reasons[column.name] = (
            named
            or _near_copy(column, values, task)
            or _bands(column, values)
            or reasons[column.name]
            or _respells(column, values)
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
    is_flag = column.values is not None and column.values.drop_nulls().is_in([0.0, 1.0]).all()
    if is_flag or words & names.BAND or names.describes_money(column.name) or units.is_known(column.unit):
        return None
    if words & names.PRICE:
        return "another price" if column.has_digits else None
    if column.numbers is None or column.match_rate(r"\p{L}{3} +\p{L}{3}") > 0.5:  # "6 month lease" is no amount
        return None
    return "another amount of money" if words & names.MONEY else "worked out from the price"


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


def _quotes(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Text that states the target as a bare number, which no pattern can tell from other numbers."""
    if column.values is not None:
        return None
    own, others = _shares_stating(column, values, lambda figures, targets: cells.numbers(figures).to_numpy() == targets)
    return f"states the target in {own:.0%} of the rows" if own - others > 0.5 else None


def _respells(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Text that states the target rounded or in another scale, as `9.7k` and `12 lakh` do."""
    if column.is_numeric or column.is_measure or units.is_known(column.unit):
        return None
    own, others = _shares_stating(column, values, _has_leading_digits)
    return f"states the target in short in {own:.0%} of the rows" if own > 0.8 and own - others > 0.5 else None


def _has_leading_digits(figures: pl.Series, targets: np.ndarray) -> np.ndarray:
    """Whether each figure is its target, rounded or cut off, wherever the decimal point stands."""
    digits = figures.str.replace_all("[.,]", "").str.strip_chars("0").str.head(15)
    with np.errstate(all="ignore"):
        shift = digits.str.len_bytes().cast(pl.Float64).to_numpy() - 1 - np.floor(np.log10(np.abs(targets)))
        excess = np.abs(targets) * 10**shift - digits.cast(pl.Float64, strict=False).to_numpy()
    return (excess > -0.501) & (excess < 1)


def _shares_stating(
    column: ColumnProfile, values: np.ndarray, states: Callable[[pl.Series, np.ndarray], np.ndarray]
) -> tuple[float, float]:
    """The share of rows with a figure that `states` their own target, and with one that states another row's."""
    if not column.has_digits or len(np.unique(values)) < FEWEST_ROWS:
        return 0, 0
    rows = np.random.default_rng(0).permutation(len(values))[:PROBE_ROWS]
    figures = ColumnProfile(column.text.gather(rows), column.is_masked).figures
    found = pl.DataFrame({"row": range(len(rows)), "figure": figures}).explode("figure")
    at = found["row"].to_numpy()
    own, others = (len(set(at[states(found["figure"], values[order][at])])) for order in (rows, np.roll(rows, 1)))
    return own / len(rows), others / len(rows)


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
