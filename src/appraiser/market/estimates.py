"""What the market would ask for a listing that it does not have."""

import numpy as np
import polars as pl

from appraiser import curate
from appraiser.curate import names
from appraiser.engine.stack.fitting import FEWEST_ROWS, fit_engine
from appraiser.market.alignment import Shop
from appraiser.market.matching import DOUBTFUL
from appraiser.runtime.progress import log
from appraiser.tables.columns import match_columns

#: Training must cost less than matching, so it takes a twentieth of the market within these bounds.
_TRAINING_ROWS = 2000, 50_000
#: A few estimates need fewer rows still.
_LEAST_ROWS, _ROWS_EACH = 800, 10
_FEWEST_CHECKS, _MOST_CHECKS = 20, 150
_INPUTS = "title", "brand", "options", "category", "description"
_OUTPUTS = {"estimate": "market_price", "low": "market_low", "high": "market_high"}


def estimate_prices(mine: Shop, market: Shop, pairs: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The rows of `mine` whose pairs' `kind` is near, with an estimate and its 80% range. Empty if prices are few."""
    near = pairs.filter(kind="near")
    rows = near["mine"].unique(maintain_order=True)
    nothing = pl.DataFrame(schema={"mine": pl.Int64, **dict.fromkeys(_OUTPUTS.values(), pl.Float64)})
    if rows.is_empty():
        return nothing
    checks = _checks(pairs, market, seed)
    training = _training_rows(market, near, checks["market"], seed)
    measures = _shared_measures(mine, market)
    listings, offers = (
        shop.listings[at].with_columns(match_columns(shop.table[at], measures)[name] for name in measures)
        for shop, at in ((mine, pl.concat([rows, checks["mine"]])), (market, training))
    )
    inputs = [name for name in _INPUTS if listings[name].count() and offers[name].drop_nulls().n_unique() > 1]
    if len(offers) < FEWEST_ROWS or "title" not in inputs:
        if len(offers):
            log.info("The market has too few prices to learn from, so similar listings get their near offers' median.")
        return nothing
    measures = [name for name in measures if listings[name].count()]
    choices = curate.Choices(target="price", task="price", keep=inputs, group="product")
    dataset = curate.prepare(offers.select(*inputs, *measures, "product", "price"), choices)
    plan = dataset.plan
    engine = fit_engine(dataset.features, dataset.targets.to_numpy(), plan.task, plan.inputs, dataset.groups, seed)
    logs = engine.appraise(plan.features(listings)).select(pl.col(list(_OUTPUTS)).log())
    corrected = _corrected(logs[: len(rows)], logs[len(rows) :], checks["price"].log())
    return corrected.select(pl.all().exp()).rename(_OUTPUTS).with_columns(rows)


def _checks(pairs: pl.DataFrame, market: Shop, seed: int) -> pl.DataFrame:
    """Some sure matches, which the model does not learn from. They show how it does on titles in my wording."""
    sure = pairs.filter(pl.col("probability") >= DOUBTFUL[1], pl.col("price") > 0, kind="same")
    sure = sure.unique("mine", keep="first", maintain_order=True)
    count = min(len(sure), _MOST_CHECKS, market.listings["price"].count() // 10)
    return sure.sample(count if count >= _FEWEST_CHECKS else 0, seed=seed)


def _corrected(logs: pl.DataFrame, checked: pl.DataFrame, truths: pl.Series) -> pl.DataFrame:
    """Without the bias that the checks show beyond their noise, and with a range that holds 80% of them."""
    if truths.is_empty():
        return logs
    misses = (truths - checked["estimate"]).to_numpy()
    bias, noise = np.median(misses), 1.25 * misses.std() / np.sqrt(len(misses))
    bias *= max(1 - 2 * noise**2 / (bias**2 + 1e-12), 0)
    reaches = ((checked["high"] - checked["low"]) / 2).to_numpy().clip(1e-6)
    widening = np.fmax(np.quantile(np.abs(misses - bias) / reaches, 0.8), 1)
    return logs.select((pl.all() - pl.col("estimate")) * widening + pl.col("estimate") + bias)


def _shared_measures(mine: Shop, market: Shop) -> list[str]:
    """Columns such as a year or a weight, which both sides have under one name and which play no role."""
    taken = {
        name for shop in (mine, market) for roles in shop.roles.values() for each in roles.values() for name in each
    }
    shared = set(match_columns(mine.table.clear(), market.table.columns).columns) - taken
    measures = [name for name in market.table.columns if name in shared and names.is_measure(name)]
    return [name for name in measures if "quantity" not in names.words(name)]  # a shop's stock


def _training_rows(market: Shop, near: pl.DataFrame, held_out: pl.Series, seed: int) -> np.ndarray:
    """The nearest priced offers to the rows that need an estimate, and a sample of the rest."""
    products = market.listings["product"]
    is_usable = market.listings["price"].is_not_null() & ~products.is_in(products.gather(held_out).implode())
    priced = is_usable.arg_true().to_numpy()
    affordable = np.clip(len(priced) // 20, *_TRAINING_ROWS)
    budget = int(min(affordable, _LEAST_ROWS + _ROWS_EACH * near["mine"].n_unique()))
    ranked = near.filter(is_usable.gather(near["market"])).with_columns(rank=pl.int_range(pl.len()).over("mine"))
    nearest = ranked.sort("rank", maintain_order=True)["market"].unique(maintain_order=True).head(3 * budget // 4)
    rest = np.random.default_rng(seed).permutation(np.setdiff1d(priced, nearest, assume_unique=True))
    return np.union1d(nearest, rest[: budget - len(nearest)])
