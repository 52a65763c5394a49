"""How much of a score is luck. Duplicates are not independent evidence, so each group counts as one draw."""

from typing import Literal

import numpy as np
from scipy import sparse, special

Verdict = Literal["better", "tied", "worse"]

RESAMPLES = 1000
# Groups are shuffled into at most this many blocks. Blocks of independent groups are independent too, so the intervals
# are the same, and their cost stops growing with the table.
MOST_BLOCKS = 2000
# Five wins out of five happen by chance more than once in twenty tries, counting both sides.
FEWEST_FOR_A_VERDICT = 6
# Losses that differ by a smaller share than this differ by rounding.
_EQUAL = 1e-6


class Resampler:
    """One set of bootstrap resamples that every predictor shares, which makes their comparisons paired."""

    def __init__(self, groups: np.ndarray, seed: int = 0, weights: np.ndarray | None = None) -> None:
        random = np.random.default_rng(seed)
        names, group_of_row = np.unique(groups, return_inverse=True)
        self.blocks = min(len(names), MOST_BLOCKS)
        block_of_row = random.permutation(len(names))[group_of_row] % self.blocks
        self._group_count = len(names)
        weights = np.ones(len(groups)) if weights is None else weights
        self._members = sparse.csr_array((weights, (block_of_row, np.arange(len(groups)))))
        draws = random.multinomial(self.blocks, np.full(self.blocks, 1 / self.blocks), RESAMPLES)
        self._counts = np.vstack([np.ones(self.blocks), draws])
        self._rows = self._counts @ self._members.sum(axis=1)

    def means(self, terms: np.ndarray | sparse.csr_array) -> np.ndarray:
        """Each column's mean: over the rows as they are in row 0, and over a resample in each other row."""
        return self._counts @ (self._members @ terms) / self._rows[:, None]

    def interval(self, values: np.ndarray) -> tuple[float, float] | None:
        """The middle 95% of a score's resampled values."""
        resampled = values[1:][np.isfinite(values[1:])]
        if self.blocks < 2 or not len(resampled):
            return None
        low, high = np.quantile(resampled, [0.025, 0.975])
        return float(min(low, values[0])), float(max(high, values[0]))

    def share_interval(self, values: np.ndarray) -> tuple[float, float] | None:
        """`interval` for a share of the rows, but no narrower than Wilson's: six right out of six is not certainty."""
        if (resampled := self.interval(values)) is None:
            return None
        share, rows, z = values[0], self._group_count, special.ndtri(0.975)
        reach = z * np.sqrt(max(share * (1 - share), 0) * rows + z**2 / 4)
        low, high = ((share * rows + z**2 / 2 + np.array([-reach, reach])) / (rows + z**2)).clip(0, 1)
        return float(min(resampled[0], low)), float(max(resampled[1], high))

    def verdict(self, loss: np.ndarray, rival_loss: np.ndarray) -> Verdict:
        """A paired t-test on resampled mean losses, with one chance in twenty of a false call."""
        if self.blocks < FEWEST_FOR_A_VERDICT or np.isclose(loss[0], rival_loss[0], rtol=_EQUAL, atol=0):
            return "tied"
        lead = rival_loss - loss
        return judge(lead[0], self._reach(lead, 1))

    def gain_reach(self, losses: np.ndarray, constant_losses: np.ndarray, comparisons: int) -> float:
        """How far the gain's interval reaches to either side, for all of `comparisons` intervals to hold at 95%."""
        loss, constant_loss = self.means(np.column_stack([losses, constant_losses])).T
        if self.blocks < FEWEST_FOR_A_VERDICT or not constant_loss[0]:
            return np.inf
        reach = self._reach(loss[constant_loss > 0] / constant_loss[constant_loss > 0], comparisons)
        # A lead that rests on a few groups can have the same ratio in every resample, and still be luck.
        if np.count_nonzero(self._members @ (constant_losses - losses) > 0) < FEWEST_FOR_A_VERDICT:
            reach = max(reach, self._reach(constant_loss - loss, comparisons) / constant_loss[0])
        return max(reach, _EQUAL)

    def _reach(self, values: np.ndarray, comparisons: int) -> float:
        standard_error = values[1:].std() * np.sqrt(self.blocks / (self.blocks - 1))
        return float(special.stdtrit(self.blocks - 1, 1 - 0.025 / comparisons) * standard_error)


def judge(lead: float, reach: float) -> Verdict:
    """A lead counts if its interval leaves out zero."""
    return "tied" if abs(lead) <= reach else "better" if lead > 0 else "worse"
