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


class Resampler:
    """One set of bootstrap resamples that every predictor shares, which makes their comparisons paired."""

    def __init__(self, groups: np.ndarray, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        names, group_of_row = np.unique(groups, return_inverse=True)
        self.blocks = min(len(names), MOST_BLOCKS)
        block_of_row = random.permutation(len(names))[group_of_row] % self.blocks
        self._members = sparse.csr_array((np.ones(len(groups)), (block_of_row, np.arange(len(groups)))))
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
        share, rows, z = values[0], self._rows[0], special.ndtri(0.975)
        reach = z * np.sqrt(max(share * (1 - share), 0) * rows + z**2 / 4)
        low, high = ((share * rows + z**2 / 2 + np.array([-reach, reach])) / (rows + z**2)).clip(0, 1)
        return float(min(resampled[0], low)), float(max(resampled[1], high))

    def verdict(self, loss: np.ndarray, rival_loss: np.ndarray, comparisons: int = 1) -> Verdict:
        """A paired t-test on resampled mean losses, with one chance in twenty of a false call in all `comparisons`."""
        if self.blocks < FEWEST_FOR_A_VERDICT or np.isclose(loss[0], rival_loss[0], rtol=1e-6, atol=0):
            return "tied"
        lead = rival_loss - loss
        standard_error = lead[1:].std() * np.sqrt(self.blocks / (self.blocks - 1))
        if abs(lead[0]) <= special.stdtrit(self.blocks - 1, 1 - 0.025 / comparisons) * standard_error:
            return "tied"
        return "better" if lead[0] > 0 else "worse"
