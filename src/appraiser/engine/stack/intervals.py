"""Conformal intervals: out-of-fold errors, measured in units of how large each was expected to be."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated

import numpy as np

from appraiser.engine.keys import Key
from appraiser.engine.stack.trees import Trees, cross_fit
from appraiser.runtime.errors import AppraiserError

#: With fewer rows a range is valid on average, but any one model's is mostly luck.
_FEWEST_ROWS = 20
_MOST_ROWS = 30_000
_SETTINGS = {"objective": "gamma", "learning_rate": 0.12, "num_leaves": 6, "max_depth": 4, "min_data_in_leaf": 60}


@dataclass(frozen=True)
class Intervals:
    #: The logarithm of the expected error is this, plus what the trees add.
    typical: Annotated[float, Key("log_error")]
    spread: Annotated[Trees, Key("trees")]
    #: Each out-of-fold error divided by its expected size, in order.
    scores: Annotated[np.ndarray, Key("scores", "float32", ".scores")]

    def spreads(self, inputs: np.ndarray) -> np.ndarray:
        return np.exp(self.typical + self.spread.predict(inputs)[:, 0])

    def multiple(self, level: float) -> float:
        """How many expected errors a range reaches to either side; NaN if the rows are too few to tell."""
        if len(self.scores) < rows_needed(level):
            return np.nan
        return float(self.scores[min(ceil(round((len(self.scores) + 1) * level, 9)), len(self.scores)) - 1])


def rows_needed(level: float) -> int:
    """The fewest training rows that support a range at this level.

    >>> rows_needed(0.8), rows_needed(0.99)
    (20, 99)
    """
    if not 0 < level < 1:
        raise AppraiserError(f"The level must lie between 0 and 1, such as 0.8 for an 80% range, not {level}.")
    return max(_FEWEST_ROWS, ceil(round(level / (1 - level), 6)))


def fit_intervals(inputs: np.ndarray, errors: np.ndarray, groups: np.ndarray, jobs: int | None) -> Intervals:
    chosen = slice(None, None, 1 + len(errors) // _MOST_ROWS)
    sizes = np.abs(errors[chosen])
    softened = sizes + 0.05 * sizes.mean() + 1e-6  # an exact hit must not make a range vanish
    typical = float(np.log(softened.mean()))
    start = np.full((len(sizes), 1), typical)
    spread, out_of_fold = cross_fit(inputs[chosen], softened, start, groups[chosen], 30, _SETTINGS, jobs)
    return Intervals(typical, spread, np.sort(sizes / np.exp(typical + out_of_fold[:, 0])).astype(np.float32))
