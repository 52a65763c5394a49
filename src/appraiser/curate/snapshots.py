"""Recognising a table that lists the same products again on each date, as weekly exports do."""

import numpy as np
import polars as pl

from appraiser.curate import names

_MOST_REPEATS_ON_A_DATE = 0.05
#: Products come and go, but on average each is there on this share of the dates, and on this many.
_LEAST_SHARE_OF_DATES, _FEWEST_DATES = 1 / 3, 1.5


def product_columns(features: pl.DataFrame, times: np.ndarray, keys: list[list[str]]) -> list[str]:
    """The first of `keys` whose values occur once on a date, date after date. Empty for a table of single sales."""
    dates = len(np.unique(times))
    for key in filter(None, keys):
        rows = pl.DataFrame({"product": features[key].hash_rows(), "time": times})
        dates_a_product = len(rows) / rows["product"].n_unique()
        is_once_a_date = rows.n_unique() >= (1 - _MOST_REPEATS_ON_A_DATE) * len(rows)
        if is_once_a_date and dates_a_product >= max(_FEWEST_DATES, _LEAST_SHARE_OF_DATES * dates):
            return key
    return []


def recurring_ids(features: pl.DataFrame, times: np.ndarray, description: list[str]) -> list[str]:
    """The columns such as `sku` that repeat only from date to date, and say no more than those of the `description`."""
    described = features[description].hash_rows()
    ids = []
    for name in filter(names.is_identifier, features.columns):
        rows = pl.DataFrame({"id": features[name], "described": described, "time": times}).drop_nulls()
        enough = 1 - _MOST_REPEATS_ON_A_DATE
        is_once_a_date = rows.n_unique(["id", "time"]) >= enough * len(rows)
        if is_once_a_date and rows["described"].n_unique() >= enough * rows["id"].n_unique():
            ids.append(name)
    return ids
