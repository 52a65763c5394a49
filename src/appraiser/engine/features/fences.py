"""How far beyond its training values a quantity may lie before an estimate is a guess."""

from typing import Annotated, NamedTuple, Self

import numpy as np
import polars as pl

from appraiser.engine.keys import Key

#: This share of the values at either end, and at least one, may be mistakes, and sets no fence.
_WILD_SHARE = 0.001
#: With this many values the margins are doubled, since few values understate a range.
_FEW_VALUES = 25
_RATIO_POWER = 2.5
_FEWEST_VALUES = 5


class Fences(NamedTuple):
    #: The quantities that matter enough to have fences.
    quantities: Annotated[np.ndarray, Key("quantities", "int64", ".fenced", indexes="quantities")]
    #: For each: the lower fence, the least and the greatest training value within the fences, and the upper fence.
    limits: Annotated[np.ndarray, Key("limits", "float64", ".fenced 4")]

    @classmethod
    def fit(cls, values: np.ndarray, matters: np.ndarray, products: np.ndarray) -> Self:
        """From values as [row, quantity]. A value counts once for a product, however many variants it has."""
        limits = {}
        for quantity in np.flatnonzero(matters):
            pairs = pl.DataFrame({"value": values[:, quantity], "product": products}).drop_nans().unique()
            ordered = pairs["value"].sort().to_numpy().clip(-1e300, 1e300)
            if len(ordered) >= _FEWEST_VALUES and ordered[0] < ordered[-1]:
                low, high = -_upper_fence(-ordered[::-1]), _upper_fence(ordered)
                within = ordered[(low <= ordered) & (ordered <= high)]
                limits[quantity] = low, within[0], within[-1], high
        return cls(np.array([*limits], np.int64), np.array([*limits.values()]).reshape(-1, 4))

    def first_crossed(self, values: np.ndarray) -> np.ndarray:
        """For each row, the place in `quantities` of the first that lies outside its fences, or -1."""
        fenced = values[:, self.quantities]
        is_outside = (fenced < self.limits[:, 0]) | (fenced > self.limits[:, 3])
        return np.column_stack([~is_outside.any(axis=1), is_outside]).argmax(axis=1) - 1


def _upper_fence(ordered: np.ndarray) -> float:
    """Past the top by the width of the top quarter, so that a heavy tail gets a distant fence."""
    wild = int(np.ceil(_WILD_SHARE * len(ordered)))
    tame = ordered[wild:-wild]
    low, upper_quartile, high = np.quantile(tame, [0.05, 0.75, 0.95])
    steps = np.diff(np.unique(tame if tame[0] < tame[-1] else ordered))
    # Values that crowd at the top, or are few and whole, have a top quarter of no width.
    margin = max(tame[-1] - upper_quartile, (high - low) / 4, 2 * np.median(steps))
    top, median, scarcity = float(tame[-1]), float(np.median(tame)), _FEW_VALUES / len(ordered)
    # Few values may not show that a positive quantity, such as a weight, spans orders of magnitude.
    as_ratio = top * min(top / median, 1e3) ** (_RATIO_POWER * scarcity) if median > 0 else top
    return min(max(top + float(margin) * (1 + scarcity), as_ratio), 1e308)
