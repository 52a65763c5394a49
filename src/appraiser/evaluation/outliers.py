"""An audit's verdicts, from each row's out-of-fold appraisal. A severity over 1 is a flag."""

import numpy as np
import polars as pl

from appraiser.curate import Dataset

#: A value is flagged if it is this many times as far from its estimate as the end of its 80% range is.
#: About 1% of right prices lie that far out.
_TOLERANCE = 2.75
#: Under a wide range that would let a moved decimal point pass. So a price this many times its estimate, or this
#: fraction of it, is held to the lower tolerance.
_SLIP, _SLIP_TOLERANCE = 7, 2.3
#: A range's width is itself a noisy estimate, so it counts with this power, and the usual width with the rest.
_OWN_REACH = 0.7
#: A variant is flagged if its price is this many times, or this fraction of, that of most of its siblings.
_SIBLING_FACTOR = 5
#: A label is doubted if another is at least this probable.
_CERTAINTY = 0.95


def number_verdicts(dataset: Dataset, appraisal: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's verdict and severity."""
    task, columns = dataset.plan.task, (dataset.targets, *appraisal.select("estimate", "low", "high"))
    values, estimates, low, high = (task.to_scale(column.to_numpy()) for column in columns)
    misses = values - estimates
    # A model with too few products for a range is held to the one that these misses give.
    _, firsts = np.unique(dataset.groups, return_index=True)
    reaches = np.nan_to_num((high - low) / 2, nan=np.quantile(np.abs(misses[firsts]), 0.8, method="weibull"))
    # An unfamiliar row's range is so wide that any slip would pass.
    is_unfamiliar = appraisal["unfamiliar"].to_numpy()
    reaches = np.where(is_unfamiliar, np.minimum(reaches, np.quantile(reaches, 0.9)), reaches)
    reaches = reaches**_OWN_REACH * np.median(reaches[reaches > 0] if reaches.any() else 0) ** (1 - _OWN_REACH)
    limits = np.maximum(_TOLERANCE * reaches, 1e-9)
    if not task.is_positive:
        return _verdicts(misses / limits)
    excess = misses / np.minimum(limits, np.maximum(_SLIP_TOLERANCE * reaches, np.log(_SLIP)))
    among_siblings = _distance_from_siblings(values, misses, dataset.groups) / np.log(_SIBLING_FACTOR)
    return _verdicts(np.where(np.abs(among_siblings) > np.abs(excess), among_siblings, excess))


def label_verdicts(dataset: Dataset, appraisal: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's verdict and severity."""
    severity = ((appraisal["estimate"] != dataset.targets) * appraisal["probability"]).to_numpy() / _CERTAINTY
    return np.where(severity >= 1, "doubtful", "ok"), severity


def _verdicts(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.select([excess > 1, excess < -1], ["overpriced", "underpriced"], "ok"), np.abs(excess)


def _distance_from_siblings(values: np.ndarray, misses: np.ndarray, products: np.ndarray) -> np.ndarray:
    """How far each row lies above, or below, three quarters of its siblings; 0 among them.

    Its miss must stand out as its value does, so that a sample size which is always cheap is no fault. Of two
    variants, the one that is further from its estimate is taken to be wrong.
    """
    size = pl.len().cast(pl.Int64)
    lower = ((size + 3) // 4).clip(upper_bound=size - 1)

    def beyond(column: pl.Expr) -> pl.Expr:
        low, high = (column.sort().get(place).over("product") for place in (lower, size - 1 - lower))
        return (column - high).clip(lower_bound=0) + (column - low).clip(upper_bound=0)

    by_value, by_miss = beyond(pl.col("value")), beyond(pl.col("miss"))
    distance = pl.when(by_value.abs() < by_miss.abs()).then(by_value).otherwise(by_miss)
    is_further = pl.col("miss").abs() >= pl.col("miss").abs().max().over("product")
    rows = pl.DataFrame({"value": values, "miss": misses, "product": products})
    return rows.select(distance * (is_further | (size.over("product") > 2))).to_series().to_numpy()
