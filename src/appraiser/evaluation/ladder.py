"""Which baselines a fit is compared with, and how each is run so that none can take the others down."""

import faulthandler
import os
import pickle
import subprocess
import sys
import warnings
from contextlib import redirect_stdout
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from appraiser import baselines
from appraiser.baselines.last_sales import LastSales
from appraiser.curate import Dataset, snapshots
from appraiser.evaluation.leaderboard import Predictions
from appraiser.runtime.errors import AppraiserError
from appraiser.runtime.progress import collected
from appraiser.runtime.threads import Executor

LADDERS = ("none", "quick", "full")
_INSTANT = (baselines.BaselineClassifier, baselines.MedianRegressor, baselines.MeanRegressor, baselines.RandomRegressor)


class Holdout(NamedTuple):
    """All that a baseline may see. The test rows' targets are not here."""

    train_features: pl.DataFrame
    train_targets: np.ndarray
    test_features: pl.DataFrame


class Run(NamedTuple):
    """A baseline to fit, and the seconds that it may take."""

    name: str
    estimator: Any
    time_limit: float | None = None


def run_ladder(
    pool: Executor, train: Dataset, test: Dataset, ladder: str, time_limit: float | None, seed: int
) -> list[Predictions]:
    runs = [Run(name, estimator, time_limit) for name, estimator in _estimators(train, ladder, seed).items()]
    holdout = Holdout(_with_date(train), train.targets.to_numpy(), _with_date(test))
    return collected(pool.map(fit_predict, runs, holdout), "Baselines", len(runs))


def _with_date(rows: Dataset) -> pl.DataFrame:
    """The features, and the date of the price as one more number."""
    if rows.plan.date is None or rows.times is None:
        return rows.features
    return rows.features.with_columns(pl.Series(rows.plan.date, rows.times, nan_to_null=True))


def _estimators(train: Dataset, ladder: str, seed: int) -> dict[str, Any]:
    """Unfitted estimators by name. Even the ladder "none" has the constant, since gains are measured from it."""
    plan = train.plan
    task, log = plan.task, plan.task.is_positive
    levels: list[dict[str, Any]]
    if task.has_classes:
        levels = [
            {"majority": baselines.BaselineClassifier()},
            {"tfidf_linear": baselines.TfidfClassifier(random_state=seed)},
            {
                "one_rule": baselines.OneRuleClassifier(),
                "linear_rule": baselines.LinearRuleClassifier(),
                "decision_tree": baselines.WordTreeClassifier(random_state=seed),
                "nb_svm": baselines.NbSvmClassifier(random_state=seed),
            },
        ]
    else:
        levels = [
            {"median": baselines.MedianRegressor()},
            {
                "random": baselines.RandomRegressor(random_state=seed),
                "mean": baselines.MeanRegressor(),
                "features_linear": baselines.HandMadeRegressor(log_target=log),
                "tfidf_ridge": baselines.TfidfRegressor(log_target=log),
            },
            {
                "bag_of_words": baselines.BagOfWordsRegressor(log_target=log),
                "tfidf_pairs_ridge": baselines.TfidfRegressor(ngrams=2, log_target=log),
                "neighbours": baselines.NeighboursRegressor(log_target=log),
                **{
                    f"word2vec_{head}": baselines.Word2VecRegressor(head, log_target=log, random_state=seed)
                    for head in ("linear", "svr", "forest")
                },
            },
        ]
    if plan.date:
        levels[1]["last_sales"] = LastSales(plan.date, _product_columns(train))
    return {name: estimator for level in levels[: LADDERS.index(ladder) + 1] for name, estimator in level.items()}


def _product_columns(rows: Dataset) -> list[str]:
    """The title. Exports that list each of its variants on every date need the categories too."""
    title, categories = rows.plan.title, [name for name, role in rows.plan.inputs.items() if role == "category"]
    if title is None or rows.times is None:
        return categories
    return snapshots.product_columns(rows.features, rows.times, [[title], [title, *categories]]) or [title]


def fit_predict(holdout: Holdout, run: Run) -> Predictions:
    """Fit one baseline and predict the test rows. Whatever goes wrong becomes the predictions' `problem`."""
    name, estimator, time_limit = run
    if time_limit is not None and not isinstance(estimator, _INSTANT):
        return _in_a_process(holdout, run)
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            start = perf_counter()
            estimator.fit(holdout.train_features, holdout.train_targets)
            fitted = perf_counter()
            answers = estimator.predict(holdout.test_features)
    except Exception as error:
        problem = str(error) if isinstance(error, AppraiserError) else f"{type(error).__name__}: {error}"
        return Predictions(name, problem=problem)
    extras = {key: getattr(estimator, f"{key}_") for key in ("rule", "coefficients") if hasattr(estimator, f"{key}_")}
    return Predictions(name, answers, fitted - start, perf_counter() - fitted, extras)


def _in_a_process(holdout: Holdout, run: Run) -> Predictions:
    """Only a process can be stopped in the middle of compiled code.

    multiprocessing will not do: it runs the caller's script again, and refuses to start on a Dask worker.
    """
    name, _, time_limit = run
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((holdout, run)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
    )
    if done.returncode == 0:
        return pickle.loads(done.stdout)
    if b"Timeout (" in done.stderr:
        return Predictions(name, fit_seconds=time_limit, problem=f"Stopped at the time limit of {time_limit:g} s.")
    return Predictions(name, problem=f"Its process ended with status {done.returncode}. It may have run out of memory.")


def _run_for_the_parent() -> None:
    holdout, run = pickle.load(sys.stdin.buffer)
    # This watchdog needs no GIL, leaves start-up off the clock, and still fires if the parent is killed.
    faulthandler.dump_traceback_later(run.time_limit, exit=True)
    with redirect_stdout(sys.stderr):
        predictions = fit_predict(holdout, run._replace(time_limit=None))
    faulthandler.cancel_dump_traceback_later()
    pickle.dump(predictions, sys.stdout.buffer)


if __name__ == "__main__":
    _run_for_the_parent()
