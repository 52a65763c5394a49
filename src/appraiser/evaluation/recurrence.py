"""A test on later rows, taken apart: the products that had a row in training, and the new ones."""

from dataclasses import replace

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import Dataset, names
from appraiser.evaluation.folds import Fold
from appraiser.evaluation.products import ProductScores, product_scores


def score_known_and_new(
    folds: list[Fold], split: str, test: Dataset, appraisal: pl.DataFrame
) -> tuple[ProductScores | None, ProductScores | None]:
    """`test` has rows of the folds. Neither score is given unless the test looks ahead in time."""
    is_file = split == "file"
    if split not in ("time", "rolling") and not (is_file and test.plan.date):
        return None, None
    is_known = np.isin(test.rows, np.concatenate([fold.test.rows[_is_known(fold, is_file)] for fold in folds]))
    products = replace(test, groups=_products(test))
    known, new = (
        product_scores(products.take(rows), appraisal.filter(rows)) if rows.any() else None
        for rows in (is_known, ~is_known)
    )
    return known, new


def by_product(rows: Dataset) -> Dataset:
    """The rows with one group for each product. In a dated table, the sales of one title rise and fall together."""
    return replace(rows, groups=_products(rows)) if rows.plan.date else rows


def _is_known(fold: Fold, is_file: bool) -> np.ndarray:
    """A file of its own was grouped apart from the training rows."""
    train, test = fold.train, fold.test
    has_duplicate = curate.recurring(train, test) if is_file else np.isin(test.groups, train.groups)
    return has_duplicate | _titles(test).is_in(_titles(train).implode()).fill_null(False).to_numpy()


def _products(rows: Dataset) -> np.ndarray:
    """The sales of one title count as one product, though they may be too many for a group of duplicates."""
    return _titles(rows).fill_null(pl.Series(rows.groups).cast(pl.String)).rank("dense").to_numpy()


def _titles(rows: Dataset) -> pl.Series:
    """With the year, mileage or place that tell two of one title apart."""
    if rows.plan.title is None:
        return pl.Series(dtype=pl.String).clear(len(rows))
    titles = rows.features[rows.plan.title].str.to_lowercase()
    if particulars := names.particulars(rows.plan.inputs):
        return titles + " " + rows.features[particulars].hash_rows().cast(pl.String)
    return titles
