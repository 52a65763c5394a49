"""Whether estimates lean to one side, and whether ranges hold what they claim. A product counts once."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from appraiser.curate.tasks import Task
from appraiser.evaluation.products import coverages


class Figure(NamedTuple):
    """A value and its interval, whose ends are infinite if there are too few products to give any."""

    value: float
    low: float
    high: float


def product_medians(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """In the order of the groups' names. Without polars, so that a forked process can score items."""
    ordered, sizes = values[np.lexsort((values, groups))], np.unique(groups, return_counts=True)[1]
    firsts = sizes.cumsum() - sizes
    return (ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2


def median(values: np.ndarray, risk: float = 0.05) -> Figure:
    """With the sign test's interval, which misses at most `risk` of the time whatever the distribution.

    >>> median(np.arange(1, 10)), median(np.arange(1, 6))
    (Figure(value=5.0, low=2.0, high=8.0), Figure(value=3.0, low=-inf, high=inf))
    """
    ordered = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    rank = np.count_nonzero(special.bdtr(np.arange(len(values) // 2), len(values), 0.5) <= risk / 2)
    return Figure(float(np.median(values)), float(ordered[rank]), float(ordered[-1 - rank]))


def as_effect(task: Task, difference: float) -> float:
    """A difference on the task's scale as a reader is told it: a share of a price, or an amount of another number."""
    return float(np.expm1(difference) if task.is_positive else difference)


def calibration(
    task: Task,
    truth: np.ndarray,
    guesses: np.ndarray,
    losses: np.ndarray,
    ranges: np.ndarray | None,
    groups: np.ndarray,
) -> dict[str, Figure]:
    """`typical_error`, and `bias` and `coverage` where they are defined. `losses` charges the guesses that failed."""
    figures = {"typical_error": median(product_medians(losses / truth if task.is_positive else losses, groups))}
    if (answered := ~np.isnan(guesses)).any():
        figures["bias"] = median(product_medians(task.effect(guesses[answered], truth[answered]), groups[answered]))
    if ranges is not None:
        rows = pl.DataFrame({"truth": truth, "low": ranges[:, 0], "high": ranges[:, 1], "group": groups})
        if len(shares := coverages(rows.fill_nan(None))):
            figures["coverage"] = _share(shares)
    return figures


def _share(shares: np.ndarray) -> Figure:
    """The mean with Clopper and Pearson's 95% interval, a product being one trial."""
    held, missed = shares.sum(), (1 - shares).sum()
    low = special.betaincinv(held, missed + 1, 0.025) if held else 0
    high = special.betaincinv(held + 1, missed, 0.975) if missed else 1
    return Figure(float(shares.mean()), float(low), float(high))
