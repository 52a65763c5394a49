"""Finding the columns that give the target away.

Strength alone is no evidence: a car's year predicts its price very well, and honestly. A leak is named as another
price, or stands in an arithmetic relation to the target that is tighter than any market would produce.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile
from appraiser.curate.tasks import PRICE, Task
from appraiser.tables import cells

_FEWEST_ROWS = 12
_PROBE_ROWS = 200  # enough to see an exact relation, and few enough to try thousands of columns
_PAIR_ANCHORS = 12
_ROUNDING = 0.01


def find_leaks(columns: list[ColumnProfile], targets: pl.Series, task: Task, title: str | None) -> dict[str, str]:
    """The reason for each column that leaks. `columns` and `targets` hold the same rows."""
    others = [column for column in columns if column.name != title]
    if task.has_classes:
        listings = next((each.text for each in columns if each.name == title), pl.int_range(len(targets), eager=True))
        reasons = {each.name: _determines(each, targets, listings) or _numbered_by(each, targets) for each in others}
        return {name: why for name, why in reasons.items() if why}

    values = targets.to_numpy()
    reasons = {column.name: _quotes(column, values) for column in columns}
    for column in others:
        named = _other_price(column) if task == PRICE else None
        reasons[column.name] = (
            named or _near_copy(column, values, task) or _bands(column, values) or reasons[column.name]
        )
    leaks = {name: why for name, why in reasons.items() if why}
    return leaks | dict(_pairs([column for column in others if column.name not in leaks], values))


def _other_price(column: ColumnProfile) -> str | None:
    words = names.words(column.name)
    if words & (names.CHARGE | names.CURRENCY):
        return None
    has_amounts = column.numbers is not None or column.is_money
    if words & names.PRICE and (has_amounts or words & names.BAND or column.has_digits):
        return "another price"
    if column.is_money or (words & names.MONEY and has_amounts):
        return "another amount of money"
    return "worked out from the price" if words & names.FROM_PRICE and has_amounts else None


def _near_copy(column: ColumnProfile, values: np.ndarray, task: Task) -> str | None:
    if column.numbers is None:
        return None
    known = np.isfinite(column.numbers) & (column.numbers != 0)
    x, y = column.numbers[known], values[known]
    if len(x) < _FEWEST_ROWS or np.ptp(y) == 0:
        return None
    same = np.isclose(x, y, rtol=_ROUNDING)
    by_chance = np.isclose(x, np.random.default_rng(0).permutation(y), rtol=_ROUNDING)
    if same.mean() - by_chance.mean() > (0.3 if len(np.unique(y)) >= _FEWEST_ROWS else 0.6) or same.all():
        return f"equals the target in {same.mean():.0%} of its rows"
    if _is_measure(column) or np.ptp(x) == 0:
        return None
    if task == PRICE and x.min() > 0 and _spread(np.log(x / y)) < 0.2 * _spread(np.log(y)):
        return "a near copy of the target: their ratio hardly varies"
    if len(np.unique(y)) >= 2 * _FEWEST_ROWS and abs(np.corrcoef(_ranks(x), _ranks(y))[0, 1]) > 0.999:
        return "a near copy of the target: it puts the rows in the same order"
    return None


def _quotes(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Text that states the target as a bare number, which no pattern can tell from other numbers."""
    if column.values is not None or not column.has_digits or len(np.unique(values)) < _FEWEST_ROWS:
        return None
    rows = np.random.default_rng(0).permutation(len(values))[:_PROBE_ROWS]
    figures = ColumnProfile(column.raw.gather(rows), column.is_masked).figures
    found = pl.DataFrame({"row": range(len(rows)), "figure": figures}).explode("figure")
    at, numbers = found["row"].to_numpy(), cells.numbers(found["figure"]).to_numpy()
    own, others = (len(set(at[numbers == values[order][at]])) / len(rows) for order in (rows, np.roll(rows, 1)))
    return f"states the target in {own:.0%} of the rows" if own - others > 0.5 else None


def _bands(column: ColumnProfile, values: np.ndarray) -> str | None:
    """Bands cut from the target neither overlap nor leave gaps. Honest categories do one or the other."""
    if not 3 <= column.distinct <= len(np.unique(values)) / 10 or _is_measure(column):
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


