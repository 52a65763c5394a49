"""Finding the columns from which arithmetic with others gives the target back."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from appraiser.curate import names
from appraiser.curate.profile import ColumnProfile

FEWEST_ROWS = 12
PROBE_ROWS = 200  # enough to see an exact relation, and few enough to try thousands of columns
ROUNDING = 0.01
_PAIR_ANCHORS = 12
_TOTAL_ANCHORS, _TOTAL_PARTS = 4, 10


def pairs(columns: list[ColumnProfile], values: np.ndarray) -> Iterator[tuple[str, str]]:
    """Columns that yield the target as a product, ratio, sum or difference with a second one."""
    rows = np.random.default_rng(0).permutation(len(values))[:PROBE_ROWS]
    numeric = [(column, column.numbers[rows]) for column in columns if column.numbers is not None]
    if len(numeric) < 2 or len(rows) < FEWEST_ROWS:
        return
    table, target = np.stack([numbers for _, numbers in numeric]), values[rows]
    found: set[str] = set()
    with np.errstate(all="ignore"):
        # Steps from row to row cancel any constant factor, such as a change of unit.
        scales = [("product or ratio", np.log(table), np.log(target)), ("sum or difference", table, target)]
        for relation, scaled, scaled_target in scales:
            for first, second in _related(np.diff(scaled), np.diff(scaled_target)):
                derived, partner = sorted((numeric[first][0], numeric[second][0]), key=_looks_derived, reverse=True)
                if not derived.is_measure and not found & {derived.name, partner.name}:
                    found.add(derived.name)
                    yield derived.name, f"gives the target as a {relation} with {partner.name!r}"


def _related(steps: np.ndarray, target_steps: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of lines in `steps` whose sizes add up to, or differ by, those of `target_steps`."""
    moves = np.isfinite(target_steps) & (target_steps != 0)
    if moves.sum() < FEWEST_ROWS - 1:
        return
    steps, target_steps = np.where(np.isfinite(steps), steps, np.nan)[:, moves], target_steps[moves]
    tolerance = 2 * ROUNDING * np.median(np.abs(target_steps))
    likeness = np.abs(np.nansum(np.sign(steps) * np.sign(target_steps), axis=1))
    for first in np.argsort(-likeness, kind="stable")[:_PAIR_ANCHORS]:
        rests = np.abs(target_steps - steps[first]), np.abs(target_steps + steps[first])
        for rest in rests:
            # Only where the first column leaves something to explain does the second one prove anything.
            informative = (rest > 3 * tolerance) & ~np.isnan(steps)
            hits = (informative & (np.abs(np.abs(steps) - rest) <= tolerance)).sum(axis=1)
            for second in np.flatnonzero(hits >= np.maximum(0.8 * informative.sum(axis=1), FEWEST_ROWS - 2)):
                if second != first:
                    yield int(first), int(second)


def totals(columns: list[ColumnProfile], prices: np.ndarray) -> Iterator[tuple[str, str]]:
    """Columns made of the price and two others, such as price times quantity plus shipping."""
    rows = np.random.default_rng(0).permutation(len(prices))[:PROBE_ROWS]
    if len(rows) < 2 * FEWEST_ROWS:
        return
    price = prices[rows]
    # An empty charge or discount is none.
    numeric = {
        column.name: np.nan_to_num(column.numbers[rows], posinf=0, neginf=0)
        for column in columns
        if column.numbers is not None
    }
    measures = {column.name for column in columns if column.is_measure}
    large = [name for name in numeric if name not in measures and 2 * np.median(numeric[name]) > np.median(price)]
    rising = [name for name in large if _agreement(numeric[name], price) > 0]
    for total in sorted(rising, key=lambda name: -_agreement(numeric[name], price))[:_TOTAL_ANCHORS]:
        amounts = numeric.pop(total)
        parts = sorted(numeric, key=lambda name: -abs(_agreement(numeric[name], amounts / price)))[:_TOTAL_PARTS]
        for one, other in combinations(parts, 2):
            if _is_total(amounts, price, numeric[one], numeric[other]):
                yield total, f"a total of the target with {one!r} and {other!r}"
                break
        else:
            numeric[total] = amounts


def _is_total(total: np.ndarray, price: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    """Whether sums and products of all three give `total` to within rounding, and those without the price do not."""
    without = np.column_stack([np.ones(len(total)), one, other, one * other])
    unexplained = _misfit(without, total)
    needs_price = unexplained > ROUNDING * np.median(total)
    return bool(needs_price) and _misfit(np.hstack([without, without * price[:, None]]), total) < ROUNDING * unexplained


def _misfit(terms: np.ndarray, values: np.ndarray) -> float:
    if not np.isfinite(terms).all():
        return np.inf
    terms = terms / np.maximum(np.abs(terms).max(axis=0), 1e-12)
    return float(np.median(np.abs(values - terms @ np.linalg.lstsq(terms, values)[0])))


def _agreement(one: np.ndarray, other: np.ndarray) -> float:
    """From -1 to 1: how often two columns step the same way from row to row."""
    return float(np.mean(np.sign(np.diff(one)) * np.sign(np.diff(other))))


def _looks_derived(column: ColumnProfile) -> tuple[bool, bool, int]:
    """Arithmetic makes many distinct values out of few."""
    return not column.is_measure, bool(names.words(column.name) & names.RATIO), column.distinct
