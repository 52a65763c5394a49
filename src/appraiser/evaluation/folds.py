"""Which rows a fit is scored on: a fifth of a large table, and each product or period of a small one in turn."""

import math
from typing import NamedTuple

import numpy as np

from appraiser import curate
from appraiser.curate import Dataset
from appraiser.curate.splits import assign
from appraiser.engine.stack.fitting import FEWEST_ROWS
from appraiser.runtime.errors import AppraiserError

_FOLDS = 5
FEWEST_ROWS_TO_TEST = math.ceil(FEWEST_ROWS / (1 - 1 / _FOLDS))
#: With fewer products, a fifth of them says too little.
_FEWEST_PRODUCTS_TO_HOLD_OUT = 200
#: From this many rows to a product, new variants get a score of their own.
_COMMON_VARIANTS = 1.5
#: The newer half of a small dated table is tested in this many periods, if it has twice as many dates.
_PERIODS = 4


class Fold(NamedTuple):
    train: Dataset
    test: Dataset
    #: More rows that are kept from training: variants of products that are in it.
    variants: Dataset | None = None


def cross_validation(dataset: Dataset, seed: int) -> list[Fold]:
    """Folds that test every row once. None if the table is large, or if one would have too little to learn."""
    products = len(np.unique(dataset.groups))
    if not 2 <= products < _FEWEST_PRODUCTS_TO_HOLD_OUT:
        return []
    count = min(_FOLDS, products)
    numbers = curate.folds(dataset, count, seed)
    folds = [_fold(dataset, numbers == fold, numbers == (fold + 1) % count, seed) for fold in range(count)]
    return folds if all(_can_teach(fold.train) for fold in folds) else []


def rolling_origins(dataset: Dataset, seed: int) -> list[Fold]:
    """Folds that each test a period on all that came before it, oldest first. None for many rows or few dates."""
    times = dataset.times
    if times is None or len(dataset) >= _FEWEST_PRODUCTS_TO_HOLD_OUT:
        return []
    if len(np.unique(times[np.isfinite(times)])) < 2 * _PERIODS or np.isfinite(times).mean() <= 0.5:
        return []
    periods = assign(dataset.groups, [0.5 / _PERIODS] * _PERIODS, "time", seed, times)
    folds = [Fold(dataset.take(periods < each), dataset.take(periods == each)) for each in range(1, _PERIODS + 1)]
    folds = [fold for fold in folds if _can_teach(fold.train)]
    return folds if len(folds) > 1 else []


def hold_out(dataset: Dataset, how: str, seed: int) -> Fold:
    train, test = curate.split(dataset, how, 1 / _FOLDS, seed)
    if len(train) < FEWEST_ROWS and how == "time":
        raise AppraiserError(
            f"With the newest rows held out, only {len(train)} are left to train on, and a model needs {FEWEST_ROWS}. "
            "Add rows, or use --split random."
        )
    if len(train) < FEWEST_ROWS:
        raise AppraiserError(
            f"With duplicates kept together, only {len(train)} rows are left to train on, and a model needs "
            f"{FEWEST_ROWS}. Add rows, or use --split random if the rows are not copies of each other."
        )
    if how != "group":
        return Fold(train, test)
    is_test = np.isin(dataset.groups, test.groups)
    return _fold(dataset, is_test, ~is_test & (dataset.groups % _FOLDS == seed % _FOLDS), seed)


def testing_only(folds: list[Fold], rows: Dataset) -> list[Fold]:
    """The folds, cut down to a sample of their test rows."""
    cut = [fold._replace(test=fold.test.take(np.isin(fold.test.rows, rows.rows))) for fold in folds]
    return [fold for fold in cut if len(fold.test)]


def _fold(dataset: Dataset, is_test: np.ndarray, may_be_variant: np.ndarray, seed: int) -> Fold:
    """Where variants are common, some training products give up a fifth of theirs, so one model is scored on both."""
    whole = Fold(dataset.take(~is_test), dataset.take(is_test))
    _, product, sizes = np.unique(dataset.groups, return_inverse=True, return_counts=True)
    if sizes.mean() < _COMMON_VARIANTS:
        return whole
    order = np.lexsort((np.random.default_rng(seed).random(len(product)), product))
    place_in_product = np.argsort(order) - (np.cumsum(sizes) - sizes)[product]
    is_variant = may_be_variant & (place_in_product % _FOLDS == 1)
    train = dataset.take(~is_test & ~is_variant)
    return Fold(train, whole.test, dataset.take(is_variant)) if is_variant.any() and _can_teach(train) else whole


def _can_teach(train: Dataset) -> bool:
    return len(train) >= FEWEST_ROWS and not (train.plan.task.has_classes and train.targets.n_unique() < 2)
