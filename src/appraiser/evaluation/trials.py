"""The engine and the baselines, trained and tested on one fold, and several folds' results as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
import polars as pl

from appraiser.curate import Dataset
from appraiser.engine.pretrained.encoder import Encoder
from appraiser.evaluation.folds import Fold
from appraiser.evaluation.leaderboard import ENGINE, WITHOUT_MARKET, Leaderboard, Predictions
from appraiser.evaluation.pairing import on_rows, reached_by_all
from appraiser.evaluation.predictors import model_predictions
from appraiser.evaluation.products import LEVEL, ProductScores, best_constant, is_lopsided, product_scores
from appraiser.evaluation.test_set import TestSet
from appraiser.model import Model
from appraiser.model.market import QuotedMarket
from appraiser.runtime.progress import collected, log
from appraiser.runtime.threads import Executor, Threads

_MOST_ROWS_SIDE_BY_SIDE = 40_000


class Trial(NamedTuple):
    """Each of these follows the fold's test rows, or its variants."""

    predictions: list[Predictions]
    appraisal: pl.DataFrame
    variants_appraisal: pl.DataFrame | None


def _try(model: Model, fold: Fold, fit_seconds: float) -> Trial:
    start = perf_counter()
    appraisal = appraise_quietly(model, fold.test)
    predictions = model_predictions(ENGINE, model, appraisal)
    predictions.fit_seconds, predictions.predict_seconds = fit_seconds, perf_counter() - start
    return Trial([predictions], appraisal, appraise_quietly(model, fold.variants) if fold.variants else None)


def trained(
    parts: Sequence[Dataset], seed: int, pool: Executor | None, encoder: Encoder | None
) -> Iterator[tuple[Model, float]]:
    """A model of each part, with its seconds. Small ones train side by side, and large ones only when asked for."""

    def train(part: Dataset) -> tuple[Model, float]:
        start = perf_counter()
        return Model.train(part, seed, pool, encoder), perf_counter() - start

    # With an encoder, the first fit leaves its vectors for the next.
    if pool or encoder or sum(map(len, parts)) > _MOST_ROWS_SIDE_BY_SIDE:
        return map(train, parts)
    return iter(collected(Threads().map(train, parts), "Training", len(parts)))


def try_model(
    model: Model, seconds: float, fold: Fold, market: QuotedMarket | None, seed: int, pool: Executor | None
) -> tuple[Model, Trial]:
    """Score a model of the fold's own rows and, if there is a market, the one that starts from it."""
    alone = _try(model, fold, seconds)
    if market is None:
        return model, alone
    start = perf_counter() - seconds
    model = model.with_market(market, fold.train, seed, pool)
    trial = _try(model, fold, perf_counter() - start)
    trial.predictions.append(replace(alone.predictions[0], name=WITHOUT_MARKET))
    return model, trial


def appraise_quietly(model: Model, rows: Dataset) -> pl.DataFrame:
    """Without notes: that a fold's model has too few products for a range says nothing about the saved one."""

    def drop(record: object) -> bool:
        return False

    log.addFilter(drop)
    try:
        return model.appraise_rows(rows, LEVEL)
    finally:
        log.removeFilter(drop)


def pooled(trials: Sequence[Trial]) -> Trial:
    """The rows of one fold after another."""
    variants = [trial.variants_appraisal for trial in trials if trial.variants_appraisal is not None]
    return Trial(
        [_pooled_predictions(parts) for parts in zip(*(trial.predictions for trial in trials), strict=True)],
        pl.concat(trial.appraisal for trial in trials),
        pl.concat(variants) if variants else None,
    )


def paired(trial: Trial, test: Dataset) -> tuple[Trial, Dataset]:
    """The trial and its test rows, without those that never reached one of the predictors."""
    rows = reached_by_all(trial.predictions, range(len(test)))
    predictions = [on_rows(each, rows) for each in trial.predictions]
    return trial._replace(predictions=predictions, appraisal=trial.appraisal[rows]), test.take(np.array(rows))


def pooled_rows(dataset: Dataset, parts: Sequence[Dataset]) -> Dataset:
    """Parts of `dataset`, one after another."""
    if len(parts) == 1:
        return parts[0]
    return dataset.take(np.searchsorted(dataset.rows, np.concatenate([part.rows for part in parts])))


def rank(
    predictions: list[Predictions],
    train: Dataset,
    test: Dataset,
    is_cross_validated: bool,
    seed: int,
    left_out: dict[str, int],
) -> Leaderboard:
    """Under cross-validation `train` is the whole table, and the constant is taken from it.

    A fold's own median moves away from the rows that it is tested on, so that even noise would beat it.
    """
    name, by_product = test.plan.task.constant_name, is_lopsided(test.groups)
    is_skewed_by_variants = by_product or is_lopsided(train.groups)
    if is_cross_validated or is_skewed_by_variants:
        answers = [best_constant(train, by_product=is_skewed_by_variants)] * len(test)
        predictions = [replace(each, answers=answers) if each.name == name else each for each in predictions]
    return TestSet.of_dataset(test).rank(
        predictions, constant=name, by_product=by_product, left_out=left_out, seed=seed
    )


def score_variants(dataset: Dataset, folds: Sequence[Fold], trial: Trial) -> ProductScores | None:
    if trial.variants_appraisal is None:
        return None
    rows = pooled_rows(dataset, [fold.variants for fold in folds if fold.variants])
    return product_scores(rows, trial.variants_appraisal)


def _pooled_predictions(parts: Sequence[Predictions]) -> Predictions:
    """The seconds are those of one fit, and of predicting every row. A rule that is shown is the first fold's."""
    if len(parts) == 1 or any(part.problem for part in parts):
        return max(parts, key=lambda part: bool(part.problem))
    return replace(
        parts[0],
        answers=np.concatenate([part.answers for part in parts]),
        ranges=None if parts[0].ranges is None else np.vstack([np.asarray(part.ranges) for part in parts]),
        fit_seconds=sum(part.fit_seconds or 0 for part in parts) / len(parts),
        predict_seconds=sum(part.predict_seconds or 0 for part in parts),
    )