def _pairs(columns: list[ColumnProfile], values: np.ndarray) -> Iterator[tuple[str, str]]:
    """Columns that yield the target as a product, ratio, sum or difference with a second one."""
    rows = np.random.default_rng(0).permutation(len(values))[:_PROBE_ROWS]
    numeric = [(column, column.numbers[rows]) for column in columns if column.numbers is not None]
    if len(numeric) < 2 or len(rows) < _FEWEST_ROWS:
        return
    table, target = np.stack([numbers for _, numbers in numeric]), values[rows]
    found: set[str] = set()
    with np.errstate(all="ignore"):
        # Steps from row to row cancel any constant factor, such as a change of unit.
        scales = [("product or ratio", np.log(table), np.log(target)), ("sum or difference", table, target)]
        for relation, scaled, scaled_target in scales:
            for first, second in _related(np.diff(scaled), np.diff(scaled_target)):
                derived, partner = sorted((numeric[first][0], numeric[second][0]), key=_looks_derived, reverse=True)
                if not _is_measure(derived) and not found & {derived.name, partner.name}:
                    found.add(derived.name)
                    yield derived.name, f"gives the target as a {relation} with {partner.name!r}"


def _related(steps: np.ndarray, target_steps: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of lines in `steps` whose sizes add up to, or differ by, those of `target_steps`."""
    moves = np.isfinite(target_steps) & (target_steps != 0)
    if moves.sum() < _FEWEST_ROWS - 1:
        return
    steps, target_steps = np.where(np.isfinite(steps), steps, np.nan)[:, moves], target_steps[moves]
    tolerance = 2 * _ROUNDING * np.median(np.abs(target_steps))
    likeness = np.abs(np.nansum(np.sign(steps) * np.sign(target_steps), axis=1))
    for first in np.argsort(-likeness, kind="stable")[:_PAIR_ANCHORS]:
        rests = np.abs(target_steps - steps[first]), np.abs(target_steps + steps[first])
        for rest in rests:
            # Only where the first column leaves something to explain does the second one prove anything.
            informative = (rest > 3 * tolerance) & ~np.isnan(steps)
            hits = (informative & (np.abs(np.abs(steps) - rest) <= tolerance)).sum(axis=1)
            for second in np.flatnonzero(hits >= np.maximum(0.8 * informative.sum(axis=1), _FEWEST_ROWS - 2)):
                if second != first:
                    yield int(first), int(second)


def _determines(column: ColumnProfile, labels: pl.Series, listings: pl.Series) -> str | None:
    """Whether rows that share a value always share a label, counting a repeated listing once."""
    if column.is_prose or _is_measure(column):
        return None
    rows = pl.DataFrame({"value": column.text, "label": labels, "listing": listings}).unique().drop_nulls("value")
    repeated = rows.filter(pl.len().over("value") > 1)
    if len(repeated) < max(2 * _FEWEST_ROWS, len(rows) / 2):
        return None
    tally = repeated.group_by("value", "label").len()
    mistakes = len(repeated) - tally.group_by("value").agg(pl.max("len"))["len"].to_numpy().sum()
    majority_mistakes = len(repeated) - tally.group_by("label").agg(pl.sum("len"))["len"].to_numpy().max()
    return (
        "determines the label" if majority_mistakes >= _FEWEST_ROWS and mistakes <= 0.01 * majority_mistakes else None
    )


def _numbered_by(column: ColumnProfile, labels: pl.Series) -> str | None:
    """Serial numbers that were handed out label by label."""
    if column.values is None or column.distinct < max(len(labels), 2 * _FEWEST_ROWS) or _is_measure(column):
        return None
    runs = labels.gather(column.values.arg_sort()).rle().len()
    is_serial = (column.values == column.values.round()).all()
    return "an id that determines the label" if is_serial and 1 < runs == labels.n_unique() else None


def _is_measure(column: ColumnProfile) -> bool:
    """A property of the thing itself, such as its weight, which a price may follow exactly."""
    words = names.words(column.name)
    return bool(words & names.MEASURE) and not words & names.RATIO and "/" not in column.name


def _looks_derived(column: ColumnProfile) -> tuple[bool, bool, int]:
    """Arithmetic makes many distinct values out of few."""
    return not _is_measure(column), bool(names.words(column.name) & names.RATIO), column.distinct


def _spread(values: np.ndarray) -> float:
    return float(np.ptp(np.quantile(values, [0.1, 0.9])))


def _ranks(values: np.ndarray) -> np.ndarray:
    return pl.Series(values).rank().to_numpy()
