"""Telling a new variant of a training product from a new product. Its error is often a tenth as large."""

from typing import Annotated, NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.engine.features.blocks import hash_cells
from appraiser.engine.features.cells import Cells
from appraiser.engine.keys import Key
from appraiser.engine.stack.folds import HeldOutRows, once_each
from appraiser.engine.stack.stacker import BaseOutputs

#: A new product that is taken for a variant gets far too narrow a range. The opposite mistake is only cautious.
_FALSE_VARIANT_COST = 2
#: More than any similarity.
_TITLE_BONUS = 10.0


class VariantRule(NamedTuple):
    """A variant's similarity to the nearest training row, plus a bonus if its title is known, reaches a threshold."""

    title_bonus: Annotated[float, Key("title_bonus")]
    threshold: Annotated[float, Key("threshold")]

    @classmethod
    def fit(cls, base: BaseOutputs, rows: HeldOutRows) -> Self | None:
        """The rule that best tells the rows whose siblings were in the fit from the others, if any rule does.

        In a shop's export a title names one product. Among used cars, many share one.
        """
        costs = once_each(2 * rows.products + rows.has_siblings) * np.where(rows.has_siblings, 1, -_FALSE_VARIANT_COST)
        best, least_cost = None, costs.sum()
        for bonus in (_TITLE_BONUS, 0.0):
            scores = base.nearest + bonus * base.has_known_title
            ordered, below = np.sort(scores), np.append(0, costs[np.argsort(scores)].cumsum())
            if below.min() < least_cost - 1e-6:
                cut = below.argmin()
                best, least_cost = cls(bonus, float(ordered[max(cut - 1, 0) : cut + 1].mean())), below.min()
        return best

    def holds(self, base: BaseOutputs, is_new: bool) -> np.ndarray:
        # A training row's own words count in its length, and a new row's unknown ones do not.
        nearest = base.nearest * (np.sqrt(np.fmin(base.encoded.known, 1)) if is_new else 1)
        return nearest + self.title_bonus * base.has_known_title >= self.threshold


def title_hashes(cells: Cells) -> np.ndarray:
    """0 for a row without a title."""
    if not cells.starts.shape[1]:
        return np.zeros(cells.height, np.uint64)
    return hash_cells(cells, 0) * (cells.ends[:, 0] > cells.starts[:, 0])


def is_known(titles: np.ndarray, known_titles: np.ndarray) -> np.ndarray:
    """`known_titles` are in order."""
    return (known_titles.take(known_titles.searchsorted(titles), mode="clip") == titles) & (titles != 0)


def is_shared_across(titles: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether another group has each row's title."""
    spread = pl.DataFrame({"title": titles, "group": groups}).select(pl.col("group").n_unique().over("title"))
    return (spread.to_series().to_numpy() > 1) & (titles != 0)
