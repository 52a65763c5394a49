"""The prices that a shop would write: those that end in .99, whole hundreds and so on. Amounts are in `TICKS`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from math import log10
from typing import NamedTuple, Self

import numpy as np

#: To a unit of currency, so that every comparison is exact.
TICKS = 10_000
_CENT, _HUNDRED = TICKS // 100, TICKS * 100
#: Cents that are meant wherever they stand.
_CONVENTIONAL = {cents * _CENT for cents in (0, 49, 50, 90, 95, 98, 99)}
#: A habit is a few endings that each have the first share of the prices, and together the second.
_MOST_ENDINGS, _ENDING_SHARE, _HABIT_SHARE = 4, 0.08, 0.8
#: Whole prices never leave a habit that this share of them follows.
_RULE_SHARE = 0.97
#: Fewer different prices than this end in the same tens or hundreds by chance.
_FEWEST_PRICES = 4
#: A few prices such as 100, 200 and 500 are just round. It takes this many, or one such as 1,200, to show a habit.
_FEWEST_ROUND_PRICES = 10
_SAMPLE = 20


class Grid(NamedTuple):
    """The amounts that leave one of `endings` when divided by `step`."""

    step: int
    endings: frozenset[int] = frozenset({0})

    @classmethod
    def parse(cls, text: str) -> Self:
        """An ending such as .99 or 9, a multiple such as 0.05 or 100, or `none` for any cent.

        >>> Grid.parse("9.95").at_most(123 * TICKS) / TICKS, Grid.parse("5").at_most(123 * TICKS) / TICKS
        (119.95, 120.0)
        """
        text = text.strip().lower().replace(",", ".")
        if text == "none":
            return cls(_CENT)
        if not re.fullmatch(r"[0-9]{0,9}\.[0-9]{1,4}|[0-9]{1,9}", text):
            raise ValueError("an ending such as .99, a multiple such as 5, or none")
        amount = round(float(text) * TICKS)
        is_ending = text.startswith(".") and amount > 10 * _CENT
        if str(amount).rstrip("0") in ("1", "2", "5", "25") and not is_ending:
            return cls(amount)
        return cls(max(10 ** len(str(amount)), TICKS), frozenset({amount}))

    def at_most(self, amount: int) -> int:
        return max(amount - (amount - ending) % self.step for ending in self.endings)

    def at_least(self, amount: int) -> int:
        return min(amount + (ending - amount) % self.step for ending in self.endings)


class Habits:
    """How a shop ends its prices. That depends on their size: 4.99, but 1,200."""

    def __init__(self, prices: Iterable[int]) -> None:
        self._prices = np.array([price for price in prices if price > 0], np.int64)
        self._around = cache(lambda half_decade: list(self._find(half_decade)))

    def grids(self, price: int, is_own: bool = True) -> list[Grid]:
        """For a price's successor, best first: with its own cents, and then with any that the shop uses."""
        habits, cents = self._around(int(2 * log10(max(price, 1)))), price % TICKS
        whole = [(grid, share) for grid, share in habits if grid.step >= TICKS]
        usual = whole[-1][0] if whole else habits[0][0]
        if not is_own:
            return [habits[0][0], usual]
        if price < TICKS or not (cents in _CONVENTIONAL or (whole and cents in usual.endings)):
            return [usual]
        is_in_hundreds = price > 10 * _HUNDRED and not price % _HUNDRED
        # A file with too few prices to show a habit still has this one's.
        grids = [Grid(_HUNDRED)] if is_in_hundreds and habits[0][0].step < _HUNDRED else []
        for grid, share in whole:
            endings = {ending for ending in grid.endings if ending % TICKS == cents} | {price % grid.step}
            grids.append(Grid(grid.step, frozenset(endings)))
            if not cents and share >= _RULE_SHARE and grid.step > TICKS:
                return grids
        return [*grids, Grid(TICKS, frozenset({cents})), usual]

    def _find(self, half_decade: int) -> Iterator[tuple[Grid, float]]:
        """Each step's habit and its share, from the longest step to the smallest coin in use."""
        distances = np.abs(2 * np.log10(self._prices) - half_decade - 0.5)
        sample = self._prices[np.argsort(distances, kind="stable")[: max(_SAMPLE, np.sum(distances <= 0.5))]]
        for step in (10**power for power in range(half_decade // 2, 3, -1)):
            prices = sample[sample >= step]
            commonest = Counter((prices % step).tolist()).most_common(_MOST_ENDINGS)
            endings = [ending for ending, count in commonest if count >= max(_ENDING_SHARE * len(prices), 2)]
            followers = prices[np.isin(prices % step, endings)]
            is_evident = endings and (step == TICKS or _is_beyond_chance(followers, step, len(endings)))
            if is_evident and (share := len(followers) / len(prices)) >= _HABIT_SHARE:
                yield Grid(step, frozenset(endings)), share
        coins = (TICKS, 10 * _CENT, 5 * _CENT, _CENT, 10, 1)
        yield Grid(next(coin for coin in coins if not np.any(sample % coin))), 1


def _is_beyond_chance(prices: np.ndarray, step: int, endings: int) -> bool:
    is_varied = len(np.unique(prices)) >= _FEWEST_PRICES * endings
    return is_varied and bool(len(prices) >= _FEWEST_ROUND_PRICES or prices.max() > 10 * step)
