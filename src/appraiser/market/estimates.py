"""What the market would ask for a listing that it does not have."""

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.engine.stack.fitting import FEWEST_ROWS, fit_engine
from appraiser.market.alignment import Shop
from appraiser.runtime.progress import log

#: The model learns from the nearest offers to the listings that need it, and a sample of the rest.
_NEAR_ROWS_EACH, _MOST_NEAR_ROWS, _SAMPLE_ROWS = 5, 50_000, 2000
_INPUTS = "title", "brand", "options", "category", "description"
_OUTPUTS = {"estimate": "market_price", "low": "market_low", "high": "market_high"}


def estimate_prices(mine: Shop, market: Shop, near: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The rows of `mine` in the `near` pairs, with an estimate and its 80% range. Empty if prices are too few."""
    rows = near["mine"].unique(maintain_order=True)
    nothing = pl.DataFrame(schema={"mine": pl.Int64, **dict.fromkeys(_OUTPUTS.values(), pl.Float64)})
    if rows.is_empty():
        return nothing
    listings, offers = mine.listings[rows], market.listings[_training_rows(market, near, seed)]
    inputs = [name for name in _INPUTS if listings[name].count() and offers[name].drop_nulls().n_unique() > 1]
    if len(offers) < FEWEST_ROWS or "title" not in inputs:
        if len(offers):
            log.info("The market has too few prices to learn from, so similar listings get their near offers' median.")
        return nothing
    choices = curate.Choices(target="price", task="price", keep=inputs, group="product")
    dataset = curate.prepare(offers.select(*inputs, "product", "price"), choices)
    plan = dataset.plan
    engine = fit_engine(dataset.features, dataset.targets.to_numpy(), plan.task, plan.inputs, dataset.groups, seed)
    return engine.appraise(plan.features(listings)).select(list(_OUTPUTS)).rename(_OUTPUTS).with_columns(rows)


def _training_rows(market: Shop, near: pl.DataFrame, seed: int) -> np.ndarray:
    """A bounded number of priced offers, so that a large market costs little more than a small one."""
    priced = market.listings["price"].is_not_null().arg_true().to_numpy()
    ranked = near.drop_nulls("price").with_columns(rank=pl.int_range(pl.len()).over("mine"))
    nearest = ranked.filter(pl.col("rank") < _NEAR_ROWS_EACH).sort("rank", maintain_order=True)["market"]
    sample = np.random.default_rng(seed).permutation(priced)[:_SAMPLE_ROWS]
    return np.union1d(nearest.unique(maintain_order=True).head(_MOST_NEAR_ROWS).to_numpy(), sample)
