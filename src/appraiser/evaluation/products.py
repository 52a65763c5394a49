"""Scores in which a product counts once, however many rows it has."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from appraiser.curate import Dataset
from appraiser.evaluation.metrics import ROUNDING

#: The level of the ranges that are tested.
LEVEL = 0.8
#: Coverage outside these bounds is a miss, if it is also beyond noise. Ranges that are too wide do less harm.
_FAIR_COVERAGE = (0.76, 0.9)
#: With this many products' worth of evidence, no few of them decide a mean over the rows.
_MANY_PRODUCTS = 300


class ProductScores(NamedTuple):
    rows: int
    products: int
    #: The median miss, as a share of a price or an amount of another number. For labels, the share that are wrong.
    typical_error: float
    #: The share of real values inside their range, or None without ranges.
    coverage: float | None
    #: Whether the coverage is off its level by more than noise.
    misses_level: bool


def product_weights(groups: np.ndarray) -> np.ndarray:
    """Row weights that add up to 1 for each product."""
    _, product, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[product]


def is_lopsided(groups: np.ndarray) -> bool:
    """Whether a few products with many rows would decide a mean over the rows, by Kish's effective sample size.

    >>> is_lopsided(np.repeat(range(20), 150)), is_lopsided(np.repeat(range(20), [150] + [1] * 19))
    (False, True)
    """
    sizes = np.unique(groups, return_counts=True)[1]
    return bool(len(groups) ** 2 / (sizes**2).sum() < min(0.6 * len(sizes), _MANY_PRODUCTS))


def best_constant(dataset: Dataset, by_product: bool) -> object:
    """The median or the commonest label: of the rows, or of each product's own."""
    constant = dataset.plan.task.constant
    if not by_product:
        return constant(dataset.targets)
    rows = pl.DataFrame({"group": dataset.groups, "target": dataset.targets})
    return constant(map(constant, rows.group_by("group", maintain_order=True).agg("target")["target"]))


def typical(misses: np.ndarray, groups: np.ndarray) -> float:
    """The median over the products of each one's median."""
    products = pl.DataFrame({"miss": misses, "group": groups}).group_by("group").agg(pl.median("miss"))
    return float(np.median(products["miss"].to_numpy()))


def coverages(rows: pl.DataFrame) -> np.ndarray:
    """For each `group` that has a range, the share of its `truth` that lies between `low` and `high`."""
    slack = ROUNDING * pl.col("truth").abs()
    is_inside = pl.col("truth").is_between(pl.col("low") - slack, pl.col("high") + slack)
    return rows.group_by("group").agg(is_inside.mean())["truth"].drop_nulls().sort().to_numpy()


def product_scores(dataset: Dataset, appraisal: pl.DataFrame) -> ProductScores:
    task, groups = dataset.plan.task, dataset.groups
    misses = task.relative_losses(dataset.targets.to_numpy(), appraisal["estimate"].to_numpy())
    counts = len(dataset), len(np.unique(groups))
    if task.has_classes:
        return ProductScores(*counts, float(np.average(misses, weights=product_weights(groups))), None, False)
    shares = coverages(appraisal.with_columns(truth=dataset.targets, group=groups))
    coverage = float(shares.mean()) if len(shares) else None
    return ProductScores(*counts, typical(misses, groups), coverage, coverage is not None and _misses_level(shares))


def _misses_level(shares: np.ndarray) -> bool:
    """A two-sided binomial test at 95%, with a product as one trial."""
    held, trials = round(shares.sum()), len(shares)
    if shares.mean() < _FAIR_COVERAGE[0]:
        return bool(special.bdtr(held, trials, LEVEL) < 0.025)
    return bool(shares.mean() > _FAIR_COVERAGE[1] and special.bdtrc(held - 1, trials, LEVEL) < 0.025)
