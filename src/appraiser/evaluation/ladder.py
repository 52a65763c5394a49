"""Which baselines a fit climbs, and how each is run so that none can take the others down."""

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
from appraiser.curate.tasks import Task
from appraiser.evaluation.leaderboard import Attempt
from appraiser.runtime.errors import AppraiserError

LADDERS = ("none", "quick", "full")


class Exam(NamedTuple):
    """All that a rung may see. The test rows' targets are not here."""

    features: pl.DataFrame
    targets: np.ndarray
    questions: pl.DataFrame


def rungs(task: Task, ladder: str, seed: int = 0) -> dict[str, Any]:
    """Unfitted estimators by name. Even the ladder "none" has the constant, since gains are measured from it."""
    log = task.is_positive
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
    return {name: rung for level in levels[: LADDERS.index(ladder) + 1] for name, rung in level.items()}


def climb(name: str, rung: Any, exam: Exam, time_limit: float | None = None) -> Attempt:
    """Fit one rung and answer the exam. Whatever goes wrong becomes the attempt's `problem`."""
    if time_limit is not None and not isinstance(rung, _INSTANT):
        return _climb_in_a_process(name, rung, exam, time_limit)
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            start = perf_counter()
            rung.fit(exam.features, exam.targets)
            fitted = perf_counter()
            answers = rung.predict(exam.questions)
    except Exception as error:
        problem = str(error) if isinstance(error, AppraiserError) else f"{type(error).__name__}: {error}"
        return Attempt(name, problem=problem)
    extras = {key: getattr(rung, f"{key}_") for key in ("rule", "coefficients") if hasattr(rung, f"{key}_")}
    return Attempt(name, answers, fitted - start, perf_counter() - fitted, extras)


_INSTANT = (baselines.BaselineClassifier, baselines.MedianRegressor, baselines.MeanRegressor, baselines.RandomRegressor)


def _climb_in_a_process(name: str, rung: Any, exam: Exam, time_limit: float) -> Attempt:
    """Only a process can be stopped in the middle of compiled code.

    multiprocessing will not do: it runs the caller's script again, and refuses to start on a Dask worker.
    """
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((name, rung, exam, time_limit)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
    )
    if done.returncode == 0:
        return pickle.loads(done.stdout)
    if b"Timeout (" in done.stderr:
        return Attempt(name, fit_seconds=time_limit, problem=f"Stopped at the time limit of {time_limit:g} s.")
    return Attempt(name, problem=f"Its process ended with status {done.returncode}. It may have run out of memory.")


def _climb_for_the_parent() -> None:
    name, rung, exam, time_limit = pickle.load(sys.stdin.buffer)
    # This watchdog needs no GIL, leaves start-up off the clock, and still fires if the parent is killed.
    faulthandler.dump_traceback_later(time_limit, exit=True)
    with redirect_stdout(sys.stderr):
        attempt = climb(name, rung, exam)
    faulthandler.cancel_dump_traceback_later()
    pickle.dump(attempt, sys.stdout.buffer)


if __name__ == "__main__":
    _climb_for_the_parent()
