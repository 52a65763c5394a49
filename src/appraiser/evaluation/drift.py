"""Whether true values have moved away from a model's estimates: everywhere, or in some categories alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.evaluation.calibration import Figure, as_effect, median, product_medians
from appraiser.evaluation.products import typical

#: The chance that noise passes for a shift. The categories share as much again.
_RISK = 0.002
#: A shift matters from this share of the typical miss, and for prices from this difference of logs.
_LEAST_SHARE_OF_MISS, _LEAST_PRICE_SHIFT = 0.25, 0.04
#: Any model leans a little in some category, so a category's shift must be this many times as large.
_SEGMENT_FACTOR = 2
#: Smaller categories are not looked at.
_LEAST_SEGMENT_SHARE = 0.05
#: A shift is uneven if it falls by this share of itself from the lowest third of the estimates to the highest.
_UNEVEN = 0.4


@dataclass(frozen=True)
class Segment:
    column: str
    values: list[str]
    #: The shift of all the other rows.
    elsewhere: float


@dataclass(frozen=True)
class Drift:
    #: How far the truth typically lies above the estimates: a share for prices, an amount for other numbers.
    shift: Figure
    #: The rows that have shifted, or None for all.
    segment: Segment | None
    #: Whether rows chosen for their high or low values would look the same. Estimates lean toward the middle.
    may_be_selection: bool
    typical_error: float
    typical_error_without_shift: float

    def to_json(self) -> dict[str, Any]:
        shift = {"shift": self.shift.value, "interval": [self.shift.low, self.shift.high]}
        return vars(self) | shift | {"segment": vars(self.segment) if self.segment else None}


def find_drift(
    task: Task, truth: np.ndarray, estimates: np.ndarray, groups: np.ndarray, categories: pl.DataFrame | None = None
) -> Drift | None:
    """A shift that is both beyond noise and large enough to matter, if there is one."""
    if task.has_classes or not task.is_usable(estimates).all():
        return None
    gaps = _Gaps(task, task.to_scale(truth), task.to_scale(estimates), groups)
    everywhere = np.ones(len(truth), dtype=bool)
    explanations = list(gaps.shifted_segments(categories)) if categories is not None else []
    if gaps.has_shifted(everywhere, gaps.least_shift, _RISK):
        explanations.append((everywhere, None))
    if not explanations:
        return None
    rows, segment = min(explanations, key=lambda found: np.abs(gaps.without_shift(found[0])).mean())
    corrected = task.from_scale(task.to_scale(truth) - gaps.without_shift(rows))
    errors = (typical(task.relative_losses(truth, guesses), groups) for guesses in (estimates, corrected))
    shift = Figure(*(as_effect(task, each) for each in gaps.shift(rows)))
    return Drift(shift, segment, gaps.may_be_selection(rows), *errors)


class _Gaps:
    """Truth minus estimate, on the task's scale. `rows` is always a mask."""

    def __init__(self, task: Task, truth: np.ndarray, estimates: np.ndarray, groups: np.ndarray) -> None:
        self.task, self.gaps, self.estimates, self.groups = task, truth - estimates, estimates, groups
        miss = typical(np.abs(self.gaps - np.median(self.gaps)), groups)
        self.least_shift = max(_LEAST_SHARE_OF_MISS * miss, _LEAST_PRICE_SHIFT * task.is_positive)

    def shift(self, rows: np.ndarray, risk: float = 0.05) -> Figure:
        return median(product_medians(self.gaps[rows], self.groups[rows]), risk)

    def without_shift(self, rows: np.ndarray) -> np.ndarray:
        return self.gaps - rows * self.shift(rows).value

    def has_shifted(self, rows: np.ndarray, least: float, risk: float) -> bool:
        shift = self.shift(rows, risk)
        return abs(shift.value) >= least and (shift.low > least / 4 or shift.high < -least / 4)

    def shifted_segments(self, categories: pl.DataFrame) -> Iterator[tuple[np.ndarray, Segment | None]]:
        """For each column and direction, the values that have shifted, if the other rows have not."""
        large = {column.name: _large_values(column) for column in categories}
        risk = _RISK / max(sum(map(len, large.values())), 1)
        for column, values in large.items():
            least = _SEGMENT_FACTOR * self.least_shift
            shifted = {value: rows for value, rows in values.items() if self.has_shifted(rows, least, risk)}
            for has_risen in (True, False):
                alike = [value for value, rows in shifted.items() if (self.shift(rows).value > 0) == has_risen]
                rows = np.any([shifted[value] for value in alike], axis=0)
                if alike and not rows.all() and self._stands_alone(rows):
                    yield rows, Segment(column, alike, as_effect(self.task, self.shift(~rows).value))

    def _stands_alone(self, rows: np.ndarray) -> bool:
        inside, outside = self.shift(rows, _RISK), self.shift(~rows, _RISK)
        is_apart = inside.low > outside.high or inside.high < outside.low
        return is_apart and abs(outside.value) < abs(inside.value) / 3

    def may_be_selection(self, rows: np.ndarray) -> bool:
        """A market moves at every estimate alike. In rows chosen by price, the gap falls as the estimate rises."""
        gaps, estimates = (product_medians(each[rows], self.groups[rows]) for each in (self.gaps, self.estimates))
        cheap, _, dear = (np.median(third) for third in np.array_split(gaps[np.argsort(estimates, kind="stable")], 3))
        return bool(cheap - dear > _UNEVEN * abs(np.median(gaps)))


def _large_values(column: pl.Series) -> dict[str, np.ndarray]:
    """The rows of each common value, commonest first."""
    counts = column.drop_nulls().rename("value").value_counts().sort("count", "value", descending=[True, False])
    common = counts.filter(pl.col("count") >= _LEAST_SEGMENT_SHARE * len(column))["value"]
    return {value: column.eq_missing(value).to_numpy() for value in common}
