"""Thinning out the crowded prices, so that a model does not learn that everything is cheap."""

import numpy as np
import polars as pl

from appraiser.curate.tasks import Task
from appraiser.datasets.recipe import Recipe


def balance(targets: pl.Series, categories: pl.Series, recipe: Recipe, task: Task) -> np.ndarray:
    """Which rows to keep: a seeded draw from each overfull bucket, in which the commonest category weighs less."""
    if recipe.balance is None:
        return np.ones(len(targets), bool)
    dominant = categories.drop_nulls().mode().cast(pl.String).min()
    weights = np.where((categories == dominant).fill_null(False), recipe.dominant_weight, 1) if dominant else 1
    rows = pl.DataFrame(
        {
            "bucket": targets if task.has_classes else (targets / recipe.bucket_width).round(),
            # The earliest of exponential waits are a weighted sample without replacement.
            "wait": np.random.default_rng(recipe.seed).exponential(size=len(targets)) / weights,
        }
    )
    kept = pl.col("wait").rank("ordinal").over("bucket") <= recipe.balance
    if recipe.balance_below is not None and not task.has_classes:
        kept |= pl.col("bucket") * recipe.bucket_width >= recipe.balance_below
    return rows.select(kept).to_series().to_numpy()
