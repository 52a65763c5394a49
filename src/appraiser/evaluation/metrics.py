"""Metrics for numbers and for labels.

Each metric is a formula over the means of a few per-row terms. Terms can be summed by group once, after which a
thousand resamples cost one small matrix product.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from appraiser.curate.tasks import Task
from appraiser.evaluation.guesses import read_labels, read_numbers
from appraiser.runtime.errors import AppraiserError

#: Means of the terms, a row for each resample -> each metric's value in each resample.
Formula = Callable[[np.ndarray], dict[str, np.ndarray]]


@dataclass(frozen=True)
class Margin:
    """An error is within the margin if it is under `amount`, or under `share` of the truth."""

    amount: float
    share: float

    def __post_init__(self) -> None:
        if not (self.amount >= 0 and self.share >= 0):
            raise AppraiserError(f"A margin is an amount and a share, both 0 or more, not {self.amount}, {self.share}.")

    def holds(self, truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
        errors = np.abs(guesses - truth)
        return (errors < self.amount) | (errors < self.share * np.abs(truth)) | (errors == 0)


GREEN = Margin(40, 0.2)
YELLOW = Margin(80, 0.4)
WITHIN_20 = Margin(0, 0.2)

# exp(log(5)) is not quite 5, and such an error must not decide a verdict.
ROUNDING = 1e-12

SHARES_OF_ROWS = ("accuracy", "hit_rate", "within_20")


@dataclass(frozen=True)
class Measurement:
    """One predictor's guesses, read and compared with the truth."""

    guesses: np.ndarray
    failed: np.ndarray
    #: What each row costs: the absolute error, or 1 for a wrong label. Predictors are ranked by its mean.
    losses: np.ndarray
    terms: np.ndarray | sparse.csr_array
    formula: Formula


def metric_names(task: Task) -> tuple[str, ...]:
    if task.has_classes:
        return "gain", "accuracy", "f1", "mcc", "total_loss"
    by_product = "typical_error", "bias", "coverage"
    return "gain", "within_20", "mae", "rmsle", "hit_rate", "mse", "rmse", "r2", "mape", "smape", *by_product


def measure(task: Task, truth: np.ndarray, answers: Iterable[Any], hit: Margin = GREEN) -> Measurement:
    if task.has_classes:
        return _measure_labels(truth, read_labels(answers, truth))
    return _measure_numbers(truth, read_numbers(answers, task), hit)


def squared_log_errors(truth: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    return (np.log1p(truth) - np.log1p(np.maximum(guesses, 0))) ** 2


def _measure_numbers(truth: np.ndarray, guesses: np.ndarray, hit: Margin) -> Measurement:
    failed = np.isnan(guesses)
    # A failure is charged as the worse end of all the values seen, so that giving up never beats answering.
    seen = np.concatenate([truth, guesses[~failed]])
    low, high = (_errors(truth, np.where(failed, end, guesses)) for end in (seen.min(), seen.max()))
    terms = {name: np.maximum(low[name], high[name]) for name in low}
    centred = truth - truth.mean()
    terms |= {
        "hit_rate": hit.holds(truth, guesses),
        "within_20": WITHIN_20.holds(truth, guesses),
        "truth": centred,
        "truth_squared": centred**2,
    }

    def formula(means: np.ndarray) -> dict[str, np.ndarray]:
        scores = dict(zip(terms, means.T, strict=True))
        variance = scores.pop("truth_squared") - scores.pop("truth") ** 2
        scores["rmse"] = np.sqrt(scores["mse"])
        scores["r2"] = 1 - ratio(scores["mse"], variance, np.nan)
        if "msle" in scores:
            scores["rmsle"] = np.sqrt(scores.pop("msle"))
        return scores

    return Measurement(guesses, failed, terms["mae"], np.column_stack(list(terms.values())), formula)


def _errors(truth: np.ndarray, guesses: np.ndarray) -> dict[str, np.ndarray]:
    """Each row's errors, named for their means. Those that the truth leaves undefined are left out."""
    absolute = np.abs(guesses - truth)
    absolute[absolute < ROUNDING * np.abs(truth)] = 0
    errors = {"mae": absolute, "mse": absolute**2, "smape": ratio(2 * absolute, np.abs(truth) + np.abs(guesses))}
    if (truth >= 0).all():
        errors["msle"] = squared_log_errors(truth, guesses)
    if (truth != 0).all():
        errors["mape"] = absolute / np.abs(truth)
    return errors


def _measure_labels(truth: np.ndarray, guesses: np.ndarray) -> Measurement:
    rows = len(truth)
    codes = {label: code for code, label in enumerate(dict.fromkeys([*truth, *guesses]))}
    actual, guessed = (
        sparse.csr_array((np.ones(rows), (np.arange(rows), [codes[label] for label in labels])), (rows, len(codes)))
        for labels in (truth, guesses)
    )
    right = actual * guessed
    failed = np.array([guess is None for guess in guesses])
    is_label = np.array([label is not None for label in codes])

    def formula(means: np.ndarray) -> dict[str, np.ndarray]:
        actual, guessed, right = np.split(means, 3, axis=1)
        accuracy = right.sum(axis=1)
        occurs = (actual + guessed > 0) & is_label
        spread = (1 - (actual**2).sum(axis=1)) * (1 - (guessed**2).sum(axis=1))
        return {
            "accuracy": accuracy,
            "f1": ratio(2 * right, actual + guessed).sum(axis=1) / occurs.sum(axis=1),
            "mcc": ratio(accuracy - (actual * guessed).sum(axis=1), np.sqrt(spread.round(14).clip(0))),
            "total_loss": ((1 - accuracy) * rows).round(),
        }

    terms = sparse.hstack([actual, guessed, right], format="csr")
    return Measurement(guesses, failed, 1 - right.sum(axis=1), terms, formula)


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """`top / bottom`, and `otherwise` where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise), where=bottom > 0)
